"""The typical case of a suite, which is the first estimate of the machine."""

from collections.abc import Sequence

import numpy as np

from pairbench.records.history import Floats
from pairbench.stats.steps.leaps import find_leaps
from pairbench.stats.steps.records import FAR, TINY, Track
from pairbench.stats.steps.scatter import median, noise_scale, present
from pairbench.stats.steps.shared_noise import FITS, QUORUM
from pairbench.stats.steps.tracks import track_levels

#: How far a case's sensitivity is expected to lie from 1: a sleep's 0 is two such deviations.
_LEEWAY = 0.5


def typical_case(tracks: Sequence[Track]) -> Track:
    """At each commit, how far the median case lies from its own level.

    Levels end at each case's leaps. Otherwise the cases would lie far apart, and their median
    would jump whenever one of them joined, left or moved.
    """
    values = np.array([track.values for track in tracks])
    enough = np.isfinite(values).sum(axis=0) >= min(QUORUM, len(tracks))
    typical, breaks = _summed_moves(tracks)
    # Where no stored value leaps, a leap from this rough path is the path's own error.
    seen = {at for row in values for at in _leaps(row)}
    cuts = [[*t.breaks, *seen.intersection(_leaps(t.values - typical))] for t in tracks]
    # A case that joined late has its usual level from other commits; polishing lines them up.
    for _ in range(FITS):
        levels = [track_levels(row - typical, own) for row, own in zip(values, cuts, strict=True)]
        typical = np.where(enough, medians(values - levels), 0)
    return Track(np.where(enough, typical, np.nan), breaks)


def sensitivities(values: Floats, typical: Floats) -> Floats:
    """How strongly each case follows the typical one: about 1, until the data say otherwise.

    It is fitted to the moves between neighbouring commits, among which a step is only one outlier.
    """
    moves, usual = np.diff(values - typical), np.nan_to_num(np.diff(typical))
    # No one move of the suite may settle it, as that may be a change in most cases' code.
    say = 1 / (1 + (usual / (FAR * median(np.abs(usual)) + TINY)) ** 2)
    slopes = np.zeros(len(values))
    for _ in range(FITS):
        misfit = moves - slopes[:, None] * usual
        spread = medians(np.abs(misfit).T)[:, None]
        weights = np.nan_to_num(say / (2 * spread**2 + (misfit / FAR) ** 2 + TINY))
        slopes = (weights * np.nan_to_num(moves)) @ usual / (weights @ usual**2 + _LEEWAY**-2)
    return 1 + slopes


def medians(values: Floats) -> Floats:
    """Of each column's values, or NaN where it has none."""
    ordered, counts = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
    columns = np.arange(values.shape[1])
    return np.asarray((ordered[counts // 2, columns] + ordered[(counts - 1) // 2, columns]) / 2)


def _summed_moves(tracks: Sequence[Track]) -> tuple[Floats, list[int]]:
    """A first typical case, from each case's move since its last result. Its errors add up.

    It breaks where a change of method leaves no case to compare with its last result.
    """
    path = np.zeros(len(tracks[0].values))
    offsets = np.full(len(tracks), np.nan)
    columns = np.array([track.values for track in tracks]).T
    fresh = np.zeros(columns.shape, dtype=bool)
    for i, track in enumerate(tracks):
        fresh[list(track.breaks), i] = True
    breaks = []
    for at, column in enumerate(columns):
        offsets[fresh[at]] = np.nan
        known = present(column - offsets)
        if fresh[at].any() and not len(known):
            breaks.append(at)
        path[at] = median(known) if len(known) else path[at - 1]
        offsets = np.where(np.isfinite(column), column - path[at], offsets)
    return path, breaks


def _leaps(values: Floats) -> list[int]:
    at = np.flatnonzero(np.isfinite(values))
    leaps = find_leaps(values[at], noise_scale(values[at]), {})
    return [int(at[leap]) for leap in leaps.sharp]
