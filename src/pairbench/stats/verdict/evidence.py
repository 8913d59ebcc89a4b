"""One round's samples, reduced to the figures that count as one piece of evidence."""

import math
from statistics import fmean, median
from typing import NamedTuple

from pairbench.records.run import Round, balanced


class Evidence(NamedTuple):
    #: The median log ratio of the pairs, or their median difference.
    value: float
    #: The same for the sides' totals, which also hold what only some calls pay.
    total: float
    base: float
    head: float
    head_first: bool = False
    #: The standard error of `value` that its pairs alone would give, and how many those are.
    error: float = 0.0
    pairs: int = 1


def has_ratio(round_: Round) -> bool:
    return min(round_.base + round_.head) > 0


def weigh(round_: Round, by_difference: bool = False) -> Evidence:
    pairs = list(zip(round_.base, round_.head, strict=True))
    for i, (base_lost, head_lost) in zip(round_.preempted, round_.lost, strict=False):
        pairs[i] = (pairs[i][0] - base_lost, pairs[i][1] - head_lost)
    # Totals keep every pair: the long calls that they are for are the likeliest to be preempted.
    totals = [fmean(side) for side in zip(*pairs, strict=True)]
    # Losing the CPU also costs its caches. But where most pairs did, the rest are no fair sample.
    if 2 * len(round_.preempted) <= len(pairs) and not round_.alternating:
        pairs = [pair for i, pair in enumerate(pairs) if i not in round_.preempted]
    base, head = zip(*pairs, strict=True)
    change = _difference if by_difference else _log_ratio
    changes = list(map(change, base, head))
    return Evidence(
        value=median(balanced(changes) if round_.alternating else changes),
        total=change(*totals),
        base=median(base),
        head=median(head),
        head_first=round_.head_first,
        error=round_.error or 0.0,
        pairs=len(round_.base),
    )


def _log_ratio(base: float, head: float) -> float:
    return math.log(head) - math.log(base)


def _difference(base: float, head: float) -> float:
    return head - base
