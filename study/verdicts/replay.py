"""The stopping rule on rounds drawn, with replacement, from the study's clean runs."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from pairbench.records.run import Rule
from pairbench.records.settings import DEFAULT_THRESHOLD
from pairbench.stats.verdict.evidence import Evidence
from pairbench.stats.verdict.rule import Finding, decide
from study.verdicts.trials import Result

# About what the default budget buys the last doubtful case of a small suite.
_MOST_ROUNDS = 100

Pool = list[Evidence]


def pools(results: Iterable[Result]) -> list[Pool]:
    """One for each kind of work."""
    found: dict[str, Pool] = defaultdict(list)
    for result in results:
        for kind, finding in result.findings["pairbench"].items():
            found[kind] += [Evidence(*each) for each in finding.rounds]
    return list(found.values())


def shifted(pool: Pool, ratio: float) -> Pool:
    shift = math.log(ratio)
    return [
        each._replace(value=each.value + shift, total=each.total + shift, head=each.head * ratio)
        for each in pool
    ]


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
        Counter(replay_case(sources[n % len(sources)], rule, draw) for n in range(cases))
        for _ in range(runs)
    ]
