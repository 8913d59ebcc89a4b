"""Describing the benchmarks that pytest collected."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import sys
import textwrap
from collections import defaultdict
from typing import Any

from ...sampling.clocks import Clock
from ..labels import Shown, label_axis
from . import sharing
from .fixture import in_seconds, marker_options

# A parameter may be a whole document.
_LONGEST_LABEL = 60
# A step may take so many of pytest-timeout's limits, as it waits for the other side; and so long.
_TIMEOUTS, _LEAST_TIMEOUT = 3, 60.0
_PLAIN = (str, int, float, bool, type(None))


def describe(items: dict[str, Any], path: str, view: str) -> dict[str, Any]:
    leaders = sharing.leaders(list(items.values()))
    ids = {item.nodeid: id_ for id_, item in items.items()}
    functions = defaultdict(list)
    for item in items.values():
        functions[_name(item)].append(item)
    cases, benchmarks = [], {}
    for name, variants in functions.items():
        params = _params(variants)
        benchmarks[name] = entry = _entry(name, variants[0], params, view)
        for item, labels in zip(variants, params):
            leader = leaders.get(item.nodeid)
            cases.append(
                {
                    "id": ids[item.nodeid],
                    "name": name,
                    "params": labels,
                    "version": entry["version"],
                    "unit": entry["unit"],
                    "timeout": _timeout(item),
                    "module": f"{path} {ids[leader]}" if leader else path,
                    "within": [path],
                    "address": ids[item.nodeid],
                }
            )
    return {"cases": cases, "benchmarks": benchmarks}


def _name(item: Any) -> str:
    file, separator, test = item.nodeid.partition("::")
    return str(file + separator + test.partition("[")[0])


def _entry(name: str, item: Any, params: list[dict[str, str]], view: str) -> dict[str, Any]:
    """As in asv, the version covers the benchmark's own code and that of its setup."""
    known = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    fixtures = [each.func for _, definitions in sorted(known.items()) for each in definitions]
    sources = [_source(function, view) for function in (getattr(item, "obj", None), *fixtures)]
    code = "\n\n".join(filter(None, sources))
    names = list(params[0])
    options = marker_options(item) or {}
    group = options.get("group")
    session = getattr(item.config, "_benchmarksession", None)
    timer = options.get("timer") or (session.options["timer"].target if session else None)
    return {
        "name": name,
        "code": code,
        "version": hashlib.sha256(code.encode(errors="replace")).hexdigest(),
        "type": "time",
        "unit": _unit(in_seconds(timer)),
        "param_names": names,
        "params": [list(dict.fromkeys(each[key] for each in params)) for key in names],
        **({} if group is None else {"group": str(group)}),
    }


def _unit(timer: Any) -> str:
    """A timer of the suite's own may count events, or run far faster than any clock of seconds."""
    with contextlib.suppress(Exception):  # There is none, or it needs the test's fixtures.
        began, first = Clock.wall(), timer()
        while Clock.wall() < began + 1e-3:
            pass
        if isinstance(first, int) or timer() - first > 100 * (Clock.wall() - began):
            return "ticks"
    return "seconds"


def _timeout(item: Any) -> float | None:
    plugin = sys.modules.get("pytest_timeout")
    with contextlib.suppress(Exception):  # It is not loaded, or will report a wrong marker itself.
        if plugin and (seconds := plugin._get_item_settings(item).timeout):
            return max(_LEAST_TIMEOUT, _TIMEOUTS * float(seconds))
    return None


def _source(function: Any, view: str) -> str:
    """Nothing for the fixtures of plugins, which are no part of the suite."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return _text(code, code.co_filename) if code and code.co_filename.startswith(view) else ""


@functools.cache
def _text(code: Any, file: str) -> str:
    """`file` is part of the key, as equal code objects may come from different files."""
    try:
        return textwrap.dedent(inspect.getsource(code)).strip()
    except OSError:
        return ""


def _params(variants: list[Any]) -> list[dict[str, str]]:
    specs = [getattr(item, "callspec", None) for item in variants]
    if not all(specs):
        return [{} for _ in variants]
    columns = {name: _labels(name, specs) for name in specs[0].params}  # type: ignore[union-attr]
    return [{name: labels[i] for name, labels in columns.items()} for i in range(len(variants))]


def _labels(name: str, specs: list[Any]) -> list[str]:
    """A label for one parameter in each test. Different values get different labels."""
    keys = []
    shown: dict[object, str] = {}
    for spec in specs:
        value = spec.params.get(name)
        keys.append(repr(value) if type(value) in _PLAIN else id(value))
        shown.setdefault(keys[-1], Shown(_label(name, value, spec)))
    labels = dict(zip(shown, label_axis(list(shown.values()))))
    return [labels[key] for key in keys]


def _label(name: str, value: Any, spec: Any) -> str:
    """A short value is its own label, as in asv. For others, pytest's id says more."""
    text = label_axis([value])[0]
    short = len(text) <= _LONGEST_LABEL and "\n" not in text
    if short and "<" not in text[:1]:
        return text
    ids = list(getattr(spec, "_idlist", ()))
    if len(ids) == len(spec.params):
        text = str(ids[list(spec.params).index(name)])
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."
