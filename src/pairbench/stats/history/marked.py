"""How far a series moved at one given commit, and whether that is more than its noise.

The step search asks where a series changed, and needs many results. This asks about one place,
so it has an answer even with one result on each side.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pairbench.records.history import Floats, Series

#: Results used on each side. More would reach further into the machine's drift.
_NEIGHBOURS = 5
#: Two-sided normal quantiles: of the 95% interval given here, and of the 99% ones that are stored.
_Z, _STORED_Z = 1.96, 2.576
#: The median of |a - b| for two normal values, in standard deviations: sqrt(2) * 0.6745.
_MEDIAN_GAP = 0.9539


class Move(NamedTuple):
    #: The old level, in the series' unit.
    before: float
    ratio: float
    interval: tuple[float, float]

    @property
    def clear(self) -> bool:
        return not self.interval[0] <= 1 <= self.interval[1]


def typical_scatter(series: Iterable[Series]) -> float:
    """The standard deviation of a log value from one result to the next. Steps hardly move it."""
    gaps = [np.abs(np.diff(np.log(each.values[each.values > 0]))) for each in series]
    pooled = np.concatenate([[], *gaps])
    return float(np.median(pooled)) / _MEDIAN_GAP if len(pooled) else 0.0


def move_at(series: Series, position: int, within: range, scatter: float) -> Move | None:
    """The level from `position` on over the level before it, using only the positions `within`.

    The noise is the largest of `scatter`, the spread around the two levels, and what the stored
    intervals imply. None where a side has no positive value.
    """
    measured = np.array([i for i in within if series.values[i] > 0], dtype=np.intp)
    old, new = measured[measured < position][-_NEIGHBOURS:], measured[measured >= position]
    new = new[:_NEIGHBOURS]
    if not len(old) or not len(new):
        return None
    before, after = np.log(series.values[old]), np.log(series.values[new])
    used = np.concatenate([old, new])
    stored = (series.high[used] - series.low[used]) / series.values[used] / (2 * _STORED_Z)
    noise = max(scatter, _spread(before, after), float(np.median(np.nan_to_num(stored))))
    shift = float(after.mean() - before.mean())
    reach = _Z * noise * math.sqrt(1 / len(old) + 1 / len(new))
    interval = (math.exp(shift - reach), math.exp(shift + reach))
    return Move(math.exp(before.mean()), math.exp(shift), interval)


def _spread(before: Floats, after: Floats) -> float:
    squares = before.var() * len(before) + after.var() * len(after)
    return math.sqrt(squares / max(1, len(before) + len(after) - 2))
