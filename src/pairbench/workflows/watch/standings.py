"""Each attempt against the one before, and the best of them. No I/O.

Every attempt is paired with the same base, so the quotient of two attempts' ratios compares them,
however the machine has drifted in between.
"""

import math
from collections.abc import Hashable, Sequence
from statistics import fmean

from pairbench.records.attempts import Attempt, Best, CaseKey, Step
from pairbench.records.run import Case
from pairbench.records.standing import is_lost_on_head, was_broken_before


class Standings:
    def __init__(self) -> None:
        self._basis: Hashable = None
        self._previous: Attempt | None = None
        #: For each set of cases, as other tests may be chosen for each edit. The newest is last.
        self._bests: dict[frozenset[CaseKey], Best] = {}

    def rest_on(self, basis: Hashable) -> None:
        """Ratios from another suite, or against another base, are of other work."""
        if basis != self._basis:
            self._basis, self._previous, self._bests = basis, None, {}

    def place(self, attempt: Attempt) -> None:
        """Fill in how it stands. Once it has ended, later ones are held against it."""
        if previous := self._previous:
            before, now = _with_ratio(previous.cases), _with_ratio(attempt.cases)
            attempt.previous = previous.number
            attempt.steps = {key: _step(before[key], now[key]) for key in before.keys() & now}
        if attempt.state != "measuring" and _with_ratio(attempt.cases):
            self._previous = attempt
        if _is_whole(attempt) and (losses := _losses(attempt.cases)):
            own = Best(attempt.number, math.exp(fmean(losses.values())), len(losses))
            cases = frozenset(losses)
            self._bests[cases] = min(self._bests.pop(cases, own), own, key=lambda b: b.ratio)
        if self._bests:
            *others, best = self._bests.values()
            attempt.best = best._replace(of_all=not others)
        else:
            attempt.best = None


def _is_whole(attempt: Attempt) -> bool:
    """An edit that breaks or skips a case must not win by it."""
    run = attempt.run
    return run is not None and not any(
        (case.verdict in ("failed", "unmeasured") and not was_broken_before(case))
        or is_lost_on_head(case, run)
        for case in run.cases
    )


def _with_ratio(cases: Sequence[Case]) -> dict[CaseKey, Case]:
    return {(case.id, case.env): case for case in cases if case.ratio}


def _losses(cases: Sequence[Case]) -> dict[CaseKey, float]:
    """Log ratios, of which lower is better."""
    return {
        (case.id, case.env): math.log(case.ratio or 1) * (-1 if case.direction == "higher" else 1)
        for case in cases
        if case.direction and (case.ratio or case.verdict == "untouched")
    }


def _step(before: Case, now: Case) -> Step:
    """The attempts' rounds are independent, so their margins add in squares."""
    assert before.ratio
    assert now.ratio
    if not (before.interval and now.interval):
        return Step(now.ratio / before.ratio, None)
    bounds = before.interval, now.interval
    reach = math.hypot(*((math.log(high) - math.log(low)) / 2 for low, high in bounds))
    # Beyond a factor of 2, a margin in percent would mislead.
    return Step(now.ratio / before.ratio, math.expm1(reach) if reach < math.log(2) else None)
