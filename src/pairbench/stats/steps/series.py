"""The steps and drifts of series that are each taken on their own."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Floats
from pairbench.stats.steps.candidates import noise_scale
from pairbench.stats.steps.drifts import find_drifts
from pairbench.stats.steps.estimates import Noise, Place, locate, locate_stated, measure
from pairbench.stats.steps.records import Size, Step, Stretch
from pairbench.stats.steps.segments import levels_of
from pairbench.stats.steps.wandering import despite_wandering, standing_drifts, widened

#: The newest value alone is suspect once it lies this many standard deviations out, half as far
#: again as any other value, after at least this many others.
_SUSPECT = 6.0
_FEWEST_BEFORE_SUSPECT = 4


def describe(stretch: Stretch, cuts: Sequence[int], smallest: float) -> list[Step]:
    """The changes behind a stretch's cuts, in order. `smallest` is the least size of interest."""
    drifts = find_drifts(stretch, cuts, smallest)
    trend = sum((drift.trend for drift in drifts), np.zeros(len(stretch.values)))
    absorbed = {cut for drift in drifts for cut in drift.cuts}
    flat = Stretch(stretch.values - trend, stretch.errors)
    cuts = [cut for cut in cuts if cut not in absorbed]
    widening = 1.0
    if stretch.errors is None and (cuts or drifts):
        cuts, widening = despite_wandering(flat.values, cuts)
    residuals = flat.values - levels_of(flat.values, cuts)
    steps = [*_steps(flat, cuts, residuals), *_newest_alone(flat, cuts, residuals)]
    steps = [replace(step, before=step.before + trend[step.position - 1]) for step in steps]
    steps = [widened(step, widening) for step in steps]
    steps += standing_drifts([drift.step for drift in drifts], widening, residuals)
    return sorted(steps, key=lambda step: step.position)


def _steps(stretch: Stretch, cuts: Sequence[int], residuals: Floats) -> list[Step]:
    if not cuts:
        return []
    noise = Noise(residuals, noise_scale(stretch.values))
    edges = [0, *cuts, len(stretch.values)]
    places = []
    for i in range(1, len(edges) - 1):
        if stretch.errors is None:
            places.append(locate(stretch.values, noise, *edges[i - 1 : i + 2]))
        else:
            places.append(locate_stated(stretch.values, stretch.errors, *edges[i - 1 : i + 2]))
        edges[i] = places[-1].likeliest
    return [
        _step(place, *measure(stretch, noise, *edges[i : i + 3])) for i, place in enumerate(places)
    ]


def _step(place: Place, before: float, size: Size) -> Step:
    return Step(
        position=place.likeliest,
        last_old=place.earliest - 1,
        first_new=place.latest,
        before=before,
        size=size,
    )


def _newest_alone(stretch: Stretch, cuts: Sequence[int], residuals: Floats) -> list[Step]:
    """A jump at the very last result, which no later one confirms yet."""
    last = len(residuals) - 1
    start = cuts[-1] if cuts else 0
    if stretch.errors is not None or last < _FEWEST_BEFORE_SUSPECT or start == last:
        return []
    others = residuals[:-1]
    if abs(residuals[-1]) <= max(_SUSPECT * others.std(), 1.5 * np.abs(others).max()):
        return []
    noise = Noise(others, noise_scale(stretch.values))
    step = _step(Place(last, last, last), *measure(stretch, noise, start, last, last + 1))
    # A value that has always repeated exactly, such as a count, has no outliers.
    return [replace(step, confirmed=not others.any())]
