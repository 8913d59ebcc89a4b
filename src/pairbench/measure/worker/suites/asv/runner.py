"""The measured environment's asv_runner, which gives every attribute and hook its meaning."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import pickle
import sys
from types import ModuleType
from typing import Any

from ...process import randomness
from .coroutines import await_hooks

#: The name of the suite's own package, as a module.
ROOT = "__init__"
_PACKAGE = "asv_runner.benchmarks"
#: How the kinds of benchmark begin, as `module:class`.
TIME, TIMERAW, PEAKMEM = (f"{_PACKAGE}.{module}:" for module in ("time", "timeraw", "peakmem"))
# Where asv keeps the result of setup_cache, in the working directory.
_CACHE_FILE = "cache.pickle"


def load(whole: bool) -> None:
    """Import asv_runner, whole or with only what a round needs.

    The package's own initialisation reads the metadata of every installed distribution and
    imports pympler and NumPy, which takes longer than the samples of a round. Unless `whole`, it
    is put off until something asks for a name that it defines.
    """
    if whole:
        importlib.import_module(_PACKAGE)
        return
    spec = importlib.util.find_spec(_PACKAGE)
    assert spec is not None
    package = sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)

    def initialize(name: str) -> Any:
        if name != "benchmark_types" or spec.loader is None:
            raise AttributeError(name)
        del package.__getattr__
        spec.loader.exec_module(package)
        return getattr(package, name)

    package.__getattr__ = initialize  # type: ignore[method-assign]
    sys.modules["asv_runner"].benchmarks = package  # type: ignore[attr-defined]
    importlib.import_module(f"{_PACKAGE}.time")


def skip_sources() -> None:
    """Reading and hashing a benchmark's source is discovery's work, and costs milliseconds."""
    base: Any = sys.modules[f"{_PACKAGE}._base"]
    base.get_source_code = lambda items: ""


def add_suite(folder: str) -> None:
    from asv_runner._aux import update_sys_path

    update_sys_path(folder)


def find(module: ModuleType, address: dict[str, Any]) -> Any:
    """Make asv_runner's object for a benchmark, as its discovery does."""
    name, path, kind = address["name"], address["path"], address["kind"]
    owner = module
    sources = [owner]
    if len(path) == 2:
        owner = getattr(owner, path[0])()
        sources.insert(0, owner)
    function = getattr(owner, path[-1])
    kind_module, kind_name = kind.split(":")
    make = functools.reduce(getattr, kind_name.split("."), importlib.import_module(kind_module))
    return make(name, function, [function, *sources])  # type: ignore[operator]


def write_cache(benchmark: Any, folder: str) -> None:
    await_hooks(benchmark)
    randomness.again()
    cache = benchmark.do_setup_cache()
    with open(os.path.join(folder, _CACHE_FILE), "wb") as stream:
        pickle.dump(cache, stream)


def read_cache(benchmark: Any, folder: str) -> None:
    if benchmark.setup_cache_key is None:
        return
    with open(os.path.join(folder, _CACHE_FILE), "rb") as stream:
        cache = pickle.load(stream)
    if hasattr(benchmark, "set_cache"):
        benchmark.set_cache(cache)
    elif cache is not None:  # asv_runner 0.2.1
        benchmark.insert_param(cache)


def arguments(benchmark: Any) -> tuple[Any, ...]:
    """What asv passes to the benchmark and its hooks."""
    if hasattr(benchmark, "_build_params"):
        return tuple(benchmark._build_params())
    return tuple(benchmark._current_params)  # asv_runner 0.2.1
