"""Proposing cuts: the best piecewise-constant fit under a loss that outliers cannot dominate.

The loss is squared error with a cap (Fearnhead and Rigaill, "Changepoint detection in the presence
of outliers", 2019). Levels come from a grid, which makes the fit one pass over many series at once.
"""

from collections.abc import Sequence

import numpy as np

from pairbench.records.history import Floats
from pairbench.stats.steps.records import FAR
from pairbench.stats.steps.scatter import noise_scale

#: Levels on the grid, and series fitted together. Their costs then stay in the processor's cache.
_LEVELS, _BATCH = 64, 256


def propose_cuts(series: Sequence[Floats]) -> list[list[int]]:
    """For each series, the positions at which a new level may start. Too many, by design."""
    by_length = sorted(range(len(series)), key=lambda i: len(series[i]))
    cuts: list[list[int]] = [[] for _ in series]
    for start in range(0, len(series), _BATCH):
        batch = by_length[start : start + _BATCH]
        for i, found in zip(batch, _fit([series[i] for i in batch]), strict=True):
            cuts[i] = found
    return cuts


def _fit(series: Sequence[Floats]) -> list[list[int]]:
    lengths = np.array([len(values) for values in series])
    scaled = np.zeros((lengths.max(), len(series), 1))
    levels = np.full((len(series), _LEVELS), np.inf)
    for i, values in enumerate(series):
        scaled[: len(values), i, 0], grid = _on_grid(values)
        levels[i, : len(grid)] = grid
    # Below the usual 2 log n, as every cut is tested afterwards.
    penalty = 1.5 * np.log(lengths)[:, None] + 2
    rows = np.arange(len(series))
    cost = np.zeros(levels.shape)
    began = np.zeros(levels.shape, dtype=np.intp)
    last_cut = np.zeros((len(scaled), len(series)), dtype=np.intp)
    for position, column in enumerate(scaled):
        cost += np.minimum((column - levels) ** 2, FAR**2)
        best = cost.argmin(axis=1)
        last_cut[position] = began[rows, best]
        fresh = cost[rows, best][:, None] + penalty
        np.putmask(began, cost > fresh, position + 1)
        np.minimum(cost, fresh, out=cost)
    found = []
    for i, end in enumerate(lengths):
        cuts = []
        while end := int(last_cut[end - 1, i]):
            cuts.append(end)
        found.append(cuts[::-1])
    return found


def _on_grid(values: Floats) -> tuple[Floats, Floats]:
    """The values in standard deviations, and the levels near which some of them lie."""
    scaled = (values - values[0]) / noise_scale(values)
    spacing = 0.5
    while len(cells := np.unique(np.round(scaled / spacing))) > _LEVELS:
        spacing *= 1.5
    # A grid coarser than the noise must not count its own coarseness as misfit.
    unit = max(1.0, spacing / 2)
    return scaled / unit, cells * spacing / unit
