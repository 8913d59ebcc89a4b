"""The confirmation's rule on rounds drawn, with replacement, from those of `study.screen`.

`python -m study.verdicts.replay [RECORDS]` needs no quiet machine.
"""

import argparse
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median

from pairbench.files import write_atomically
from pairbench.records.run import Rule
from pairbench.records.settings import DEFAULT_THRESHOLD
from pairbench.stats.verdict.estimate import estimate
from pairbench.stats.verdict.evidence import Evidence
from pairbench.stats.verdict.rule import Finding, decide
from study.screen.__main__ import RECORDS
from study.trials import records
from study.trials.figures import LOADS, provenance, share, table, where
from study.trials.records import Result, StudyError
from study.trials.running import exit_on_error

# About what the default budget buys the last doubtful case of a small suite.
_MOST_ROUNDS = 100

Pool = list[Evidence]


def pools(results: Iterable[Result]) -> list[Pool]:
    """One for each case."""
    found: dict[str, Pool] = defaultdict(list)
    for result in results:
        for kind, outcome in result.cases.items():
            found[kind] += map(Evidence._make, outcome.evidence)
    return [pool for pool in found.values() if pool]


def shifted(pool: Pool, ratio: float) -> Pool:
    shift = math.log(ratio)
    return [
        each._replace(value=each.value + shift, total=each.total + shift, head=each.head * ratio)
        for each in pool
    ]


def _center(pool: Pool) -> float:
    return estimate([each.value for each in pool], Rule().confidence).center


def centered(pool: Pool) -> Pool:
    """A small pool leans to one side by chance, and drawing from it makes that a real change."""
    return shifted(pool, math.exp(-_center(pool)))


def replay_case(pool: Pool, rule: Rule, draw: random.Random) -> Finding:
    rounds: list[Evidence] = []
    while len(rounds) < _MOST_ROUNDS:
        rounds.append(draw.choice(pool))
        # No finding comes sooner, and this halves the replay's time.
        if len(rounds) >= 3:
            finding = decide(rounds, DEFAULT_THRESHOLD, rule).finding
            if finding != "unsure":
                return finding
    return "unsure"


def replay_runs(sources: Sequence[Pool], cases: int, runs: int) -> list[Counter[Finding]]:
    """The findings of each run."""
    draw = random.Random(0)
    rule = Rule(family=cases)
    return [
        Counter(replay_case(pool, rule, draw) for pool in draw.choices(sources, k=cases))
        for _ in range(runs)
    ]


def _rows(results: Sequence[Result], runs: int) -> Iterator[list[object]]:
    """A shift of 1% stands for a layout that unrelated code made worse for good."""
    for load, beside in LOADS.items():
        own = pools(where(results, load=load))
        for cases, shift in ((10, None), (10, 0), (1000, 0), (10, 1), (10, 5)) if own else ():
            if shift is None:
                sources = own
                lean = math.expm1(max(map(_center, own)))
                moved = f"as measured, up to {lean:+.1%}"
            else:
                sources = [shifted(centered(pool), 1 + shift / 100) for pool in own]
                moved = f"{shift}%"
            found = replay_runs(sources, cases, runs if cases == 10 else math.ceil(runs / 10))
            yield [
                beside,
                f"{median(map(len, own)):g}",
                f"{cases:,}",
                moved,
                share(run["higher"] > 0 for run in found),
                share(each == "higher" for run in found for each in run.elements()),
            ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.verdicts.replay", description=__doc__)
    parser.add_argument("records", type=Path, nargs="?", default=RECORDS)
    parser.add_argument("--runs", type=int, default=1000, help="of ten cases; a tenth of 1,000")
    arguments = parser.parse_args()
    clean = where(records.read(arguments.records), tool="pairbench", part="screen")
    if not clean:
        raise StudyError(f"{arguments.records} has no rounds; run `python -m study.screen`")
    header = ["Rounds taken beside", "Median rounds in a pool", "Cases", "Change in each"]
    blocks = [
        "# The stopping rule on resampled rounds",
        f"Written by `python -m study.verdicts.replay`. {provenance(clean)}",
        "The rounds are those of [screen.md](screen.md), judged with no screen before them. They "
        f"are drawn with replacement, at most {_MOST_ROUNDS} for a case, so they cannot show a "
        "slow spell. Brackets hold 95% intervals.",
        "Each case has one pool of rounds. A small pool leans to one side by chance, and "
        "drawing from it turns that into a lasting change. The first row of each load keeps that "
        "lean. The other rows remove it, keep the shape of the noise, and add the stated change.",
        table([*header, "Runs with any `worse`", "Cases `worse`"], _rows(clean, arguments.runs)),
    ]
    text = "\n\n".join(blocks) + "\n"
    write_atomically(arguments.records.with_name("resampled.md"), text)
    print(text)


if __name__ == "__main__":
    exit_on_error(main)
