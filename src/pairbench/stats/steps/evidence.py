"""How surely two neighbouring segments differ.

Each result is a margin: the log of how many times smaller a p-value is than it needs to be. A cut
stands where its margin is positive.
"""

import math

import numpy as np
from scipy.special import log_ndtr, stdtr

from pairbench.records.history import Floats
from pairbench.stats.steps.records import Stretch

#: Divided by a series' length, the p-value that a cut must reach. Simulated noise of five shapes
#: then gives a cut in about 1 series of 300.
_ALPHA = 0.004
#: The same for the ranks, where the size of the step is overwhelming too.
_ALPHA_OF_LARGE_STEP = 0.04
#: A level that comes and goes within two results cannot be told from a busy machine.
_SHORTEST_INSIDE = 3
_SHORTEST_AT_AN_END = 2
#: Beyond this many values on the shorter side, the rank sum is close enough to normal.
_EXACT_UP_TO = 20
#: Values measured against one anchor may share its error, so more of them stop helping.
_INDEPENDENT_ERRORS = 4
_NEVER = -1000.0


def margin(stretch: Stretch, scale: float, start: int, cut: int, end: int) -> float:
    """The evidence that values[start:cut] and values[cut:end] lie at different levels."""
    count = len(stretch.values)
    left, right = stretch.values[start:cut], stretch.values[cut:end]
    long_enough = len(left) >= (_SHORTEST_INSIDE if start else _SHORTEST_AT_AN_END) and len(
        right
    ) >= (_SHORTEST_INSIDE if end < count else _SHORTEST_AT_AN_END)
    if long_enough:
        found = _from_scatter(left, right, scale, count)
    else:
        # Of a short segment's two cuts, the smaller jump goes first.
        found = _NEVER + math.log1p(abs(left.mean() - right.mean()) / scale)
    if stretch.errors is None:
        return found
    old = stated_level(left, stretch.errors[start:cut])
    new = stated_level(right, stretch.errors[cut:end])
    z = abs(new[0] - old[0]) / math.hypot(old[1], new[1])
    return max(found, math.log(_ALPHA / count) - _normal_log_p(z))


def stated_level(values: Floats, errors: Floats) -> tuple[float, float]:
    """The weighted mean, and its standard error: the stated one, unless the scatter is wider."""
    weights = errors**-2
    mean = float(np.average(values, weights=weights))
    count = len(values)
    misfit = float(weights @ (values - mean) ** 2) / max(count - 1, 1)
    return mean, math.sqrt(max(1.0, misfit, count / _INDEPENDENT_ERRORS) / weights.sum())


def _from_scatter(left: Floats, right: Floats, scale: float, count: int) -> float:
    """Ranks hold for noise of any shape. Few values cannot rank surely, so their size may help."""
    left, right = np.sort(left), np.sort(right)
    below = (left.searchsorted(right, "left") + left.searchsorted(right, "right")).sum() / 2
    inversions = math.ceil(min(below, len(left) * len(right) - below))
    by_rank = rank_log_p(inversions, len(left), len(right))
    needed = math.log(_ALPHA / count)
    if by_rank < needed or (inversions and by_rank > math.log(_ALPHA_OF_LARGE_STEP / count)):
        return needed - by_rank
    left, right = _winsorized(left), _winsorized(right)
    pooled = (left.var() * len(left) + right.var() * len(right)) / (len(left) + len(right) - 2)
    # As if each side had a few values only: many ordinary ones must not add up to "large".
    error = max(math.sqrt(pooled), scale) * math.sqrt(
        1 / min(len(left), 3) + 1 / min(len(right), 3)
    )
    by_size = 2 * stdtr(count - 2, -abs(right.mean() - left.mean()) / error)
    return needed - min(by_rank, math.log(max(by_size, 1e-300)))


def rank_log_p(inversions: int, left: int, right: int) -> float:
    """The log of the two-sided Mann-Whitney p-value.

    scipy's exact method is too slow to call for every cut of thousands of series.
    """
    few, many = sorted((left, right))
    z = (few * many / 2 - inversions - 0.5) / math.sqrt(few * many * (few + many + 1) / 12)
    if few > _EXACT_UP_TO or (z < 2 and inversions > few):
        return min(0.0, _normal_log_p(z))
    # The orders with each number of inversions are the coefficients of a Gaussian binomial.
    orders = np.zeros(inversions + 1)
    orders[0] = 1
    for i in range(1, few + 1):
        if many + i <= inversions:
            orders[many + i :] -= orders[: -(many + i)].copy()
        padded = np.concatenate([orders, np.zeros(-len(orders) % i)])
        orders = padded.reshape(-1, i).cumsum(axis=0).ravel()[: inversions + 1]
    return min(0.0, math.log(2 * orders.sum()) - math.log(math.comb(few + many, few)))


def _normal_log_p(z: float) -> float:
    return math.log(2) + float(log_ndtr(-z))


def _winsorized(ordered: Floats) -> Floats:
    tail = (len(ordered) + 4) // 10
    return np.clip(ordered, ordered[tail], ordered[-1 - tail])
