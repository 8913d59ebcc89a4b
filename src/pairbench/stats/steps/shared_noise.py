"""The noise that cases share, because one machine measured them all at each commit.

Matrices have a row for each case and a column for each commit, with NaN in the gaps.
"""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.sparse.linalg import svds

from pairbench.records.history import Floats
from pairbench.stats.steps.candidates import noise_scale
from pairbench.stats.steps.segments import median
from pairbench.stats.steps.tracks import Track, present, track_levels

#: With fewer cases there is no majority to tell the machine from one case's change.
QUORUM = 3
_MOST_FACTORS = 6
#: Each factor costs every case a fitted loading, which takes this many commits to pay for.
_COMMITS_PER_FACTOR = 10
#: Residuals beyond this many standard deviations are a case's own outliers, and count less.
_OUTLYING = 2.5
_ONE_CASE = 0.7
_FITS = 4
_TINY = 1e-9
#: A leap is this many standard deviations, in a running median of this many values.
_LEAP, _LEAP_WINDOW = 5.0, 5
#: No timing is steadier than this; the floor keeps the regressions well conditioned.
_STILL = 1e-5


class SharedNoise(NamedTuple):
    """The noise of each case, and the factors that it is made of, each in a row."""

    noise: Floats
    factors: Floats


def typical_case(tracks: Sequence[Track]) -> Floats:
    """At each commit, how far the median case lies from its own level.

    Levels end at each case's large steps. Otherwise the cases would lie far apart, and their median
    would jump whenever one of them joined, left or moved.
    """
    values = np.array([track.values for track in tracks])
    enough = np.isfinite(values).sum(axis=0) >= min(QUORUM, len(tracks))
    typical = _summed_moves(tracks)
    # Where no stored value leaps, a leap from this rough path is the path's own error.
    seen = {at for row in values for at in _leaps(row)}
    cuts = [[*t.breaks, *seen.intersection(_leaps(t.values - typical))] for t in tracks]
    # A case that joined late has its usual level from other commits; polishing lines them up.
    for _ in range(3):
        levels = [track_levels(row - typical, own) for row, own in zip(values, cuts, strict=True)]
        typical = np.where(enough, _medians(values - levels, axis=0), 0)
    return np.where(enough, typical, np.nan)


def _summed_moves(tracks: Sequence[Track]) -> Floats:
    """A first typical case, from each case's move since its last result. Its errors add up."""
    path = np.zeros(len(tracks[0].values))
    offsets = np.full(len(tracks), np.nan)
    columns = np.array([track.values for track in tracks]).T
    fresh = np.zeros(columns.shape, dtype=bool)
    for i, track in enumerate(tracks):
        fresh[list(track.breaks), i] = True
    for at, column in enumerate(columns):
        offsets[fresh[at]] = np.nan
        known = present(column - offsets)
        path[at] = median(known) if len(known) else path[at - 1]
        offsets = np.where(np.isfinite(column), column - path[at], offsets)
    return path


def _leaps(values: Floats) -> list[int]:
    """Where a series moves for good, and by far more than its noise."""
    at = np.flatnonzero(np.isfinite(values))
    if len(at) < _LEAP_WINDOW:
        return []
    # A running median drops outliers, and keeps a step's edge.
    smooth = median_filter(values[at], _LEAP_WINDOW, mode="mirror")
    leaps = np.abs(np.diff(smooth)) > _LEAP * noise_scale(values[at])
    return [int(position) for position in at[1:][leaps]]


def sensitivities(values: Floats, typical: Floats) -> Floats:
    """How strongly each case follows the typical one: about 1, until the data say otherwise."""
    return 1 + follow(np.diff(values - typical), np.diff(typical)[None], leeway=0.5)[:, 0]


