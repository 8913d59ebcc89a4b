"""Counts and times from results, as the cells of Markdown tables."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median, stdev
from typing import NamedTuple

from msgspec.structs import replace
from scipy.stats import binomtest, t

from study.trials.records import Load, Outcome, Result
from study.trials.tools import TIGHTER

LOADS: dict[Load, str] = {
    "quiet": "nothing else",
    "bursty": "a bursty neighbour",
    "busy": "a busy process on every CPU",
}
TIME_RATIOS = ("pairbench over asv", "The same with asv's installs")
_UNDECIDED = ("unsure", "unmeasured", "failed")
_STEPS = {"start": "Start-up", "setup": "Setup", "warmup": "Warm-up", "samples": "Samples"}


class Share(NamedTuple):
    hits: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 95%."""
        found = binomtest(self.hits, self.total).proportion_ci()
        return float(found.low), float(found.high)

    def __str__(self) -> str:
        if not self.total:
            return ""
        low, high = map(percent, self.interval)
        return f"{self.hits:,}/{self.total:,} [{low}, {high}]"


def share(outcomes: Iterable[bool]) -> Share:
    found = list(outcomes)
    return Share(sum(found), len(found))


def ratio_alone(base: list[float], head: list[float]) -> tuple[float, tuple[float, float]]:
    """With Student's 99% interval, on the log ratios of processes that ran one after the other."""
    logs = [math.log(new / old) for old, new in zip(base, head, strict=True)]
    mean = fmean(logs)
    half = t.ppf(0.995, len(logs) - 1) * stdev(logs) / math.sqrt(len(logs))
    return math.exp(mean), (math.exp(mean - half), math.exp(mean + half))


def percent(fraction: float) -> str:
    return f"{100 * fraction:.3g}%" if fraction >= 0.1 else f"{100 * fraction:.2g}%"


def where(results: Iterable[Result], **wanted: str | tuple[str, ...]) -> list[Result]:
    """Those whose trial has these values, or one of these values."""
    among = {key: (each,) if isinstance(each, str) else each for key, each in wanted.items()}
    return [r for r in results if all(getattr(r.trial, key) in among[key] for key in among)]


def outcomes(results: Iterable[Result]) -> Iterator[Outcome]:
    return (each for result in results for each in result.cases.values())


def any_worse(results: Iterable[Result]) -> Share:
    return share(any(each.verdict == "worse" for each in outcomes([run])) for run in results)


def undecided(results: Iterable[Result]) -> Share:
    """A case that was never measured, or failed, is no more decided than an `unsure` one."""
    return share(each.verdict in _UNDECIDED for each in outcomes(results))


def called_worse(results: Iterable[Result], size: int) -> Share:
    """Of the cases that were made `size` percent slower."""
    return share(
        each.verdict == "worse"
        for each in outcomes(results)
        if each.truth is not None and round(100 * (each.truth - 1)) == size
    )


def covered(results: Iterable[Result]) -> Share:
    return share(
        each.interval[0] <= each.truth <= each.interval[1]
        for each in outcomes(results)
        if each.interval and each.truth is not None
    )


def on_the_same_commits(results: Sequence[Result], *tools: str) -> dict[str, list[Result]]:
    """Each tool's runs of the changes that all of them ran, and asv's at its tighter factor."""

    def code(result: Result) -> tuple[str, ...]:
        return result.trial.suite, result.trial.change, result.trial.load

    common = set.intersection(*(set(map(code, where(results, tool=tool))) for tool in tools))
    found = {}
    for tool in tools:
        found[tool] = [result for result in where(results, tool=tool) if code(result) in common]
        if tool == "asv":
            found[f"asv -f {TIGHTER}"] = list(map(_tighter, found[tool]))
    return found


def _tighter(result: Result) -> Result:
    cases = {name: replace(each, verdict=each.tighter) for name, each in result.cases.items()}
    return replace(result, cases=cases)


def typical(results: Iterable[Result]) -> float:
    return median(result.seconds for result in results)


def seconds(results: Sequence[Result]) -> str:
    """The median, the range and the number of runs."""
    times = [result.seconds for result in results]
    if len(times) < 2:
        return f"{times[0]:.1f} s (1 run)" if times else ""
    return f"{median(times):.1f} s ({min(times):.1f} to {max(times):.1f}; {len(times)} runs)"


def time_ratios(ours: Sequence[Result], theirs: Sequence[Result]) -> list[str]:
    """The cells under `TIME_RATIOS`."""
    if not ours or not theirs:
        return ["", ""]
    whole = median(result.seconds + result.installing for result in theirs)
    return [f"{typical(ours) / each:.2f}" for each in (typical(theirs), whole)]


def where_time_went(rows: dict[str, list[Result]]) -> str:
    def cells(results: list[Result]) -> list[str]:
        spent: Counter[str] = Counter()
        for result in results:
            spent.update(result.cost)
        whole = sum(result.seconds for result in results)
        parts = [spent[step] / whole for step in _STEPS]
        rounds = median(each.rounds for each in outcomes(results))
        shares = [f"{part:.0%}" for part in [*parts, max(0, 1 - sum(parts))]]
        return [str(len(results)), *shares, f"{rounds:g}"]

    return table(
        ["Suite", "Runs", *_STEPS.values(), "All else", "Median rounds"],
        ([name, *cells(results)] for name, results in rows.items() if results),
    )


def provenance(results: Sequence[Result]) -> str:
    machines = " and on ".join(sorted({result.machine for result in results}))
    versions = Counter(f"{result.trial.tool} {result.version}" for result in results)
    tools = ", ".join(f"{n} of {tool}" for tool, n in sorted(versions.items()))
    return f"Measured on {machines}. Runs: {tools}. pairbench's version is a hash of its source."


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [[str(cell).replace("|", r"\|") for cell in row] for row in rows]
    if not lines:
        return "Not measured."
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *lines])
