"""A trimmed mean with its interval (Tukey and McLaughlin, 1963)."""

import functools
import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

# One value in this many is dropped from each end. On real rounds this decided sooner than a tenth,
# and its intervals held the truth more often than with a fifth.
_TRIM_ONE_IN = 6
# Trimming six or seven values would leave too few for a narrow interval, just where most cases end.
_UNTRIMMED = 2


class Estimate(NamedTuple):
    center: float
    #: Both are infinite for a single value.
    error: float
    reach: float

    @property
    def low(self) -> float:
        return self.center - self.reach

    @property
    def high(self) -> float:
        return self.center + self.reach


def estimate(values: Sequence[float], confidence: float) -> Estimate:
    ordered = sorted(values)
    cut = max(0, len(ordered) - _UNTRIMMED) // _TRIM_ONE_IN
    kept = ordered[cut : len(ordered) - cut]
    if len(kept) < 2:
        return Estimate(kept[0], math.inf, math.inf)
    if kept[0] == kept[-1] and ordered[0] == ordered[-1]:
        return Estimate(kept[0], 0.0, 0.0)
    if kept[0] == kept[-1]:
        # Trimming a value with few levels would leave it no spread at all.
        cut, kept = 0, ordered
    winsorized = [kept[0]] * cut + kept + [kept[-1]] * cut
    middle = fmean(winsorized)
    squares = sum((value - middle) ** 2 for value in winsorized)
    error = math.sqrt(squares / (len(kept) * (len(kept) - 1)))
    return Estimate(fmean(kept), error, error * t_quantile(len(kept) - 1, confidence))


@functools.cache
def t_quantile(freedom: int, confidence: float) -> float:
    """How many standard errors a two-sided interval reaches.

    SciPy has this, but importing it takes a tenth of a small suite's whole run.
    """
    low, high = 0.0, math.pi / 2
    for _ in range(40):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_within(freedom, angle) < confidence else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _t_within(freedom: int, angle: float) -> float:
    """P(|t| < sqrt(freedom) tan(angle)): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    odd = freedom % 2
    term, total = math.cos(angle) ** odd, 0.0
    for k in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (k + 1) / (k + 2)
    total *= math.sin(angle)
    return 2 / math.pi * (angle + total) if odd else total
