"""The screen's rule on recorded rounds of unchanged code, as they are and with a slowdown added."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pairbench.records.run import Rule
from pairbench.records.settings import DEFAULT_THRESHOLD
from pairbench.stats.verdict.evidence import Evidence
from pairbench.stats.verdict.screen import needs_closer_look, screen, suite_scatter
from study.trials.records import Result


class Ending(NamedTuple):
    #: "open" where the recorded rounds ran out.
    how: Literal["cleared", "passed on", "open"]
    rounds: int


def replay_case(rounds: Sequence[Evidence], scatter: float) -> Ending:
    for count in range(1, len(rounds) + 1):
        decision = screen(rounds[:count], DEFAULT_THRESHOLD, Rule(), scatter)
        if decision.finding == "same":
            return Ending("cleared", count)
        if needs_closer_look(decision, rounds[:count], DEFAULT_THRESHOLD):
            return Ending("passed on", count)
    return Ending("open", len(rounds))


def replay_run(result: Result, ratio: float) -> Iterator[Ending]:
    """Each case in turn is the one that changed: as recorded, and with the sides swapped."""
    alike: dict[str | None, list[list[Evidence]]] = defaultdict(list)
    for outcome in result.cases.values():
        alike[outcome.pairing].append([Evidence._make(each) for each in outcome.evidence])
    for cases in alike.values():
        for position, rounds in enumerate(cases):
            others = [each[0] for each in (*cases[:position], *cases[position + 1 :])]
            for sign in (1, -1):
                moved = [_moved(each, sign, math.log(ratio)) for each in rounds]
                yield replay_case(moved, suite_scatter([moved[0], *others]))


def _moved(each: Evidence, sign: int, shift: float) -> Evidence:
    value, total = sign * each.value + shift, sign * each.total + shift
    return each._replace(value=value, total=total, pairs=int(each.pairs))
