"""Judging two sets of processes that were measured apart.

Values from one process share its luck, so each process counts once. As in the gate, its median
stands for the typical call, and its mean for costs that only some calls pay. The test is
Yuen's: Welch's t test on trimmed means (Biometrika 61, 1974), here of the logarithms.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from pairbench.records.run import Rule

_TRIM = 0.1
#: Two processes can agree by chance, as peak memory often does, and so claim to have no spread.
MIN_PROCESSES = 3
#: Medians and totals each get this part of the false-alarm rate.
_SHARE = 0.5
# As in the gate's rule: in thresholds, how far the interval of a `same` case may reach; and in
# standard errors, how far totals must be from medians to count.
_SAME_REACH = 1.5
_DISAGREEMENT = 2.0

Processes = Sequence[Sequence[float]]
Logs = NDArray[np.float64]


class Unpaired(NamedTuple):
    outcome: Literal["higher", "lower", "same", "unsure"]
    base: float
    head: float
    #: Of head over base; None where a side has too few processes.
    interval: tuple[float, float] | None = None
    #: Of the log ratio.
    standard_error: float | None = None
    #: The totals show a change that the medians do not, and the figures are theirs.
    intermittent: bool = False


class _Level(NamedTuple):
    mean: float
    #: The squared standard error of `mean`, and its degrees of freedom.
    variance: float
    freedom: int


def typical(processes: Processes) -> float:
    """One side's value. All values must be above zero."""
    return math.exp(_level(_medians(processes)).mean)


def judge_unpaired(base: Processes, head: Processes, threshold: float, rule: Rule) -> Unpaired:
    """Each side is a list of processes, and each process a list of values above zero."""
    if min(len(base), len(head)) < MIN_PROCESSES:
        return Unpaired("unsure", typical(base), typical(head))
    bound = math.log1p(threshold)
    usual = _judge(_medians(base), _medians(head), bound, rule)
    overall = _judge(_means(base), _means(head), bound, rule)
    if usual.outcome in ("higher", "lower") or abs(math.log(overall.head / overall.base)) <= bound:
        return usual
    old, new = (_level(_means(side) - _medians(side)) for side in (base, head))
    if abs(new.mean - old.mean) > _DISAGREEMENT * math.sqrt(old.variance + new.variance):
        return overall._replace(intermittent=True)
    return usual


def _medians(processes: Processes) -> Logs:
    return np.log([np.median(values) for values in processes])


def _means(processes: Processes) -> Logs:
    return np.log([np.mean(values) for values in processes])


def _judge(base: Logs, head: Logs, bound: float, rule: Rule) -> Unpaired:
    old, new = _level(base), _level(head)
    values = math.exp(old.mean), math.exp(new.mean)
    shift = new.mean - old.mean
    variance = old.variance + new.variance
    shares = sum((side.variance / variance) ** 2 / side.freedom for side in (old, new) if variance)
    spread = stats.t(1 / shares if shares else math.inf)
    error = math.sqrt(variance)
    reach = error * float(spread.isf((1 - rule.confidence) / 2))
    needed = error * float(spread.isf(_SHARE * rule.false_alarm_rate / rule.family))
    convincing = abs(shift) > max(needed, reach)
    outcome: Literal["higher", "lower", "same", "unsure"] = "unsure"
    if abs(shift) > bound and convincing:
        outcome = "higher" if shift > 0 else "lower"
    elif abs(shift) <= bound and abs(shift) + reach <= _SAME_REACH * bound:
        outcome = "same"
    return Unpaired(outcome, *values, (math.exp(shift - reach), math.exp(shift + reach)), error)


def _level(logs: Logs) -> _Level:
    logs = np.sort(logs)
    cut = int(_TRIM * len(logs))
    kept = logs[cut : len(logs) - cut]
    winsorized = np.clip(logs, kept[0], kept[-1])
    squares = float(np.sum((winsorized - winsorized.mean()) ** 2))
    freedom = max(len(kept) - 1, 1)
    return _Level(float(kept.mean()), squares / (len(kept) * freedom), freedom)
