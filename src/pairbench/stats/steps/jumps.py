"""How far each case moved across one place, and how much of that is the machine's noise."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pairbench.records.history import Floats
from pairbench.stats.steps.estimates import REACH
from pairbench.stats.steps.records import FAR, LASTING, STILL, TINY, Size, Step, Track, Z, around
from pairbench.stats.steps.scatter import median, noise_scale, present

#: A share of the cases, or of a jump, that is too small to count. It is the share that a 95%
#: interval leaves out.
FEW = 0.05
#: Most commits leave most cases alone. So a reading in which a share s of them stays put is taken
#: to be s to this power as likely as one in which all do. Checked on made-up suites of three cases.
_PARSIMONY = 5.0


class Jumps(NamedTuple):
    """Each track's new level minus its old, with standard errors. NaN where it lacks a side."""

    sizes: Floats
    errors: Floats


def jumps_at(tracks: Sequence[Track], cuts: Sequence[Sequence[int]], place: Step) -> Jumps:
    """Compare the segments on either side of `place`."""
    first, last = place.position, place.end
    sizes, errors = np.full((2, len(tracks)), np.nan)
    for i, (track, own) in enumerate(zip(tracks, cuts, strict=True)):
        edges = sorted({0, *own, *track.breaks, len(track.values)})
        start = max(edges[bisect_left(edges, first) - 1], first - REACH)
        end = min(edges[bisect_right(edges, last)], last + REACH)
        old, new = present(track.values[start:first]), present(track.values[last:end])
        if len(old) and len(new) and not any(first <= at <= last for at in track.breaks):
            before, after = median(old), median(new)
            # Without noise these are rounding errors, whose inverse square would overflow.
            scale = max(noise_scale(np.concatenate([old - before, new - after])), TINY)
            if first in track.strays and min(len(old), len(new)) < LASTING:
                # One stray moves the median of so few.
                scale = math.hypot(scale, math.sqrt(np.mean(track.strays[first] ** 2)))
            # A median's variance is pi / 2 times a mean's.
            variance = math.pi / 2 * (1 / len(old) + 1 / len(new))
            sizes[i], errors[i] = after - before, scale * math.sqrt(variance)
    return Jumps(sizes, errors)


def wrongly_removed(jumps: Jumps, sensitivity: Floats, removed: float, error: float) -> Size:
    """How much of the jump that was `removed` as the machine's belongs to the levels.

    How far the cases parted is known precisely, but the machine's noise blurs which of them moved.
    Each case offers a reading in which it stayed put. The likeliest one leaves many others
    unchanged too, and asks for no larger jump of the machine than its `error` allows.
    """
    readings = -jumps.sizes / np.maximum(sensitivity, FEW)
    left = np.abs(jumps.sizes + readings[:, None] * sensitivity)
    unchanged = left <= Z * jumps.errors + STILL * np.abs(readings[:, None])
    shares = np.maximum(unchanged.mean(axis=1), TINY)
    scores = _PARSIMONY * np.log(shares) - ((removed - readings) / error) ** 2 / 2
    if scores.max() < _PARSIMONY * math.log(FEW) - FAR:
        return around(removed, Z * error)
    group = unchanged[scores.argmax()]
    weights = (sensitivity[group] / jumps.errors[group]) ** 2
    total = weights.sum() + error**-2
    return around(float(weights @ readings[group] + removed / error**2) / total, Z * total**-0.5)
