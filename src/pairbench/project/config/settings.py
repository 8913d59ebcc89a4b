"""The config's `"pairbench"` object, and the percentages and durations that flags share with it."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args

from pairbench.errors import UserError
from pairbench.records.settings import BenchmarkSettings, Direction, LaunchMethod, Settings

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


def read_settings(config: Mapping[str, Any]) -> Settings:
    """Check and convert what a parsed asv config says about measuring."""
    own = _read_object(config.get("pairbench"), "pairbench", _STANDING)
    patterns = own.pop("benchmarks", {})
    benchmarks = {
        _pattern(pattern): BenchmarkSettings(
            **_read_object(entry, f'pairbench.benchmarks["{pattern}"]', _PER_BENCHMARK)
        )
        for pattern, entry in patterns.items()
    }
    inherited = _read_object({key: config.get(key) for key in _FROM_ASV}, "", _FROM_ASV)
    if "default_benchmark_timeout" in inherited:
        inherited["timeout"] = inherited.pop("default_benchmark_timeout")
    return Settings(**own, **inherited, benchmarks=benchmarks)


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
    for key, item in value.items():
        if key not in readers:
            raise UserError(f'unknown key "{key}" in {where}; {_advice(key, readers)}')
        try:
            if item is not None:
                values[key] = readers[key](item)
        except UserError as error:
            raise UserError(f"{where}.{key}: {error}".lstrip(".")) from None
    return values


def _advice(key: str, readers: _Readers) -> str:
    if key in _PER_BENCHMARK:
        return f'it is set per benchmark, as in "benchmarks": {{"REGEX": {{"{key}": ...}}}}'
    if key in _STANDING:
        return 'it holds for the whole run, so move it up into "pairbench"'
    if close := nearest(key, readers):
        return f'did you mean "{close}"?'
    return f"the keys are {', '.join(readers)}"


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise UserError(
            f'pairbench.benchmarks: "{text}" is not a regular expression: {error}'
        ) from None
    return text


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
    return value


_STANDING: _Readers = {
    "threshold": _threshold,
    "fail_above": parse_percent,
    "budget": parse_duration,
    "benchmarks": _by_pattern,
}
_PER_BENCHMARK: _Readers = {
    "threshold": _threshold,
    "direction": _one_of(get_args(Direction)),
    "advisory": _advisory,
    "one_side_alive": _flag,
    "launch_method": _one_of(get_args(LaunchMethod)),
}
_FROM_ASV: _Readers = {
    "launch_method": _one_of(get_args(LaunchMethod)),
    "default_benchmark_timeout": parse_duration,
}
