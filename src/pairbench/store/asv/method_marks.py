"""Where the way that asv measured a case changed: its version hash, or its calls per sample."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pairbench.records.history import Floats, Indices, MethodMark

#: Results looked at on each side of a new `number`, so that one odd calibration is no change.
_WINDOW = 5
#: How far calibration lets a sample's length vary, rounding apart. It overshoots by a tenth, and
#: the machine may be a third faster or slower while it calibrates than while it samples.
_CALIBRATED_SLACK = 1.8
#: The same where `number` holds still on both sides, as a calibrated one above a few rarely does.
_FIXED_SLACK = 1.2


def version_marks(values: Floats, versions: Indices, hashes: Sequence[str]) -> list[MethodMark]:
    """`versions` are positions in `hashes`. A negative one is unknown, and matches any."""
    known = np.flatnonzero(np.isfinite(values) & (versions >= 0))
    old, new = known[:-1], known[1:]
    differs = versions[old] != versions[new]
    return [
        MethodMark(
            position=int(j), cause="version", old=hashes[versions[i]], new=hashes[versions[j]]
        )
        for i, j in zip(old[differs], new[differs], strict=True)
    ]


def number_marks(values: Floats, numbers: Floats, others: Sequence[MethodMark]) -> list[MethodMark]:
    """Lasting changes of `number` between the other marks, unless a change of speed explains them.

    asv calibrates `number` so that a sample lasts `sample_time`. It therefore differs at every
    commit and moves against the time per call, and only a move beyond that is a change of method.
    """
    edges = [0, *(mark.position for mark in others), len(values)]
    marks = []
    for start, end in pairwise(edges):
        known = start + np.flatnonzero((values[start:end] > 0) & (numbers[start:end] > 0))
        for i in _separations(numbers[known]):
            before, after = known[max(0, i - _WINDOW) : i], known[i : i + _WINDOW]
            if not _calibration_explains(values, numbers, before, after):
                old, new = (f"{numbers[j]:.0f}" for j in (before[-1], after[0]))
                marks.append(MethodMark(position=int(after[0]), cause="number", old=old, new=new))
    return marks


def _separations(numbers: Floats) -> Indices:
    """Positions whose jump is wider than the spread of the windows on either side of it."""
    if len(numbers) < 2:
        return np.array([], dtype=np.intp)
    windows = sliding_window_view(np.pad(np.log(numbers), _WINDOW - 1, mode="edge"), _WINDOW)
    least, most = windows.min(axis=1), windows.max(axis=1)
    before, after = slice(None, -_WINDOW), slice(_WINDOW, None)
    gap = np.maximum(least[after] - most[before], least[before] - most[after])
    spread = most - least
    return np.flatnonzero(gap > np.maximum(spread[before], spread[after])) + 1


def _calibration_explains(values: Floats, numbers: Floats, before: Indices, after: Indices) -> bool:
    few, many = sorted((before, after), key=lambda side: numbers[side[0]])
    calls = float(np.median(numbers[few]))
    growth = np.median(numbers[many] * values[many]) / np.median(numbers[few] * values[few])
    if calls == 1 and growth <= 1:
        # One call outlasts `sample_time`, and calibration cannot go lower.
        return True
    fixed = all(len(side) > 1 and np.ptp(numbers[side]) == 0 for side in (before, after))
    slack = (_FIXED_SLACK if fixed else _CALIBRATED_SLACK) * (1 + 1 / calls)
    return bool(1 / slack < growth < slack)
