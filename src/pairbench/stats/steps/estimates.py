"""How large a step is and where it lies, each with its uncertainty."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from pairbench.records.history import Floats
from pairbench.stats.steps.records import CONFIDENCE, FAR, LASTING, NEARBY, Size, Z, around
from pairbench.stats.steps.scatter import median

#: Values used on each side of a step. They give its size to a ninth of the noise, and the work
#: grows with their square.
REACH = 150
#: The width of the kernel that smooths the residuals, in their mean size. It is Silverman's
#: rule for 150 of them, rounded down as their tails are heavy.
_KERNEL = 0.3


class Place(NamedTuple):
    """The likeliest first position at the new level, and the earliest and latest it could be."""

    likeliest: int
    earliest: int
    latest: int


def locate(
    values: Floats, residuals: Floats, scale: float, start: int, cut: int, end: int
) -> Place:
    """A step's position, given its two levels and noise of the shape of these `residuals`."""
    old, new = median(values[start:cut]), median(values[cut:end])
    jump = median(_differences(values[start:cut], values[cut:end]))
    # The shift is known better than the two medians are, above all in noise with several modes.
    old, new = (old, old + jump) if cut - start > end - cut else (new - jump, new)
    sample = np.arange(max(start, cut - REACH // 2), min(end, cut + REACH // 2))
    spread = max(float(np.abs(residuals[sample]).mean()), scale)
    # A step is blurred over some (noise / size) squared results.
    reach = min(REACH, round(NEARBY * (1 + (FAR * spread / max(abs(jump), scale)) ** 2)))
    span = np.arange(max(start, cut - reach), min(end, cut + reach))
    # Noise with several modes is wide, and a kernel as wide would smooth a small step away.
    width = _KERNEL * min(spread, abs(jump) or spread)

    def log_density(level: float) -> Floats:
        apart = ((values[span] - level)[:, None] - residuals[sample]) / width
        # The kernel is Student's t with 3 degrees of freedom. No value vouches for itself.
        kernel = (span[:, None] != sample) / (3 + apart**2) ** 2
        return np.asarray(np.log(kernel.sum(axis=1)))

    return likeliest(np.cumsum(log_density(old) - log_density(new))[:-1], int(span[0]) + 1)


def likeliest(log_likelihood: Floats, first: int) -> Place:
    """From the likelihood of each position, beginning with `first`."""
    posterior = np.exp(log_likelihood - log_likelihood.max())
    tail = (1 - CONFIDENCE) / 2
    shares = posterior.cumsum() / posterior.sum()
    earliest, middle, latest = (first + np.searchsorted(shares, [tail, 0.5, 1 - tail])).tolist()
    return Place(middle, earliest, latest)


def measure(left: Floats, right: Floats, residuals: Floats) -> Size:
    """The median difference between two levels (Hodges and Lehmann)."""
    left, right = left[-REACH:], right[:REACH]
    differences = np.sort(_differences(left, right))
    pairs = len(differences)
    shift = float(differences[pairs // 2] + differences[(pairs - 1) // 2]) / 2
    if min(len(left), len(right)) <= LASTING:
        # So few have no interval by ranks.
        freedom = max(len(residuals) - 2, 1)
        variance = float(residuals @ residuals) / freedom * (1 / len(left) + 1 / len(right))
        return around(shift, float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * math.sqrt(variance))
    rank = max(0, int(pairs / 2 - Z * math.sqrt(pairs * (len(left) + len(right) + 1) / 12)) - 1)
    return Size(shift, float(differences[rank]), float(differences[-1 - rank]))


def _differences(left: Floats, right: Floats) -> Floats:
    return (right[:REACH, None] - left[-REACH:]).ravel()
