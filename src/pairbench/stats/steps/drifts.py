"""Telling a drift from a staircase: a ramp between two levels is fitted against the steps."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from pairbench.records.history import Floats, Indices
from pairbench.stats.steps.cuts import levels_of
from pairbench.stats.steps.ranks import trends
from pairbench.stats.steps.records import CONFIDENCE, FAR, LASTING, TINY, Cuts, Step, Z, around
from pairbench.stats.steps.scatter import noise_scale, widening

#: The feet and tops of a ramp that are tried at once. Two such searches reach every commit of 400.
_GRID = 40


class Drift(NamedTuple):
    """A ramp, the cuts that it replaces, and what it adds to each value of the series."""

    step: Step
    cuts: Sequence[int]
    trend: Floats


def find_drifts(values: Floats, cuts: Cuts) -> Iterator[Drift]:
    """A ramp may replace neighbouring cuts of one direction, and never spans a sharp one."""
    levels = levels_of(values, cuts.every)
    for start, end in pairwise([0, *cuts.sharp, len(values)]):
        edges = [start, *(cut for cut in cuts.every if start < cut < end), end]
        if len(edges) == 2 and trends(values[start:end]) and (ramp := _fit_ramp(values, edges)):
            yield ramp
        rises = {i: levels[cut] > levels[cut - 1] for i, cut in enumerate(edges[1:-1], start=1)}
        for _, group in groupby(rises, rises.get):
            run = list(group)
            yield from _drifts_in(values, edges[run[0] - 1 : run[-1] + 2])


def _drifts_in(values: Floats, edges: list[int]) -> Iterator[Drift]:
    """One ramp over all these segments or, failing that, on each side of the longest plateau."""
    if drift := _fit_ramp(values, edges):
        yield drift
    elif len(edges) > 3:
        plateau = 1 + int(np.diff(edges)[1:-1].argmax())
        yield from _drifts_in(values, edges[: plateau + 2])
        yield from _drifts_in(values, edges[plateau:])


def _fit_ramp(values: Floats, edges: list[int]) -> Drift | None:
    start, end = edges[0], edges[-1]
    span, cuts = values[start:end], [edge - start for edge in edges[1:-1]]
    if len(span) < 2 * LASTING:
        return None
    stairs = levels_of(span, cuts)
    limit = FAR * max(noise_scale(span), float(np.abs(span - stairs).mean()))
    tamed = stairs + np.clip(span - stairs, -limit, limit)
    feet, tops, misfit = _search(tamed)
    best = misfit.argmin()
    shape = np.clip((np.arange(len(values)) - start - feet[best]) / (tops[best] - feet[best]), 0, 1)
    own = shape[start:end]
    size = float((own - own.mean()) @ tamed / (own.var() * len(span)))
    variance = max(float(misfit[best]) / (len(span) - 4), TINY * limit**2)
    variance *= widening(span - size * own) ** 2
    of_stairs = sum(part.var() * len(part) for part in np.split(tamed, cuts))
    # A step costs what one outlier does, and a ramp as much as two steps.
    cost = FAR**2 * (2 - len(cuts)) * variance
    if tops[best] - feet[best] <= LASTING or misfit[best] + cost >= of_stairs:
        return None
    # The quantile of chi-squared with 2 degrees of freedom, for the ramp's two ends together.
    plausible = misfit <= misfit[best] - 2 * math.log(1 - CONFIDENCE) * variance
    # Where an end has no plateau, not knowing where the ramp stops adds to the error.
    ends = 1 / (feet[best] + 1) + 1 / (len(span) - tops[best])
    error = math.sqrt(variance * max(1 / (own.var() * len(span)), ends))
    step = Step(
        position=start + int(feet[best]) + 1,
        last_old=start + int(feet[plausible].min()),
        first_new=start + int(tops[plausible].max()),
        before=float(tamed.mean() - size * own.mean()),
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
