"""Where a series' level changes: at its leaps, and between them where the ranks differ."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from pairbench.records.history import Floats
from pairbench.stats.steps.candidates import propose_cuts
from pairbench.stats.steps.leaps import find_leaps, newest_leaps
from pairbench.stats.steps.ranks import best_split, differ_log_p
from pairbench.stats.steps.records import ALPHA, FAR, LASTING, Cuts, Strays
from pairbench.stats.steps.scatter import correlation, median, noise_scale, one_way_jumps


def find_cuts(series: Sequence[Floats], strays: Sequence[Strays]) -> list[Cuts]:
    return [_standing(*each) for each in zip(series, strays, propose_cuts(series), strict=True)]


def levels_of(values: Floats, cuts: Sequence[int]) -> Floats:
    """Each value's segment median."""
    edges = [0, *cuts, len(values)]
    return np.repeat([median(values[a:b]) for a, b in pairwise(edges)], np.diff(edges))


def _standing(values: Floats, strays: Strays, proposed: list[int]) -> Cuts:
    # More such jumps than a few are a drift.
    scale = noise_scale(values, steps=min(one_way_jumps(values), LASTING))
    leaps = find_leaps(values, scale, strays)
    # A leap is no part of the noise. Left in, it would read as wander and hide smaller steps.
    wander = correlation(values - levels_of(values, leaps.every), scale)
    needed = math.log(ALPHA / len(values))

    @cache
    def margin(start: int, cut: int, end: int) -> float:
        """The log of how many times smaller a cut's p-value is than it needs to be."""
        if cut in leaps.sharp:
            return math.inf
        left, right = values[start:cut], values[cut:end]
        by_ranks = math.inf if cut in leaps.every else needed - differ_log_p(left, right)
        if not wander and cut not in leaps.every:
            return by_ranks
        # The error of a long run's mean, in noise of which each value keeps a part of the last.
        variance = scale**2 * (1 + wander) / (1 - wander) ** 2 * (1 / len(left) + 1 / len(right))
        jump = _tamed_mean(right, scale) - _tamed_mean(left, scale)
        return min(by_ranks, needed + jump**2 / (2 * variance))

    @cache
    def split(start: int, end: int) -> int:
        return start + (best_split(values[start:end]) or 0)

    edges, seen = sorted({0, *leaps.every, *proposed, len(values)}), []
    while (edges := _pruned(margin, edges)) not in seen:
        seen.append(edges)
        # The ranks propose too, as they see a small step through noise that has several modes.
        edges = sorted({*edges, *(split(*span) for span in pairwise(edges))})
    unsure = list(newest_leaps(values, edges[-2], scale))
    return Cuts(edges[1:-1] + unsure, leaps.sharp + unsure, unsure)


def _tamed_mean(values: Floats, scale: float) -> float:
    middle, limit = median(values), 2 * FAR * scale
    return float(np.clip(values, middle - limit, middle + limit).mean())


def _pruned(margin: Callable[[int, int, int], float], edges: list[int]) -> list[int]:
    """Drop the weakest cut, which joins its two segments, until all that are left stand."""
    margins = [margin(*edges[i : i + 3]) for i in range(len(edges) - 2)]
    while margins and (weakest := min(margins)) <= 0:
        gone = margins.index(weakest)
        del margins[gone], edges[gone + 1]
        for i in range(max(gone - 1, 0), min(gone + 1, len(margins))):
            margins[i] = margin(*edges[i : i + 3])
    return edges
