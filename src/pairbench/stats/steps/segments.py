"""Splitting series into segments: propose cuts, then keep those that the evidence supports."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise

import numpy as np

from pairbench.records.history import Floats
from pairbench.stats.steps.candidates import CAP, noise_scale, propose_cuts
from pairbench.stats.steps.evidence import margin
from pairbench.stats.steps.records import Stretch

#: With trusted errors, a series this short has every position tested.
_TRY_EVERY_CUT_UP_TO = 30
#: A split whose rank statistic is below this many standard deviations is not worth testing.
_PROMISING = 3.0
_REFINEMENTS = 4
#: This many values in a row, each this many deviations to one side of their level, are an episode.
_EPISODE, _FAR = 4, 4.0


def find_cuts(stretches: Sequence[Stretch]) -> list[list[int]]:
    """For each stretch, the positions at which a new level starts."""
    proposed = propose_cuts([stretch.values for stretch in stretches])
    return [_settle(stretch, cuts) for stretch, cuts in zip(stretches, proposed, strict=True)]


def levels_of(values: Floats, cuts: Sequence[int]) -> Floats:
    """Each value's segment median."""
    edges = [0, *cuts, len(values)]
    return np.repeat([median(values[a:b]) for a, b in pairwise(edges)], np.diff(edges))


def median(values: Floats) -> float:
    """Several times faster than NumPy's on short arrays, which is most of the work here."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _settle(stretch: Stretch, proposed: list[int]) -> list[int]:
    values, scale = stretch.values, noise_scale(stretch.values)
    # Most cuts keep their neighbours from one refinement to the next.
    weigh = cache(partial(margin, stretch, scale))
    cuts = _prune(weigh, len(values), sorted({*proposed, *_stated_jumps(stretch)}))
    for _ in range(_REFINEMENTS):
        if stretch.errors is None:
            cuts = _moved(values, scale, cuts)
        edges = [0, *cuts, len(values)]
        splits = [a + split for a, b in pairwise(edges) if (split := _rank_split(values[a:b]))]
        splits += _episodes(values - levels_of(values, cuts), scale)
        cuts, earlier = _prune(weigh, len(values), sorted({*cuts, *splits})), cuts
        if cuts == earlier:
            break
    return cuts


def _episodes(residuals: Floats, scale: float) -> list[int]:
    """The ends of runs far from their level. In a noisy one, no two values propose one level."""
    side = np.sign(residuals) * (np.abs(residuals) > _FAR * scale)
    edges = [0, *(np.flatnonzero(np.diff(side)) + 1).tolist(), len(side)]
    runs = (run for run in pairwise(edges) if side[run[0]] and run[1] - run[0] >= _EPISODE)
    return [edge for run in runs for edge in run if 0 < edge < len(side)]


def _stated_jumps(stretch: Stretch) -> list[int]:
    values, errors = stretch
    if errors is None:
        return []
    if len(values) <= _TRY_EVERY_CUT_UP_TO:
        return list(range(1, len(values)))
    jumps = np.abs(np.diff(values)) > _PROMISING * np.hypot(errors[1:], errors[:-1])
    return [int(i) + 1 for i in np.flatnonzero(jumps)]


def _prune(weigh: Callable[[int, int, int], float], count: int, cuts: list[int]) -> list[int]:
    """Drop the weakest cut, which joins its two segments, until all that are left stand."""
    edges = [0, *cuts, count]
    margins = [weigh(*edges[i : i + 3]) for i in range(len(cuts))]
    while margins and (weakest := min(margins)) <= 0:
        gone = margins.index(weakest)
        del margins[gone], edges[gone + 1]
        for i in range(max(gone - 1, 0), min(gone + 1, len(margins))):
            margins[i] = weigh(*edges[i : i + 3])
    return edges[1:-1]


def _moved(values: Floats, scale: float, cuts: list[int]) -> list[int]:
    """Each cut where it best parts its two levels, now that its neighbours have changed."""
    edges = [0, *cuts, len(values)]
    for i in range(1, len(edges) - 1):
        start, cut, end = edges[i - 1 : i + 2]
        old, new = median(values[start:cut]), median(values[cut:end])
        span = np.clip(values[start:end], min(old, new) - scale, max(old, new) + scale)
        limit = max(CAP * scale**2, (new - old) ** 2)
        gain = np.cumsum(
            np.minimum((span - new) ** 2, limit) - np.minimum((span - old) ** 2, limit)
        )
        edges[i] = start + 1 + int(gain[:-1].argmax())
    return edges[1:-1]


def _rank_split(values: Floats) -> int | None:
    """The best split by ranks, which sees a small step through noise that has several modes."""
    count = len(values)
    ordered = np.sort(values)
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
    left = np.arange(1, count)
    z = np.abs(np.cumsum(ranks - count / 2)[:-1]) / np.sqrt(
        left * (count - left) * (count + 1) / 12
    )
    return int(z.argmax()) + 1 if count > 1 and z.max() > _PROMISING else None
