"""Steps that the few values on either side prove, whatever the rest of the series does later."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import stdtrit

from pairbench.records.history import Floats
from pairbench.stats.steps.records import ALPHA, FAR, LASTING, NEARBY, STILL, Cuts, Strays, Z
from pairbench.stats.steps.scatter import median, noise_scale


def find_leaps(values: Floats, scale: float, strays: Strays) -> Cuts:
    """Where the next three values all lie far beyond the last three, and outliers seldom do.

    Only the nearest value of each side counts, so a further jump cannot hide a leap. Near the ends
    there are fewer values, and the gap must be wider.
    """
    count = len(values)
    if count <= LASTING:
        return Cuts([], [])
    padded = values[np.clip(np.arange(-LASTING, count + LASTING - 1), 0, count - 1)]
    windows = [padded[i : i + count + LASTING] for i in range(LASTING)]
    low, high = np.minimum.reduce(windows), np.maximum.reduce(windows)
    gaps = np.maximum(low[LASTING:] - high[:count], low[:count] - high[LASTING:])
    # The first value alone is no level: nothing will ever confirm it.
    gaps[:2] = 0
    least = _least_gap(count)
    wide: list[int] = []
    ends = []
    for at in np.flatnonzero(gaps > least * scale).tolist():
        # Beside a level that is noisier than the rest, the series' own noise says too little.
        local = _noise_beside(values, max(wide, default=0), at)
        if gaps[at] > least * Z * (local - scale):
            wide.append(at)
        if gaps[at] > LASTING * least * max(scale, local):
            ends.append(at)
    if not wide:
        return Cuts([], [])
    outliers = _outliers(values)

    def stands(at: int) -> bool:
        held = min(LASTING, *(abs(at - end) for end in (0, *ends, count) if end != at))
        far = outliers >= gaps[at]
        far[at : _return(values, at)] = False
        # One value that a further leap follows has that one to agree with it.
        by_chance = far.mean() ** max(held, 2)
        if at in strays:
            # Either side may be a run of strays, if they lie its way and it is short enough.
            towards_new = strays[at] * np.sign(values[at] - values[at - 1])
            for sizes, side in ((towards_new, values[at - 1 :]), (-towards_new, values[at::-1])):
                by_chance += _strays_again(sizes, gaps[at], max(_return(side, 1) - 1, held, 2))
        return bool(by_chance < ALPHA / count and gaps[at] > LASTING / held * least * scale)

    leaps = [at for at in wide if at < count - 1 and stands(at)]
    return Cuts(leaps, [at for at in leaps if at in ends])


def newest_leaps(values: Floats, start: int, scale: float) -> Iterator[int]:
    """From where the newest values all lie far from the level that began at `start`.

    They are too few to prove a level. Only outliers that are this large and common excuse them.
    """
    count = len(values)
    if count <= LASTING:
        return
    # Student's test asks so much of a few values that it would pass over a tripling.
    least = LASTING * min(_least_gap(count), FAR)
    for at in range(max(start + 1, 2, count - NEARBY), count):
        if abs(values[at] - values[at - 1]) <= least * scale:
            continue
        # An outlier just before hides nothing, but a level that has only just begun counts whole.
        since = start if start > max(at - NEARBY, 0) else at - 1
        old, new = (*values[since:at], median(values[:at][1 - 2 * LASTING :])), values[at:]
        gap = max(new.min() - max(old), min(old) - new.max())
        # They are asked whether they would count if the next one agreed.
        by_chance = np.mean(_outliers(values[:at]) >= gap) ** (len(new) + 1)
        if gap > least * scale and by_chance < ALPHA:
            yield at
            start = at


def _strays_again(strays: Floats, gap: float, results: int) -> float:
    """The chance of so many strays in a row, each of which would make the next one likelier.

    They are only estimates, so one counts even if it falls a little short of the gap.
    """
    seen = np.count_nonzero(strays > (1 - STILL) * gap)
    return float(np.prod((seen + np.arange(results)) / len(strays)))


def _least_gap(count: int) -> float:
    """The ends of two sides are half as far apart as the means that Student's test would pass."""
    return -float(stdtrit(count - 2, ALPHA / count / 2)) / 2


def _outliers(values: Floats) -> Floats:
    """A running median follows every level that lasts, and leaves these."""
    return np.asarray(np.abs(values - median_filter(values, 2 * LASTING - 1, mode="nearest")))


def _return(values: Floats, at: int) -> int:
    """Where the series is first half way back. What it does until then says nothing against it."""
    old, new = values[at - 1], values[at]
    back = np.flatnonzero((values[at:] - (old + new) / 2) * (new - old) < 0)
    return at + int(back[0]) if len(back) else len(values)


def _noise_beside(values: Floats, start: int, at: int) -> float:
    """After a quiet level, which began at `start`, it is that level's: other jumps are no noise."""
    sides = values[max(at - NEARBY, 0) : at], values[at : at + NEARBY]
    old, new = (noise_scale(side, steps=LASTING - 1) for side in sides)
    if LASTING <= at - start < len(sides[0]):
        old = min(old, float(values[start:at].std(ddof=1)))
    return min(float(sides[0].std()), max(old, new))
