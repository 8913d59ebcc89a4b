"""The study's figures, from its results."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from msgspec import Struct
from scipy.stats import binomtest

from study.verdicts import replay
from study.verdicts.subject import PLANTED, SIZES
from study.verdicts.trials import Finding, Result


class Share(Struct):
    hits: int
    total: int
    #: Clopper and Pearson's 95% interval.
    low: float
    high: float


def share(outcomes: Iterable[bool]) -> Share:
    found = list(outcomes)
    if not found:
        return Share(0, 0, 0.0, 1.0)
    interval = binomtest(sum(found), len(found)).proportion_ci()
    return Share(sum(found), len(found), float(interval.low), float(interval.high))


class Observed(Struct, kw_only=True):
    """One tool under one condition, on the suite of ten."""

    tool: str
    neighbour: bool
    false_alarms: Share
    #: By planted size in percent.
    caught: dict[int, Share]
    unsure: Share
    #: Of intervals that hold the planted ratio.
    covered: Share
    #: Of each clean run.
    seconds: list[float]


class Resampled(Struct, kw_only=True):
    neighbour: bool
    cases: int
    #: What was added to every case, in percent.
    shift: int
    #: Runs with any `worse`, and cases that are `worse`.
    runs: Share
    flagged: Share


class Timing(Struct, kw_only=True):
    tool: str
    suite: str
    cases: int
    seconds: float
    memory: int | None
    worse: int
    unsure: int


class Fine(Struct, kw_only=True):
    """A 1% slowdown in one case of ten, at a threshold of 0.5%."""

    caught: Share
    others_flagged: Share
    median_seconds: float
    most_seconds: float
    missed: list[str]


class Figures(Struct, kw_only=True):
    observed: list[Observed]
    fine: Fine
    timings: list[Timing]
    resampled: list[Resampled]


def figures(results: Sequence[Result], short: bool) -> Figures:
    ordinary = [r for r in results if r.trial.suite == "benchmarks" and not r.trial.threshold]
    tools = sorted({tool for result in ordinary for tool in result.findings}, key=_tool_order)
    return Figures(
        observed=[_observed(ordinary, tool, busy) for busy in (False, True) for tool in tools],
        fine=_fine([result for result in results if result.trial.threshold]),
        timings=[_timing(result) for result in results if result.trial.suite != "benchmarks"],
        resampled=list(_resampled(ordinary, short)),
    )


def _tool_order(tool: str) -> tuple[bool, str]:
    return tool != "pairbench", tool


def _cases(results: Iterable[Result], tool: str) -> Iterator[tuple[str, int, Finding]]:
    for result in results:
        for kind, finding in result.findings[tool].items():
            yield kind, PLANTED[result.trial.branch].get(kind, 0), finding


def _observed(results: Sequence[Result], tool: str, neighbour: bool) -> Observed:
    own = [r for r in results if tool in r.findings and r.trial.neighbour == neighbour]
    clean = [result for result in own if not PLANTED[result.trial.branch]]
    cases = list(_cases(own, tool))
    return Observed(
        tool=tool,
        neighbour=neighbour,
        false_alarms=share(
            any(each.verdict == "worse" for each in result.findings[tool].values())
            for result in clean
        ),
        caught={
            size: share(each.verdict == "worse" for _, planted, each in cases if planted == size)
            for size in (0, *SIZES)
        },
        unsure=share(each.verdict == "unsure" for *_, each in _cases(clean, tool)),
        covered=share(
            each.interval[0] <= 1 + planted / 100 <= each.interval[1]
            for _, planted, each in cases
            if each.interval
        ),
        seconds=[round(result.seconds, 2) for result in clean],
    )


def _fine(results: Sequence[Result]) -> Fine:
    cases = list(_cases(results, "pairbench"))
    return Fine(
        caught=share(each.verdict == "worse" for _, planted, each in cases if planted),
        others_flagged=share(each.verdict == "worse" for _, planted, each in cases if not planted),
        median_seconds=median(result.seconds for result in results),
        most_seconds=max(result.seconds for result in results),
        missed=[f"{kind}: {f.verdict}" for kind, size, f in cases if size and f.verdict != "worse"],
    )


def _timing(result: Result) -> Timing:
    trial = result.trial
    verdicts = [each.verdict for each in result.findings[trial.tool].values()]
    return Timing(
        tool=trial.tool,
        suite=trial.suite,
        cases=trial.cases or 2,
        seconds=result.seconds,
        memory=result.memory,
        worse=verdicts.count("worse"),
        unsure=verdicts.count("unsure"),
    )


def _resampled(results: Sequence[Result], short: bool) -> Iterator[Resampled]:
    """A shift of 1% stands for a layout that unrelated code made worse for good."""
    for neighbour in (False, True):
        pools = replay.pools(
            result
            for result in results
            if result.trial.tool == "pairbench"
            and result.trial.neighbour == neighbour
            and not PLANTED[result.trial.branch]
        )
        for cases, shift, runs in ((10, 0, 2000), (1000, 0, 400), (10, 1, 2000), (10, 5, 500)):
            sources = [replay.shifted(pool, 1 + shift / 100) for pool in pools]
            found = replay.replay_runs(sources, cases, runs // 20 if short else runs)
            yield Resampled(
                neighbour=neighbour,
                cases=cases,
                shift=shift,
                runs=share(run["higher"] > 0 for run in found),
                flagged=share(each == "higher" for run in found for each in run.elements()),
            )
