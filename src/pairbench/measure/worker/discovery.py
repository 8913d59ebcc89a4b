"""Listing one module's benchmarks, so that one that is broken costs only its own cases."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import json
import os
import pkgutil
import traceback
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from asv_runner.discovery import _get_benchmark

from .labels import label_axis
from .runner import summarize


def discover(name: str) -> dict[str, Any]:
    module = importlib.import_module(name)
    benchmarks, broken = [], {}
    for path, owner, function in _candidates(module):
        try:
            benchmark = _get_benchmark(path[-1], module, owner, function)
            if benchmark is not None:
                benchmarks.append(_describe(benchmark, name, path))
        except Exception as error:
            label = ".".join([*name.split(".")[1:], *path])
            broken[label] = {"reason": summarize(error), "detail": traceback.format_exc()}
    inner = pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}.")
    return {"benchmarks": benchmarks, "broken": broken, "modules": [info.name for info in inner]}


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


def _describe(benchmark: Any, module: str, path: list[str]) -> dict[str, Any]:
    params = [label_axis(values) for values in benchmark._params]
    metadata = {
        key: value
        for key, value in vars(benchmark).items()
        if isinstance(value, (str, int, float, list, dict)) and not key.startswith("_")
    }
    # Whatever JSON cannot hold becomes text, and infinities become null.
    text = json.dumps({**metadata, "params": params}, skipkeys=True, default=repr)
    kind = type(benchmark)
    cache_key = benchmark.setup_cache_key
    return {
        "name": benchmark.name,
        "module": module,
        "path": path,
        "kind": f"{kind.__module__}:{kind.__qualname__}",
        "type": str(benchmark.type),
        "unit": str(benchmark.unit),
        "param_names": benchmark.param_names,
        "params": params,
        # In the suite's __init__.py, asv's key holds the file's whole path.
        "setup_cache_key": cache_key and os.path.basename(cache_key),
        "setup_cache_timeout": _seconds(benchmark.setup_cache_timeout),
        "timeout": _seconds(benchmark.timeout),
        "metadata": json.loads(text, parse_constant=lambda _: None),
    }


def _seconds(timeout: Any) -> float | None:
    return None if timeout is None else float(timeout)


def locate(packages: list[str]) -> dict[str, str]:
    """The file that each package was, or would be, imported from."""
    files = {}
    for package in packages:
        try:
            spec = importlib.util.find_spec(package)
        except (ImportError, ValueError):
            continue
        if spec is not None and spec.has_location and spec.origin:
            files[package] = spec.origin
    return files
