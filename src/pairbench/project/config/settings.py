"""The settings in either config file, and the kinds of value that flags share with them."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from pairbench.errors import UserError
from pairbench.records.settings import BenchmarkSettings, Direction, LaunchMethod

_NUMBER = r"(\d{1,12}(?:\.\d*)?|\.\d+)"
_SECONDS = {"h": 3600, "m": 60, "min": 60, "s": 1}
_DURATION_PART = rf"{_NUMBER}\s*(h|min|m|s)\s*"

_Readers = Mapping[str, Callable[[Any], Any]]


def parse_percent(text: str | float) -> float:
    """Turn `3` or `3%` into 0.03. A bare number below 1 could mean either, and is refused."""
    match = re.fullmatch(rf"{_NUMBER}\s*(%?)", str(text).strip())
    if not match:
        raise UserError(f"{text!r} is not a percentage; write one like 3% or 2.5%")
    number = float(match[1])
    if 0 < number < 1 and not match[2]:
        raise UserError(f"{number:g} is ambiguous; write {number * 100:g}% or {number:g}%")
    return number / 100


def parse_duration(text: str | float) -> float:
    """Turn `90`, `90s`, `10m` or `1h30m` into seconds."""
    spelled = str(text).strip().lower()
    if re.fullmatch(_NUMBER, spelled):
        spelled += "s"
    if re.fullmatch(f"(?:{_DURATION_PART})+", spelled):
        parts = re.findall(_DURATION_PART, spelled)
        if seconds := sum(float(number) * _SECONDS[unit] for number, unit in parts):
            return seconds
    raise UserError(
        f"{text!r} is not a length of time above zero; write one like 90s, 10m or 1h30m"
    )


def read_settings(
    value: Any, where: str, folder: Path, others: Iterable[str] = ()
) -> dict[str, Any]:
    """Check and convert the settings in a file of `folder`. The keys `others` are let through."""
    readers = {
        **_STANDING,
        "with": _each(lambda text: read_requirement(text, folder)),
        **dict.fromkeys(others, lambda item: item),
    }
    values = _read_object(value, where, readers)
    if "suite" in values or "tests" in values:
        values["suite_from"] = folder
    if "benchmarks" in values:
        values["benchmarks"] = {
            pattern: BenchmarkSettings(
                **_read_object(entry, f'{where}.benchmarks["{pattern}"]', _PER_BENCHMARK)
            )
            for pattern, entry in values["benchmarks"].items()
        }
    return values


def read_requirement(text: str, folder: Path) -> str:
    """A requirement, a URL, or a path, which is made absolute."""
    from packaging.requirements import InvalidRequirement, Requirement

    text = text.strip()
    if text.startswith((".", "/", "~")) or (text.endswith(".whl") and ":" not in text):
        if not (path := folder / os.path.expanduser(text)).exists():
            raise UserError(f"there is no {path} to install; check the path")
        return str(path.resolve())
    try:
        return text if re.match(r"[\w+]+://", text) else str(Requirement(text))
    except InvalidRequirement:
        raise UserError(
            f"{text!r} is no requirement; write one like numpy or 'numpy==2.1', or a path like "
            "./vendor, and give each its own --with"
        ) from None


def read_module(text: str) -> str:
    if not all(map(str.isidentifier, text.strip().split("."))):
        raise UserError(
            f"{text!r} is no module's name; write it as in an import statement, such as my_package "
            "or my_package.cli"
        )
    return text.strip()


def read_pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise UserError(f'"{text}" is not a regular expression: {error}') from None
    return text


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word.lower(), list(choices), n=1, cutoff=cutoff)), None)


def _read_object(value: Any, where: str, readers: _Readers) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise UserError(f"{where} must be an object with any of the keys {', '.join(readers)}")
    values = {}
    for spelt, item in value.items():
        key = spelt.replace("-", "_") if where.startswith("tool.") else spelt
        if key not in readers:
            raise UserError(f'unknown key "{key}" in {where}; {_advice(key, readers)}')
        try:
            if item is not None:
                values[key] = readers[key](item)
        except UserError as error:
            raise UserError(f"{where}.{key}: {error}") from None
    return values


def _advice(key: str, readers: _Readers) -> str:
    if key in _PER_BENCHMARK:
        return f'it is set per benchmark, as in "benchmarks": {{"REGEX": {{"{key}": ...}}}}'
    if key in _STANDING:
        return 'it holds for the whole run, so move it up into "pairbench"'
    if close := nearest(key, readers):
        return f'did you mean "{close}"?'
    return f"the keys are {', '.join(readers)}"


def _each(read: Callable[[str], str] = str) -> Callable[[Any], tuple[str, ...]]:
    """A list of texts, or a single one."""

    def read_all(value: Any) -> tuple[str, ...]:
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) and text.strip() for text in texts):
            raise UserError(f'{value!r} must be a list of texts that are not empty, as in ["a"]')
        return tuple(map(read, texts))

    return read_all


def _words(value: Any) -> tuple[str, ...]:
    """A list of arguments, or one text that a shell would split into them."""
    try:
        return _each()(shlex.split(value) if isinstance(value, str) else value)
    except ValueError as error:
        raise UserError(f"{value!r} cannot be split into arguments: {error}") from None


def _threshold(value: Any) -> float:
    if threshold := parse_percent(value):
        return threshold
    raise UserError("it must be above 0%, as no measurement can show that two sides are equal")


def _one_of(choices: tuple[str, ...]) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if value not in choices:
            raise UserError(f"{value!r} is none of {', '.join(choices)}")
        return str(value)

    return read


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise UserError(f"{value!r} must be true or false, without quotes")
    return value


def _jobs(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise UserError(f"{value!r} must be a whole number of 1 or more, without quotes")
    return value


def _advisory(value: Any) -> str:
    """The empty reason stands for `false`, which undoes an earlier pattern."""
    if isinstance(value, bool):
        return "advisory in the config" if value else ""
    if not isinstance(value, str) or value.strip().lower() in ("", "false"):
        raise UserError(f"{value!r} must be a reason, or true or false without quotes")
    return value


def _by_pattern(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UserError('it must be an object, as in {"REGEX": {"threshold": "10%"}}')
    return {read_pattern(pattern): entry for pattern, entry in value.items()}


_STANDING: _Readers = {
    "threshold": _threshold,
    "fail_above": parse_percent,
    "budget": parse_duration,
    "benchmarks": _by_pattern,
    "jobs": _jobs,
    "affected": _flag,
    "memory": _flag,
    "ignore_broken": _flag,
    "setup_once": _flag,
    "launch_method": _one_of(get_args(LaunchMethod)),
    "timeout": parse_duration,
    "exclude": _each(read_pattern),
    "environments": _each(),
    "suite": _each(),
    "tests": _each(),
    "imports": _each(read_module),
    "commands": _each(),
    "with": _each(),
    "extras": _each(),
    "groups": _each(),
    "pytest_args": _words,
}
_PER_BENCHMARK: _Readers = {
    "threshold": _threshold,
    "direction": _one_of(get_args(Direction)),
    "advisory": _advisory,
    "one_side_alive": _flag,
    "setup_once": _flag,
    "launch_method": _one_of(get_args(LaunchMethod)),
}
