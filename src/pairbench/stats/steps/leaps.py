"""Steps that the few values on either side prove, whatever the rest of the series does later."""

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import stdtrit

from pairbench.records.history import Floats
from pairbench.stats.steps.records import ALPHA, LASTING, NEARBY, Cuts, Z
from pairbench.stats.steps.scatter import noise_scale


def find_leaps(values: Floats, scale: float) -> Cuts:
    """Where the next three values all lie far beyond the last three, and outliers seldom do.

    Only the nearest value of each side counts, so a further jump cannot hide a leap. Near the ends
    there are fewer values, and the gap must be wider. The newest may leap alone.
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
    # The ends of the two sides are half as far apart as the means that Student's test would pass.
    least = -float(stdtrit(count - 2, ALPHA / count / 2)) / 2
    wide = np.flatnonzero(gaps > least * scale).tolist()
    if not wide:
        return Cuts([], [])
    # A running median follows every level that lasts, and leaves the outliers.
    outliers = np.abs(values - median_filter(values, 2 * LASTING - 1, mode="nearest"))
    local = {at: _noise_beside(values, at) for at in wide}
    ends = [at for at in wide if gaps[at] > LASTING * least * max(scale, local[at])]

    def stands(at: int) -> bool:
        held = min(LASTING, *(abs(at - end) for end in (0, *ends, count) if end != at))
        # One value is asked whether it would stand if the next one agreed.
        far = outliers >= gaps[at]
        far[at : _return(values, at)] = False
        by_chance = far.mean() ** max(held, 2)
        # Beside a level that is noisier than the rest, the series' own noise says too little.
        noise = max(LASTING / held * scale, Z * (local[at] - scale))
        return bool(by_chance < ALPHA / count and gaps[at] > least * noise)

    leaps = list(filter(stands, wide))
    return Cuts(leaps, [at for at in leaps if at in ends or at == count - 1])


def _return(values: Floats, at: int) -> int:
    """Where the series is first half way back. What it does until then says nothing against it."""
    old, new = values[at - 1], values[at]
    back = np.flatnonzero((values[at:] - (old + new) / 2) * (new - old) < 0)
    return at + int(back[0]) if len(back) else len(values)


def _noise_beside(values: Floats, at: int) -> float:
    """After a quiet level it is that level's, so that later jumps do not pass for noise."""
    sides = values[max(at - NEARBY, 0) : at], values[at : at + NEARBY]
    return min(float(sides[0].std()), max(noise_scale(side, steps=LASTING - 1) for side in sides))
