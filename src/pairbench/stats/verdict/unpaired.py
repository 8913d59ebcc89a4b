"""Judging two sets of processes that were measured apart.

Values from one process share its luck, so each process counts once, by its median. The test is
Yuen's: Welch's t test on trimmed means (Biometrika 61, 1974), here of the logarithms.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from pairbench.records.run import Rule

_TRIM = 0.1
#: Two processes can agree by chance, as peak memory often does, and so claim to have no spread.
MIN_PROCESSES = 3


class Unpaired(NamedTuple):
    outcome: Literal["higher", "lower", "same", "unsure"]
    base: float
    head: float
    #: Of head over base; None where a side has too few processes.
    interval: tuple[float, float] | None = None
    #: Of the log ratio.
    standard_error: float | None = None


class _Level(NamedTuple):
    mean: float
    #: The squared standard error of `mean`, and its degrees of freedom.
    variance: float
    freedom: int


def typical(processes: Sequence[Sequence[float]]) -> float:
    """One side's value. All values must be above zero."""
    return math.exp(_level(processes).mean)


def judge_unpaired(
    base: Sequence[Sequence[float]], head: Sequence[Sequence[float]], threshold: float, rule: Rule
) -> Unpaired:
    """Each side is a list of processes, and each process a list of values above zero."""
    old, new = _level(base), _level(head)
    values = math.exp(old.mean), math.exp(new.mean)
    if min(len(base), len(head)) < MIN_PROCESSES:
        return Unpaired("unsure", *values)
    shift = new.mean - old.mean
    variance = old.variance + new.variance
    shares = sum((side.variance / variance) ** 2 / side.freedom for side in (old, new) if variance)
    spread = stats.t(1 / shares if shares else math.inf)
    error = math.sqrt(variance)
    reach = error * float(spread.isf((1 - rule.confidence) / 2))
    convincing = abs(shift) > error * float(spread.isf(rule.false_alarm_rate / rule.family))
    bound = math.log1p(threshold)
    outcome: Literal["higher", "lower", "same", "unsure"] = "unsure"
    if abs(shift) > bound and convincing:
        outcome = "higher" if shift > 0 else "lower"
    elif abs(shift) <= bound and abs(shift) + reach <= 1.5 * bound:
        outcome = "same"
    return Unpaired(outcome, *values, (math.exp(shift - reach), math.exp(shift + reach)), error)


def _level(processes: Sequence[Sequence[float]]) -> _Level:
    logs = np.sort(np.log([np.median(values) for values in processes]))
    cut = int(_TRIM * len(logs))
    kept = logs[cut : len(logs) - cut]
    winsorized = np.clip(logs, kept[0], kept[-1])
    squares = float(np.sum((winsorized - winsorized.mean()) ** 2))
    freedom = max(len(kept) - 1, 1)
    return _Level(float(kept.mean()), squares / (len(kept) * freedom), freedom)
