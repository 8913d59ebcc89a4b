"""What users ask for: the config's standing settings, and the options of one call.

Thresholds are fractions (0.03 for 3%) and durations are seconds.
"""

from typing import Any, Literal

from msgspec import Struct

Direction = Literal["lower", "higher"]
LaunchMethod = Literal["auto", "spawn", "forkserver"]

DEFAULT_THRESHOLD = 0.03
DEFAULT_AXIS = "variant"


class BenchmarkSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Settings for the cases whose id a pattern matches. None leaves a setting as it was."""

    threshold: float | None = None
    #: Which way is better, for a `track_` value.
    direction: Direction | None = None
    #: Why this case never fails the run.
    advisory: str | None = None
    #: Tear one side down before setting the other up.
    one_side_alive: bool | None = None
    launch_method: LaunchMethod | None = None
    #: Calls may share one setup in each process.
    setup_once: bool | None = None


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The config's `"pairbench"` object, with the two asv keys that steer measuring."""

    threshold: float | None = None
    fail_above: float | None = None
    budget: float | None = None
    #: Judge only the cases that the change can reach.
    affected: bool = False
    #: A case that fails on both sides does not fail the run.
    ignore_broken: bool = False
    #: Patterns of cases to leave out, on top of those of `--exclude`.
    exclude: tuple[str, ...] = ()
    #: As `-E`, which replaces them.
    environments: tuple[str, ...] = ()
    #: Calls may share one setup in each process.
    setup_once: bool = False
    #: Patterns are searched in case ids, in order; a later match overrides an earlier one.
    benchmarks: dict[str, BenchmarkSettings] = {}
    #: asv's `launch_method`.
    launch_method: LaunchMethod = "auto"
    #: asv's `default_benchmark_timeout`.
    timeout: float = 60.0


class Shard(Struct, frozen=True):
    """Part `index` (from 1) of `count`."""

    index: int
    count: int


class Options(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One call's flags. None defers to the settings, and then to the default."""

    bench: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    #: Only the cases with exactly these ids, if there are any.
    ids: tuple[str, ...] = ()
    #: Cases whose slowdown is intended in this change.
    accept: tuple[str, ...] = ()
    #: The parameter whose values are the sides, in `pairs`.
    axis: str | None = None
    quick: bool = False
    threshold: float | None = None
    fail_above: float | None = None
    budget: float | None = None
    strict: bool = False
    #: Judge only the cases that the change can reach.
    affected: bool | None = None
    #: A case that fails on both sides does not fail the run.
    ignore_broken: bool | None = None
    seed: int | None = None
    shard: Shard | None = None
    #: Benchmark attributes to override, as with asv's `-a`; `cpu_affinity` is a list of CPUs.
    attributes: dict[str, Any] = {}
    launch_method: LaunchMethod | None = None
    #: How many runs, this one included, share the false-alarm promise.
    comparisons: int = 1
    #: Go on past a verdict until the interval reaches at most this far from the ratio.
    precision: float | None = None
