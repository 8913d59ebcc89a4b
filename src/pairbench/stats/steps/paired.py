"""The steps and drifts of values that were measured against an anchor, each with its error."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pairbench.records.history import Floats
from pairbench.stats.steps.drifts import find_drifts
from pairbench.stats.steps.estimates import likeliest
from pairbench.stats.steps.records import Cuts, Step, Z, around

#: In standard errors. One value in 16,000 then costs a direct comparison by chance.
_SUSPECT = 4.0
#: Values against one anchor share its error, so that more than a few stop helping. With this many,
#: a level is known twice as well as one value.
_INDEPENDENT = 4


def paired_steps(values: Floats, errors: Floats) -> list[Step]:
    """A level ends where two neighbours differ, and between those where two runs of values do.

    The bar does not rise with the history's length, so later results take no step away.
    """
    apart = np.abs(np.diff(values)) / np.hypot(errors[1:], errors[:-1])
    leaps = (np.flatnonzero(apart > _SUSPECT) + 1).tolist()
    pieces = pairwise([0, *leaps, len(values)])
    cuts = sorted([*leaps, *(cut for piece in pieces for cut in _splits(values, errors, *piece))])
    drifts = list(find_drifts(values, Cuts(cuts, leaps)))
    trend = sum((drift.trend for drift in drifts), np.zeros(len(values)))
    absorbed = {cut for drift in drifts for cut in drift.cuts}
    flat, edges = values - trend, [0, *(cut for cut in cuts if cut not in absorbed), len(values)]
    steps = [drift.step for drift in drifts]
    for start, cut, end in zip(edges, edges[1:], edges[2:], strict=False):
        old, old_error = _level(flat[start:cut], errors[start:cut])
        new, new_error = _level(flat[cut:end], errors[cut:end])
        as_old, as_new = (((flat[start:end] - at) / errors[start:end]) ** 2 for at in (old, new))
        place = likeliest(np.cumsum(as_new - as_old)[:-1] / 2, start + 1)
        step = Step(
            position=cut,
            last_old=min(place.earliest, cut) - 1,
            first_new=max(place.latest, cut),
            before=old + trend[cut - 1],
            size=around(new - old, Z * math.hypot(old_error, new_error)),
        )
        steps.append(step)
    return sorted(steps, key=lambda step: step.position)


def _splits(values: Floats, errors: Floats, start: int, end: int) -> Iterator[int]:
    """Binary segmentation, by weighted least squares."""
    pending = [(start, end)]
    while pending:
        start, end = pending.pop()
        if end - start < 2:
            continue
        weights = _weights(errors[start:end])
        centred = values[start:end] - np.average(values[start:end], weights=weights)
        left, right = weights.cumsum()[:-1], weights[::-1].cumsum()[::-1][1:]
        gain = (weights * centred).cumsum()[:-1] ** 2 * (1 / left + 1 / right)
        cut = start + 1 + int(gain.argmax())
        old, old_error = _level(values[start:cut], errors[start:cut])
        new, new_error = _level(values[cut:end], errors[cut:end])
        if abs(new - old) > _SUSPECT * math.hypot(old_error, new_error):
            yield cut
            pending += [(start, cut), (cut, end)]


def _level(values: Floats, errors: Floats) -> tuple[float, float]:
    """The weighted mean, and its standard error: the stated one, unless the scatter is wider."""
    weights, count = _weights(errors), len(values)
    mean = float(np.average(values, weights=weights))
    misfit = float(weights @ (values - mean) ** 2) / max(count - 1, 1)
    return mean, math.sqrt(max(1.0, misfit, count / _INDEPENDENT) / weights.sum())


def _weights(errors: Floats) -> Floats:
    """No value outweighs the usual one. The anchor's has no error, and would be the whole level."""
    return np.asarray(np.maximum(errors, np.median(errors)) ** -2.0)
