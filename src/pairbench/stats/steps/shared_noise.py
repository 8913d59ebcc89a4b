"""The machine's part of the model: the noise that cases share, as one machine measured them all.

Matrices have a row for each case and a column for each commit, with NaN in the gaps.
"""

import math

import numpy as np

from pairbench.records.history import Floats
from pairbench.stats.steps.records import FAR, NEARBY, TINY

#: With fewer cases there is no majority to tell the machine from one case's change.
QUORUM = 3
#: How often two parts of the model are each fitted given the other. Suites of three cases need 3.
FITS = 3
#: Of the factors' fit, whose first scores take gaps for zeros. In pybamm's sparse results, three
#: rounds leave 1.5 times the final misfit and six leave 1.1 times. Twelve find no more steps.
_ROUNDS = 6
#: Enough for a handful of kinds of runner and their load, as in django's results.
_MOST_FACTORS = 6
#: Each of this many groups of cases is predicted from the rest, which are then nine in ten.
_FOLDS = 10
#: At least this share of a case's variance is its own, which keeps twin cases from taking over.
_LEAST_OWN = 1e-3


def shared_noise(residuals: Floats) -> Floats:
    """What the *other* cases' residuals predict for each case, through a few common factors.

    A case takes no part in its own prediction, so its own steps are never removed.
    """
    known = np.isfinite(residuals)
    filled = np.nan_to_num(residuals)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    spread = np.sqrt((filled**2).sum(axis=1, keepdims=True) / counts) + TINY
    scaled = filled / spread
    scores = _factor_scores(scaled)
    weights, unique = known.astype(float), np.ones_like(spread)
    predicted = np.zeros_like(scaled)
    for _ in range(_ROUNDS if scores.size else 0):
        precision = weights / unique
        # Each case has its own intercept, as the machine's mean differs between their commits.
        fitted = _solve(_sums(scaled, precision, np.c_[scores, np.ones(len(scores))]))
        loadings, scaled = fitted[:, :-1], scaled - fitted[:, -1:] * known
        of_all = _sums(scaled.T, precision.T, loadings)
        scores = _solve(of_all)
        for fold in (slice(i, None, _FOLDS) for i in range(min(_FOLDS, len(scaled)))):
            others = _solve(of_all - _sums(scaled[fold].T, precision[fold].T, loadings[fold]))
            predicted[fold] = _solve(_sums(scaled[fold], precision[fold], others)) @ others.T
        misfit = np.abs(scaled - predicted)
        # The mean absolute misfit, as the variance of normal noise.
        unique = math.pi / 2 * ((misfit * known).sum(axis=1, keepdims=True) / counts) ** 2
        unique += _LEAST_OWN
        weights = known / np.maximum(1, misfit**2 / (FAR**2 * unique))
    return np.asarray(predicted * spread)


def _factor_scores(scaled: Floats) -> Floats:
    """The principal components that stand out from what independent noise would give."""
    cases, commits = scaled.shape
    # Each factor costs every case a fitted loading, which takes some commits to pay for.
    most = min(_MOST_FACTORS, cases - 1, max(commits // NEARBY, 1), commits - 1)
    if most < 1 or not scaled.any():
        return np.empty((commits, 0))
    # ARPACK's partial decomposition restarts at random on a matrix of low rank, and may then fail.
    _, strengths, components = np.linalg.svd(scaled, full_matrices=False)
    left, kept = float((scaled**2).sum()), 0
    for strength in strengths[:most]:
        # The largest singular value of pure noise (Marchenko and Pastur).
        rest = cases - kept
        edge = math.sqrt(max(left, TINY) / (rest * commits)) * (
            math.sqrt(rest) + math.sqrt(commits)
        )
        if strength <= edge:
            break
        left, kept = left - strength**2, kept + 1
    return np.asarray(components[:kept].T * math.sqrt(commits))


def _sums(targets: Floats, weights: Floats, design: Floats) -> Floats:
    """The normal equations of each row's regression on `design`, with the right side last."""
    width = design.shape[1]
    squares = weights @ (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    return np.dstack([squares.reshape(-1, width, width), (weights * targets) @ design])


def _solve(sums: Floats) -> Floats:
    """Each row's coefficients, which are expected to be of about unit size."""
    solved = np.linalg.solve(sums[:, :, :-1] + np.eye(sums.shape[1]), sums[:, :, -1:])
    return np.asarray(solved[:, :, 0], dtype=float)
