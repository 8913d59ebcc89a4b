"""What the study runs, and what each run leaves."""

import random
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field

from study.verdicts.subject import CLEAN_COMMITS, FIVE_COMMITS, KINDS, SIZES

Tool = Literal["pairbench", "asv", "pyperf"]


class Trial(Struct, frozen=True, kw_only=True):
    """One tool comparing one branch with the base."""

    tool: Tool
    branch: str
    neighbour: bool = False
    repeat: int = 0
    suite: str = "benchmarks"
    #: The size of the suite `many`.
    cases: int | None = None
    threshold: str | None = None


class Finding(Struct, omit_defaults=True):
    verdict: str
    interval: tuple[float, float] | None = None
    #: For each round: its value, its total, base, head, and whether head went first.
    rounds: list[tuple[float, float, float, float, bool]] = field(default_factory=list)


class Result(Struct, kw_only=True, omit_defaults=True):
    trial: Trial
    seconds: float
    #: By case, under the name of the tool and its setting.
    findings: dict[str, dict[str, Finding]]
    #: Of pairbench's own process, in bytes.
    memory: int | None = None


def plan(short: bool) -> list[Trial]:
    """The tools take turns, so that the machine's slow spells fall on all of them."""
    trials = [*_verdict_trials(False, short), *_verdict_trials(True, short)]
    fine = range(0, len(KINDS), 5 if short else 1)
    trials += [Trial(tool="pairbench", branch=f"one-{n}", threshold="0.5%") for n in fine]
    random.Random(0).shuffle(trials)
    return trials if short else trials + list(_long_trials())


def _verdict_trials(neighbour: bool, short: bool) -> Iterator[Trial]:
    def trials(tool: Tool, family: str, commits: int, runs: int) -> Iterator[Trial]:
        for run in range(runs):
            branch = f"{family}-{run % commits}"
            yield Trial(tool=tool, branch=branch, neighbour=neighbour, repeat=run // commits)

    yield from trials("pairbench", "clean", CLEAN_COMMITS, 8 if short else 50)
    yield from trials("pairbench", "mixed", len(SIZES), 2 if short else len(SIZES))
    yield from trials("pairbench", "five", FIVE_COMMITS, 2 if short else 6)
    yield from trials("asv", "clean", CLEAN_COMMITS, 2 if short else 5)
    yield from trials("asv", "mixed", len(SIZES), 1 if short else 3)


def _long_trials() -> Iterator[Trial]:
    tools: tuple[Tool, ...] = ("pairbench", "asv")
    for tool in tools:
        yield Trial(tool=tool, branch="clean-0", suite="slow")
    # asv starts processes for each case, so a fifth of the 500 gives its cost a case.
    yield Trial(tool="asv", branch="clean-0", suite="many", cases=100)
    for cases in (200, 500, 2000):
        yield Trial(tool="pairbench", branch="clean-0", suite="many", cases=cases)
    # pyperf takes minutes a side. Its base is measured once, for both comparisons.
    for neighbour in (False, True):
        for branch in ("clean-0", "mixed-0"):
            yield Trial(tool="pyperf", branch=branch, neighbour=neighbour)
