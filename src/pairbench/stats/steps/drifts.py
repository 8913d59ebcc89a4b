"""Telling a drift from a staircase: a ramp between two levels is fitted against the steps."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from pairbench.records.history import Floats, Indices
from pairbench.stats.steps.candidates import CAP, noise_scale
from pairbench.stats.steps.estimates import around
from pairbench.stats.steps.records import Step, Stretch, Z
from pairbench.stats.steps.segments import levels_of

#: In squared standard deviations: what a ramp must gain over one step, and what each further step
#: must gain over the ramp.
_RAMP_COST = 12.0
_STEP_COST = 10.0
#: The 95% point of chi-squared with 2 degrees of freedom, for the ramp's two ends together.
_PLAUSIBLE = 6.0
_SHORTEST = 4
_GRID = 40
_SHORT_SERIES = 40
_TREND_ALPHA = 0.0005
#: A jump between neighbours of this many standard errors is a step, even amid a drift.
_SHARP = 4.5
#: The noise's scale is itself uncertain where it comes from the values alone.
_SCALE_SLACK = 1.4


class Drift(NamedTuple):
    """A ramp, the cuts that it replaces, and what it adds to each value of the series."""

    step: Step
    cuts: Sequence[int]
    trend: Floats


def find_drifts(stretch: Stretch, cuts: Sequence[int], smallest: float) -> list[Drift]:
    """`smallest` is the least size worth reporting: jumps below it may always join a drift."""
    values, scale = stretch.values, noise_scale(stretch.values)
    errors = (
        np.full(len(values), _SCALE_SLACK * scale) if stretch.errors is None else stretch.errors
    )
    levels = levels_of(values, cuts)

    def direction(cut: int) -> float:
        jump = abs(values[cut] - values[cut - 1])
        sharp = jump > max(_SHARP * math.hypot(errors[cut], errors[cut - 1]), smallest)
        return 0.0 if sharp else float(np.sign(levels[cut] - levels[cut - 1]))

    if not cuts:
        ramp = _trends(values) and _fit_ramp(values, [0, len(values)])
        return [ramp] if ramp else []
    edges = [0, *cuts, len(values)]
    drifts: list[Drift] = []
    for sign, group in groupby(range(1, len(edges) - 1), key=lambda i: direction(edges[i])):
        run = list(group)
        if sign:
            drifts += _drifts_in(values, edges[run[0] - 1 : run[-1] + 2])
    return drifts


def _trends(values: Floats) -> bool:
    """A short series can rise too steadily for chance, and yet have no single cut that stands."""
    count = len(values)
    if not _SHORTEST + 2 <= count <= _SHORT_SERIES:
        return False
    falls = int(np.triu(values[:, None] >= values, 1).sum())
    rises = int(np.triu(values[:, None] <= values, 1).sum())
    # Kendall's test: how many of all orders have so few pairs the wrong way round.
    orders = np.ones(1)
    for size in range(2, count + 1):
        orders = np.convolve(orders, np.ones(size) / size)[: min(falls, rises) + 1]
    return bool(2 * orders.sum() < _TREND_ALPHA)


def _drifts_in(values: Floats, edges: list[int]) -> Iterator[Drift]:
    """One ramp over all these segments or, failing that, on each side of the longest plateau."""
    if len(edges) < 3:
        return
    if drift := _fit_ramp(values, edges):
        yield drift
    elif len(edges) > 3:
        plateau = 1 + int(np.diff(edges)[1:-1].argmax())
        yield from _drifts_in(values, edges[: plateau + 2])
        yield from _drifts_in(values, edges[plateau:])


def _fit_ramp(values: Floats, edges: list[int]) -> Drift | None:
    start, end = edges[0], edges[-1]
    span = values[start:end]
    if len(span) < _SHORTEST + 2:
        return None
    stairs = levels_of(span, [edge - start for edge in edges[1:-1]])
    scale = noise_scale(span)
    limit = 3 * max(scale, 1.5 * float(np.median(np.abs(span - stairs))))
    tamed = stairs + np.clip(span - stairs, -limit, limit)
    feet, tops, misfit = _search(tamed)
    best = misfit.argmin()
    shape = np.clip((np.arange(len(values)) - start - feet[best]) / (tops[best] - feet[best]), 0, 1)
    own = shape[start:end]
    size = float((own - own.mean()) @ tamed / (own.var() * len(span)))
    before = float(tamed.mean() - size * own.mean())
    variance = max(float(misfit[best]) / max(len(span) - 4, 1), 1e-6 * scale**2)

    def loss(fit: Floats) -> float:
        return float(np.minimum((span - fit) ** 2 / variance, 2 * CAP).sum())

    means = np.repeat(
        [tamed[a - start : b - start].mean() for a, b in pairwise(edges)], np.diff(edges)
    )
    cost = _RAMP_COST - _STEP_COST * (len(edges) - 3) if len(edges) > 2 else 0.0
    if tops[best] - feet[best] < _SHORTEST or loss(before + size * own) + cost >= loss(means):
        return None
    plausible = misfit <= misfit[best] + _PLAUSIBLE * variance
    # Where an end has no plateau, not knowing where the ramp stops adds to the error.
    ends = sum(1 / max(count, 1) for count in (feet[best] + 1, len(span) - tops[best]))
    error = math.sqrt(variance * max(1 / (own.var() * len(span)), ends))
    step = Step(
        position=start + int(feet[best]) + 1,
        last_old=start + int(feet[plausible].min()),
        first_new=start + int(tops[plausible].max()),
        before=before,
        size=around(size, Z * error),
        shape="drift",
    )
    return Drift(step, edges[1:-1], size * shape)


def _search(values: Floats) -> tuple[Indices, Indices, Floats]:
    """The ramps tried, by foot and top, and their squared errors: coarsely, then near the best."""
    last = len(values) - 1
    grid = np.unique(np.linspace(0, last, _GRID).astype(np.intp))
    feet, tops, misfit = _misfits(values, grid, grid)
    best = misfit.argmin()
    near = np.unique(np.linspace(-2, 2, _GRID) * math.ceil(last / _GRID) // 1).astype(np.intp)
    finer = [np.union1d(grid, np.clip(ends[best] + near, 0, last)) for ends in (feet, tops)]
    return _misfits(values, *finer)


def _misfits(values: Floats, feet: Indices, tops: Indices) -> tuple[Indices, Indices, Floats]:
    count = len(values)
    i, j = np.nonzero(feet[:, None] < tops)
    foot, top = feet[i], tops[j]
    width = (top - foot).astype(float)
    centred = values - values.mean()
    sums, moments = centred.cumsum(), (centred * np.arange(count)).cumsum()
    # Sums of the ramp's shape, its square and its product with the values, all in closed form.
    plateau = count - 1 - top
    total = (width + 1) / 2 + plateau
    squares = (width + 1) * (2 * width + 1) / (6 * width) + plateau
    product = (moments[top] - moments[foot] - foot * (sums[top] - sums[foot])) / width - sums[top]
    return foot, top, centred @ centred - product**2 / (squares - total**2 / count)
