"""Listing one module's benchmarks, so that one that is broken costs only its own cases."""

from __future__ import annotations

import importlib
import inspect
import itertools
import json
import os
import pkgutil
import traceback
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from asv_runner.discovery import _get_benchmark

from ...adapter import summarize
from ..labels import label_axis
from . import runner

_UNPROFILABLE_RAW = (
    "a timeraw_ benchmark runs in an interpreter of its own, which the profiler cannot "
    "enter; for imports, try `python -X importtime`"
)


def discover(name: str, import_name: str) -> dict[str, Any]:
    module = importlib.import_module(import_name)
    parts = import_name.split(".")[1:]
    cases: list[dict[str, Any]] = []
    benchmarks, broken = {}, {}
    for path, owner, function in _candidates(module):
        place = [*parts, *path]
        try:
            benchmark = _get_benchmark(path[-1], module, owner, function)
            if benchmark is not None:
                axes = [label_axis(values) for values in benchmark._params]
                benchmarks[benchmark.name] = _entry(benchmark, axes)
                cases += _cases(benchmark, axes, name, path, place)
        except Exception as error:
            broken[".".join(place)] = {"reason": summarize(error), "detail": traceback.format_exc()}
    inner = pkgutil.iter_modules(getattr(module, "__path__", []))
    modules = [".".join([*parts, info.name]) for info in inner]
    return {"cases": cases, "benchmarks": benchmarks, "broken": broken, "modules": modules}


def _candidates(module: ModuleType) -> Iterator[tuple[list[str], type | None, Any]]:
    """The functions and methods that asv_runner.discovery.disc_benchmarks considers."""
    for name, value in list(vars(module).items()):
        if name.startswith("_"):
            continue
        if inspect.isfunction(value):
            yield [name], None, value
        elif inspect.isclass(value) and not inspect.isabstract(value):
            for member_name, member in inspect.getmembers(value):
                if inspect.isfunction(member) or inspect.ismethod(member):
                    yield [name, member_name], value, member


def _entry(benchmark: Any, axes: list[list[str]]) -> Any:
    """What asv would write in benchmarks.json."""
    entry = {
        key: value
        for key, value in vars(benchmark).items()
        if isinstance(value, (str, int, float, list, dict)) and not key.startswith("_")
    }
    # Whatever JSON cannot hold becomes text, and infinities become null.
    text = json.dumps({**entry, "params": axes}, skipkeys=True, default=repr)
    return json.loads(text, parse_constant=lambda _: None)


def _cases(
    benchmark: Any, axes: list[list[str]], module: str, path: list[str], place: list[str]
) -> Iterator[dict[str, Any]]:
    name = benchmark.name
    kind = f"{type(benchmark).__module__}:{type(benchmark).__qualname__}"
    key = benchmark.setup_cache_key
    shared = {
        "name": name,
        "version": str(benchmark.version),
        "type": str(benchmark.type),
        "unit": str(benchmark.unit),
        "module": module,
        "within": [runner.ROOT, *(".".join(place[: i + 1]) for i in range(len(place)))],
        "timeout": _seconds(benchmark.timeout),
        "unprofilable": _unprofilable(kind, benchmark.type),
        "group": key
        and {
            # In the suite's __init__.py, asv's key holds the file's whole path.
            "name": os.path.basename(key),
            "step": "setup_cache",
            "timeout": _seconds(benchmark.setup_cache_timeout),
        },
    }
    for positions in itertools.product(*(range(len(axis)) for axis in axes)):
        labels = [axis[position] for axis, position in zip(axes, positions)]
        address = {"name": name, "path": path, "kind": kind}
        yield {
            **shared,
            # The text that asv searches for `--bench`.
            "id": f"{name}({', '.join(labels)})" if labels else name,
            "params": dict(zip(benchmark.param_names, labels)),
            "address": {**address, "labels": labels, "positions": positions},
        }


def _unprofilable(kind: str, type_: str) -> str | None:
    if kind.startswith(runner.TIME):
        return None
    if kind.startswith(runner.TIMERAW):
        return _UNPROFILABLE_RAW
    return f"it is a {type_} benchmark, and only time_ benchmarks have a profile"


def _seconds(timeout: Any) -> float | None:
    return None if timeout is None else float(timeout)
