"""How large a step is and where it lies, each with its uncertainty."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from pairbench.records.history import Floats
from pairbench.stats.steps.evidence import stated_level
from pairbench.stats.steps.records import CONFIDENCE, Size, Stretch, Z
from pairbench.stats.steps.segments import median

#: Values used on each side of a step. Those further off add little, and have wandered more.
REACH = 150
#: With fewer values on a side, ranks give no usable interval.
_FEWEST_FOR_RANKS = 5
#: Residuals kept to describe the noise, and the kernel widths tried, in units of their spread.
_RESIDUALS = 120
_WIDTHS = (0.02, 0.06, 0.2, 0.45, 0.9)
#: The share of values that may lie anywhere at all.
_STRAYS = 0.01
#: One level may be noisier than the rest. So this share lies about this part of a jump from it.
_LOOSE, _LOOSE_WIDTH = 0.05, 0.1


class Place(NamedTuple):
    """The likeliest first position at the new level, and the earliest and latest it could be."""

    likeliest: int
    earliest: int
    latest: int


class Noise:
    """The density of a series' noise, whatever its shape: a kernel estimate from its residuals."""

    def __init__(self, residuals: Floats, scale: float) -> None:
        self.count = len(residuals)
        self.deviation = float(residuals.std()) * math.sqrt(self.count / max(self.count - 2, 1))
        self._kept = np.linspace(0, self.count - 1, min(self.count, _RESIDUALS)).astype(np.intp)
        self._residuals = residuals[self._kept]
        spread = max(float(np.abs(residuals).mean()), scale)
        squares = (self._residuals[:, None] - self._residuals) ** 2
        np.fill_diagonal(squares, np.inf)
        self._range = float(np.ptp(residuals)) + 6 * spread
        # Few residuals can look spiky by chance, and ties always do.
        widths = [width * spread for width in _WIDTHS if width * self.count >= 2 or width > 0.5]
        self._width = max(widths, key=lambda w: self._log_density(squares, w, self._range).sum())

    def log_density(self, residuals: Floats, first: int, jump: float) -> Floats:
        """For the values from position `first` on. None of them vouches for itself."""
        squares = (residuals[:, None] - self._residuals) ** 2
        own = np.flatnonzero((self._kept >= first) & (self._kept < first + len(residuals)))
        squares[self._kept[own] - first, own] = np.inf
        usual = self._log_density(squares, self._width, self._range + abs(jump))
        width = max(_LOOSE_WIDTH * abs(jump), self.deviation, self._width)
        loose = math.log(_LOOSE / (width * math.sqrt(math.tau))) - (residuals / width) ** 2 / 2
        return np.asarray(np.logaddexp(usual, loose))

    @staticmethod
    def _log_density(squares: Floats, width: float, reach: float) -> Floats:
        # The kernel is Student's t with 3 degrees of freedom.
        kernel = 1 / (1 + squares / (3 * width**2))
        density = (kernel * kernel).mean(axis=1) * 2 / (math.pi * math.sqrt(3) * width)
        return np.asarray(np.log(density + _STRAYS / reach))


def locate(values: Floats, noise: Noise, start: int, cut: int, end: int) -> Place:
    """The posterior of a step's position, given its two levels and the noise."""
    old, new = median(values[start:cut]), median(values[cut:end])
    jump = float(np.median(_differences(values[start:cut], values[cut:end])))
    # The shift is known better than the two medians are, above all in noise with several modes.
    old, new = (old, old + jump) if cut - start > end - cut else (new - jump, new)
    reach = int(min(REACH, 10 + 60 * (noise.deviation / (abs(jump) or noise.deviation or 1)) ** 2))
    start, end = max(start, cut - reach), min(end, cut + reach)
    span = values[start:end]
    favours_old = noise.log_density(span - old, start, jump) - noise.log_density(
        span - new, start, jump
    )
    return _summarize(np.cumsum(favours_old)[:-1], start + 1)


def locate_stated(values: Floats, errors: Floats, start: int, cut: int, end: int) -> Place:
    """The same, where each value's standard error is known."""
    old, _ = stated_level(values[start:cut], errors[start:cut])
    new, _ = stated_level(values[cut:end], errors[cut:end])
    as_old, as_new = (((values[start:end] - at) / errors[start:end]) ** 2 for at in (old, new))
    misfit = (as_old[: cut - start].sum() + as_new[cut - start :].sum()) / max(end - start - 2, 1)
    return _summarize(np.cumsum(as_new - as_old)[:-1] / (2 * max(misfit, 1)), start + 1)


def _summarize(log_likelihood: Floats, first: int) -> Place:
    posterior = np.exp(log_likelihood - log_likelihood.max())
    posterior /= posterior.sum()
    tail = (1 - CONFIDENCE) / 2
    earliest, middle, latest = np.searchsorted(posterior.cumsum(), [tail, 0.5, 1 - tail])
    # Where no position stands out, the middle of the candidates is nearer the truth than the peak.
    likeliest = posterior.argmax() if posterior.max() > 0.3 else middle
    return Place(
        first + int(likeliest),
        first + int(min(earliest, likeliest)),
        first + int(max(latest, likeliest)),
    )


def measure(stretch: Stretch, noise: Noise, start: int, cut: int, end: int) -> tuple[float, Size]:
    """The old level, and the size of the step from it."""
    start, end = max(start, cut - REACH), min(end, cut + REACH)
    left, right = stretch.values[start:cut], stretch.values[cut:end]
    few = min(len(left), len(right)) < _FEWEST_FOR_RANKS
    if stretch.errors is not None and few:
        old, old_error = stated_level(left, stretch.errors[start:cut])
        new, new_error = stated_level(right, stretch.errors[cut:end])
        return old, around(new - old, Z * math.hypot(old_error, new_error))
    differences = np.sort(_differences(left, right))
    shift = median(differences)
    if few:
        quantile = float(stdtrit(max(noise.count - 2, 1), (1 + CONFIDENCE) / 2))
        error = noise.deviation * math.sqrt(1 / len(left) + 1 / len(right))
        return median(left), around(shift, quantile * error)
    # Hodges and Lehmann's estimate, and the interval that inverts the rank test.
    pairs = len(differences)
    rank = max(0, int(pairs / 2 - Z * math.sqrt(pairs * (end - start + 1) / 12)) - 1)
    return median(left), Size(shift, float(differences[rank]), float(differences[-1 - rank]))


def around(estimate: float, half_width: float) -> Size:
    return Size(estimate, estimate - half_width, estimate + half_width)


def _differences(left: Floats, right: Floats) -> Floats:
    return (right[:REACH, None] - left[-REACH:]).ravel()
