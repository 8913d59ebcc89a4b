"""What users ask for: the config's standing settings, and the options of one call.

Thresholds are fractions (0.03 for 3%) and durations are seconds.
"""

from typing import Annotated, Any, Literal

from msgspec import Struct

from pairbench.records.text import doc

Direction = Literal["lower", "higher"]
LaunchMethod = Literal["auto", "spawn", "forkserver"]

DEFAULT_THRESHOLD = 0.03
DEFAULT_AXIS = "variant"


class BenchmarkSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Settings for the cases whose id a pattern matches. None leaves a setting as it was."""

    threshold: float | None = None
    direction: Annotated[Direction | None, doc("Which way is better, for a `track_` value.")] = None
    advisory: Annotated[str | None, doc("Why this case never fails the run.")] = None
    one_side_alive: Annotated[
        bool | None, doc("Tear one side down before setting the other up.")
    ] = None
    launch_method: LaunchMethod | None = None
    setup_once: Annotated[bool | None, doc("Calls may share one setup in each process.")] = None


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The standing settings, from asv's config or from pyproject.toml."""

    threshold: float | None = None
    fail_above: float | None = None
    budget: float | None = None
    affected: Annotated[bool, doc("Judge only the cases that the change can reach.")] = False
    jobs: Annotated[int | None, doc("The most cases that are screened at once.")] = None
    memory: Annotated[bool, doc("Each timed case also gives the peak that a call allocates.")] = (
        False
    )
    ignore_broken: Annotated[
        bool, doc("A case that fails on both sides does not fail the run.")
    ] = False
    exclude: Annotated[
        tuple[str, ...], doc("Patterns of cases to leave out, on top of those of `--exclude`.")
    ] = ()
    environments: Annotated[tuple[str, ...], doc("As `-E`, which replaces them.")] = ()
    setup_once: Annotated[bool | None, doc("Calls may share one setup in each process.")] = None
    benchmarks: Annotated[
        dict[str, BenchmarkSettings],
        doc("Patterns are searched in case ids, in order; a later match overrides an earlier one."),
    ] = {}
    launch_method: Annotated[LaunchMethod, doc("asv's `launch_method`.")] = "auto"
    timeout: Annotated[float, doc("asv's `default_benchmark_timeout`.")] = 60.0


class Shard(Struct, frozen=True):
    """Part `index` (from 1) of `count`."""

    index: int
    count: int


class Options(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One call's flags. None defers to the settings, and then to the default."""

    bench: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ids: Annotated[tuple[str, ...], doc("If there are any, exactly these cases are taken.")] = ()
    accept: Annotated[tuple[str, ...], doc("Cases whose slowdown is intended in this change.")] = ()
    axis: Annotated[str | None, doc("The parameter whose values are the sides, in `pairs`.")] = None
    quick: bool = False
    threshold: float | None = None
    fail_above: float | None = None
    budget: float | None = None
    jobs: Annotated[int | None, doc("The most cases that are screened at once.")] = None
    strict: bool = False
    affected: Annotated[bool | None, doc("Judge only the cases that the change can reach.")] = None
    ignore_broken: Annotated[
        bool | None, doc("A case that fails on both sides does not fail the run.")
    ] = None
    seed: int | None = None
    shard: Shard | None = None
    attributes: Annotated[
        dict[str, Any], doc("Benchmark attributes to override, as with `continuous -a`.")
    ] = {}
    launch_method: LaunchMethod | None = None
    comparisons: Annotated[
        int, doc("How many runs, this one included, share the false-alarm promise.")
    ] = 1
    screen: Annotated[bool, doc("False sends every case straight to its confirmation.")] = True
    precision: Annotated[
        float | None,
        doc("Go on past a verdict until the interval reaches at most this far from the ratio."),
    ] = None
