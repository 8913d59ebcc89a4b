"""Rounds, breadth first, until every case is settled or the budget is spent."""

import contextlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pairbench.measure.engine import Bench, Job, Outcome
from pairbench.records.progress import Progress, Status

# Without --budget, the rounds after the first may take this long, or as long as this many first
# rounds if that is more. A clear case needs 4 to 20 rounds; docs/method.md has the figures.
_LEAST_DEFAULT_BUDGET = 40.0
_DEFAULT_ROUNDS = 20
# Nor may one doubtful case then use up the budget of a large suite.
_MOST_DEFAULT_ROUNDS = 250
# Once this part of the budget is gone, it may not decide every case. Those that look worse then get
# this many rounds for each one of the rest. Chosen by replaying rounds at a threshold of 0.5%.
_TIGHT_FROM = 0.25
_SUSPECTS_ROUNDS = 12

# On the suites of rich, pvlib and xarray, the rounds after the first took about twice as long as
# the first where every case was decided, and over 8 times where a noisy one used up its budget.
_USUAL_REST = 3.0

#: Takes a case's latest round, and says whether the case is settled.
StoppingRule = Callable[[Outcome], bool]


@dataclass
class _Spending:
    """One case's."""

    first_round: float
    total: float = 0.0
    rounds: int = 0

    @property
    def exceeds_default(self) -> bool:
        allowed = _default_budget(self.first_round)
        return self.rounds >= _MOST_DEFAULT_ROUNDS or self.total >= self.first_round + allowed


def _default_budget(first_round: float) -> float:
    return max(_LEAST_DEFAULT_BUDGET, _DEFAULT_ROUNDS * first_round)


@dataclass
class Scheduler:
    bench: Bench
    #: Seconds since the run began.
    elapsed: Callable[[], float]
    progress: Progress
    #: None lets it grow with the suite: it is then set after the first round.
    budget: float | None
    #: Whether a case that is not settled looks worse so far.
    is_suspect: Callable[[Job], bool]
    #: Told after the first round how many cases are open, and about how many seconds they need.
    estimated: Callable[[int, float], None] = lambda cases, seconds: None
    _spending: dict[int, _Spending] = field(default_factory=dict)

    def run(self, jobs: Sequence[Job], settles: StoppingRule, seed: str, total: int) -> None:
        draw = random.Random(seed)
        by_default = self.budget is None
        waiting = {job.key: job for job in jobs}
        decided = total - len(waiting)
        number = 0
        while waiting and not self._spent():
            number += 1
            due = self._due(list(waiting.values()), number)
            round_ = self.bench.round(due, draw.getrandbits(64))
            with contextlib.closing(round_) as outcomes:
                for outcome in outcomes:
                    spending = self._charge(outcome)
                    if settles(outcome):
                        decided += 1
                        del waiting[outcome.job.key]
                    elif by_default and spending.exceeds_default:
                        del waiting[outcome.job.key]
                    self._report(number, decided, total)
                    if self._spent():
                        return
            if number == 1 and waiting:
                self._announce(len(waiting), sum(self._spending[k].first_round for k in waiting))
            if self.budget is None:
                first_round = sum(self._spending[key].first_round for key in waiting)
                self.budget = self.elapsed() + _default_budget(first_round)

    def _announce(self, cases: int, first_round: float) -> None:
        rest = _USUAL_REST * first_round
        if self.budget is not None:
            rest = min(rest, self.budget - self.elapsed())
        self.estimated(cases, rest)

    def _due(self, waiting: list[Job], number: int) -> list[Job]:
        """The rule holds however a case's rounds are timed, so this cannot cost the promise."""
        tight = self.budget is not None and self.elapsed() >= _TIGHT_FROM * self.budget
        if not tight or number % _SUSPECTS_ROUNDS == 1:
            return waiting
        return [job for job in waiting if self.is_suspect(job)] or waiting

    def _spent(self) -> bool:
        return self.budget is not None and self.elapsed() >= self.budget

    def _charge(self, outcome: Outcome) -> _Spending:
        cost = outcome.cost.total
        spending = self._spending.setdefault(outcome.job.key, _Spending(cost))
        spending.total += cost
        spending.rounds += 1
        return spending

    def _report(self, number: int, decided: int, total: int) -> None:
        self.progress.status(
            Status(
                round=number,
                decided=decided,
                total=total,
                elapsed=self.elapsed(),
                budget=self.budget,
            )
        )
