"""Steps that are each too small to report, and add up to one that is not."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from pairbench.stats.steps.records import Step, Z, around

#: In thresholds. Code layout alone often moves a case twice in one direction by half of one.
_LEAST_SUM = 1.5


def added_up(steps: Sequence[Step], breaks: Sequence[int], smallest: float) -> list[Step]:
    """`steps` in order, with each such run in one direction as one drift."""

    def kind(step: Step) -> tuple[int, float]:
        small = step.confirmed and abs(step.size.estimate) < smallest
        return bisect_right(breaks, step.position), math.copysign(small, step.size.estimate)

    found = []
    for (_, direction), group in groupby(steps, kind):
        run = list(group)
        total = sum(step.size.estimate for step in run)
        if direction and abs(total) >= _LEAST_SUM * smallest:
            size = around(total, Z * math.hypot(*(step.size.error for step in run)))
            hidden = any(step.stored is not None for step in run)
            stored = sum(s.size.estimate if s.stored is None else s.stored for s in run)
            whole = replace(run[0], first_new=run[-1].first_new, size=size, shape="drift")
            run = [replace(whole, stored=stored if hidden else None)]
        found += run
    return found