def follow(moves: Floats, factor_moves: Floats, leeway: float) -> Floats:
    """Each case's loadings, from the moves between neighbouring commits, where a step is only one.

    `leeway` is how large a loading is expected to be at most.
    """
    known = np.isfinite(moves) & np.isfinite(factor_moves).all(axis=0)
    moves, design = np.nan_to_num(moves), leeway * np.nan_to_num(factor_moves).T
    loadings = np.zeros((len(moves), len(factor_moves)))
    for _ in range(_FITS):
        misfit = np.abs(moves - loadings @ design.T)
        spread = 1.5 * np.nan_to_num(_medians(np.where(known, misfit, np.nan), axis=1)) + _STILL
        weights = known / (spread[:, None] ** 2 + (misfit / _OUTLYING) ** 2)
        loadings = _regress(moves, weights, design)[0]
    return leeway * loadings


def shared_noise(residuals: Floats) -> SharedNoise:
    """What the *other* cases' residuals predict for each case, through a few common factors.

    A case takes no part in its own prediction, so its own steps are never removed.
    """
    known = np.isfinite(residuals)
    filled = np.nan_to_num(residuals)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    spread = np.sqrt((filled**2).sum(axis=1, keepdims=True) / counts) + _TINY
    scaled = filled / spread
    scores = _factor_scores(scaled)
    weights, unique = known.astype(float), np.ones_like(spread)
    predicted = np.zeros_like(scaled)
    for _ in range(_FITS if len(scores) else 0):
        loadings = _regress(scaled, weights / unique, scores.T)[0]
        fitted, inverses = _regress(scaled.T, (weights / unique).T, loadings)
        scores = fitted.T
        leverage = weights / unique * (_outer(loadings) @ inverses.reshape(len(fitted), -1).T)
        leverage = np.minimum(leverage, 0.999)
        predicted = (loadings @ scores - leverage * scaled) / (1 - leverage)
        misfit = (scaled - predicted) ** 2
        # The mean absolute misfit, as a variance. The floor keeps twin cases from taking over.
        unique = 1.6 * ((np.sqrt(misfit) * known).sum(axis=1, keepdims=True) / counts) ** 2 + 1e-3
        weights = known / np.maximum(1, misfit / (_OUTLYING**2 * unique))
    # Each case takes only as much of its prediction as really helps it.
    gain = (weights * predicted * scaled).sum(axis=1) / (
        (weights * predicted**2).sum(axis=1) + _TINY
    )
    return SharedNoise(np.clip(gain, 0, 1.5)[:, None] * predicted * spread, scores)


def _factor_scores(scaled: Floats) -> Floats:
    """The principal components that stand out from what independent noise would give."""
    cases, commits = scaled.shape
    most = min(_MOST_FACTORS, cases // QUORUM, max(commits // _COMMITS_PER_FACTOR, 1), commits - 1)
    if most < 1 or not scaled.any():
        return np.empty((0, commits))
    start = np.random.default_rng(0).normal(size=min(cases, commits))
    loadings, strengths, components = svds(scaled, k=most, v0=start, tol=1e-3)
    order = np.argsort(strengths)[::-1]
    left, kept = float((scaled**2).sum()), 0
    for strength in strengths[order]:
        # The largest singular value of pure noise (Marchenko and Pastur).
        edge = math.sqrt(max(left, 0) / (cases * commits)) * (math.sqrt(cases) + math.sqrt(commits))
        if strength <= max(edge, 1e-6):
            break
        left, kept = left - strength**2, kept + 1
    # A component that is mostly one case is that case's own noise.
    shared = [i for i in order[:kept] if np.max(loadings[:, i] ** 2) < _ONE_CASE]
    return np.asarray(components[shared] * math.sqrt(commits))


def _regress(targets: Floats, weights: Floats, design: Floats) -> tuple[Floats, Floats]:
    """Ridge regression of each row on `design`: coefficients, and the inverted normal matrices."""
    width = design.shape[1]
    normal = (weights @ _outer(design)).reshape(-1, width, width) + np.eye(width)
    inverses = np.linalg.inv(normal).astype(float)
    return np.einsum("nij,nj->ni", inverses, (weights * targets) @ design), inverses


def _outer(rows: Floats) -> Floats:
    return (rows[:, :, None] * rows[:, None, :]).reshape(len(rows), -1)


def _medians(values: Floats, axis: int) -> Floats:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a commit at which everything failed
        return np.asarray(np.nanmedian(values, axis=axis))
