"""Holding the steps that were found without the runner's noise against the stored values."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Floats
from pairbench.stats.steps.candidates import noise_scale
from pairbench.stats.steps.records import Step
from pairbench.stats.steps.segments import median
from pairbench.stats.steps.tracks import Track, present

#: Results on each side that a reader's eye takes in, and those right beside a step.
_IN_VIEW, _BESIDE = 20, 5
#: The stored values show a step if they move by its size to within this share, and if the noise
#: that was taken out is less than this share of it.
_AGREES = 1 / 3
#: Beside a step, stored values that stay within this share of its size refute it.
_FLAT = 0.5


def held_against_stored(stored: Track, noise: Floats, steps: Sequence[Step]) -> Iterator[Step]:
    """Less the steps that only the removal made. Those that it uncovered get their stored size."""
    edges = sorted({0, len(noise), *stored.breaks, *(step.position for step in steps)})
    for step in steps:
        here = edges.index(step.position)
        end = edges[here + 1] if step.shape == "step" else max(edges[here + 1], step.first_new + 1)
        first_new = step.position if step.shape == "step" else step.first_new
        spans = slice(edges[here - 1], step.position), slice(first_new, end)
        old, new = (present(stored.values[span]) for span in spans)
        if not len(old) or not len(new):
            yield step
            continue
        removed = [present((noise + 0 * stored.values)[span]) for span in spans]
        size = step.size.estimate
        if step.shape == "step" and _is_made(old, new, removed, size):
            continue
        seen = _shift(old, new, _IN_VIEW)
        scatter = noise_scale(np.concatenate([removed[0][-_IN_VIEW:], removed[1][:_IN_VIEW]]))
        hidden = max(abs(_shift(removed[0], removed[1], _IN_VIEW)), scatter) > _AGREES * abs(size)
        yield replace(step, stored=seen) if hidden else step


def _is_made(old: Floats, new: Floats, removed: Sequence[Floats], size: float) -> bool:
    """The stored values run on level, and what was taken out has the step the other way."""
    beside = np.concatenate([old[-_BESIDE:], new[:_BESIDE]])
    low, high = np.quantile(beside, [0.2, 0.8])
    level = max(high - low, abs(_shift(old, new, _BESIDE))) < _FLAT * abs(size)
    return bool(level and -_shift(removed[0], removed[1], _BESIDE) / size > _FLAT)


def _shift(old: Floats, new: Floats, reach: int) -> float:
    return median(new[:reach]) - median(old[-reach:])
