"""Noise that wanders fakes small steps, as neighbouring values are then less than independent."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Floats
from pairbench.stats.steps.records import Size, Step
from pairbench.stats.steps.segments import levels_of, median

#: Amid such noise, a step must be this many of its wider standard errors. Set by simulation.
_THROUGH_CORRELATION = 5.5
#: More is asked beside a level this short: the noise makes many such, and they hide its size.
_BRIEF, _BESIDE_A_BRIEF_LEVEL = 25, 8.0
#: Residuals are clipped at this many of their median size, and a step this much beyond that is one
#: whatever the correlation: 5.4 standard deviations of normal noise.
_CLIP, _PLAIN = 4.0, 2.0
#: A correlation counts from this many of its standard errors on.
_SIGNIFICANT = 2.5
#: Each fitted level takes about this many values' worth of the correlation with it.
_TAKEN_BY_A_LEVEL = 4
_MOST_CORRELATION = 0.8


def despite_wandering(values: Floats, cuts: Sequence[int]) -> tuple[list[int], float]:
    """The cuts that stand, and how many times wider the correlation makes their intervals."""
    cuts = list(cuts)
    while True:
        levels = levels_of(values, cuts)
        limit = _CLIP * median(np.abs(values - levels))
        tamed = np.clip(values - levels, -limit, limit)
        widening = _widening(tamed, len(cuts) + 1) if limit else 1.0
        if widening == 1 or not cuts:
            return cuts, widening
        edges = [0, *cuts, len(values)]
        jumps = np.abs(np.diff([(levels + tamed)[a:b].mean() for a, b in pairwise(edges)]))
        variances = (widening * tamed.std()) ** 2 / np.diff(edges)
        errors = np.sqrt(variances[1:] + variances[:-1])
        brief = np.diff(edges) < _BRIEF
        brief[[0, -1]] = False
        needed = np.where(brief[1:] | brief[:-1], _BESIDE_A_BRIEF_LEVEL, _THROUGH_CORRELATION)
        margins = jumps / np.minimum(needed * errors, _PLAIN * limit)
        if margins.min() > 1:
            return cuts, widening
        del cuts[margins.argmin()]


def _widening(residuals: Floats, levels: int) -> float:
    centred, count = residuals - residuals.mean(), len(residuals)
    correlation = float(centred[1:] @ centred[:-1] / (centred @ centred))
    if correlation < _SIGNIFICANT / math.sqrt(count):
        return 1.0
    correlation = min(correlation + _TAKEN_BY_A_LEVEL * levels / count, _MOST_CORRELATION)
    return math.sqrt((1 + correlation) / (1 - correlation))


def widened(step: Step, widening: float) -> Step:
    estimate, low, high = step.size
    ends = (estimate + (end - estimate) * widening for end in (low, high))
    return step if widening == 1 else replace(step, size=Size(estimate, *ends))


def standing_drifts(drifts: Sequence[Step], widening: float, residuals: Floats) -> list[Step]:
    plain = _PLAIN * _CLIP * median(np.abs(residuals))
    return [
        drift
        for drift in (widened(each, widening) for each in drifts)
        if widening == 1
        or abs(drift.size.estimate) > min(_THROUGH_CORRELATION * drift.size.error, plain)
    ]
