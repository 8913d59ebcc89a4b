"""What there is to measure: builds, and the benchmarks that each finds in the suite."""

from typing import Any

from msgspec import Struct


class Environment(Struct, frozen=True, kw_only=True):
    """One cell of asv's matrix, as asv's result files describe it."""

    name: str
    python: str
    requirements: dict[str, str] = {}
    env_vars: dict[str, str] = {}


class Build(Struct, frozen=True, kw_only=True):
    """An interpreter that has one side's code installed."""

    environment: Environment
    executable: str
    #: The whole process environment that asv's workers would get.
    variables: dict[str, str]
    #: Import names that must resolve inside `install_root`, so that each side runs its own code.
    packages: tuple[str, ...] = ()
    install_root: str | None = None


class Benchmark(Struct, frozen=True, kw_only=True):
    """An asv function."""

    name: str
    #: The module to import, and the class (if any) and function to look up in it.
    module: str
    path: tuple[str, ...]
    #: The class that runs it, as `module:name`.
    kind: str = "asv_runner.benchmarks.time:TimeBenchmark"
    #: asv's type: time, memory, peakmemory, track, or a plugin's.
    type: str
    unit: str
    param_names: tuple[str, ...] = ()
    #: asv's labels, with sets in order and no addresses; one tuple for each parameter.
    params: tuple[tuple[str, ...], ...] = ()
    setup_cache_key: str | None = None
    setup_cache_timeout: float | None = None
    timeout: float | None = None
    #: The entry that asv would write in benchmarks.json (`code`, `version`, `pretty_name`, ...).
    metadata: dict[str, Any] = {}


class Trouble(Struct, frozen=True, kw_only=True):
    """Why one side gave no value."""

    #: One line.
    reason: str
    #: The traceback and the end of the output.
    detail: str = ""
    skipped: bool = False


class Suite(Struct, frozen=True, kw_only=True):
    """The benchmarks that one build can see."""

    benchmarks: tuple[Benchmark, ...] = ()
    #: Modules and benchmarks that could not be loaded, by asv name; "" is the whole suite.
    broken: dict[str, Trouble] = {}
