"""The steps that a reader cannot see in the stored values, for the runner's noise."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Floats
from pairbench.stats.steps.records import FAR, LASTING, NEARBY, Step, Track
from pairbench.stats.steps.scatter import median, noise_scale


def with_stored_sizes(stored: Track, noise: Floats, steps: Sequence[Step]) -> Iterator[Step]:
    """A step is hidden unless it lies far beyond both the shift and the scatter of that noise."""
    edges = sorted({0, len(noise), *stored.breaks, *(step.position for step in steps)})
    known = np.flatnonzero(np.isfinite(stored.values))
    for step in steps:
        here = edges.index(step.position)
        old = known[(known >= edges[here - 1]) & (known < step.position)][-2 * NEARBY :]
        new = known[known >= step.end][: 2 * NEARBY]
        new = new[new <= max(edges[here + 1] - 1, new[0])] if len(new) else known[-1:]
        shift = median(noise[new]) - median(noise[old])
        scatter = noise_scale(noise[np.concatenate([old, new])])
        hidden = FAR * max(abs(shift), scatter) > abs(step.size.estimate)
        seen = median(stored.values[new]) - median(stored.values[old])
        yield from _if_borne_out(stored, replace(step, stored=seen)) if hidden else [step]


def _if_borne_out(stored: Track, step: Step) -> Iterator[Step]:
    """One or two results may be from a runner unlike all others, whose noise is guessed wrongly.

    So a step that has no more on one side stands only if most of it is in the stored values.
    """
    ends = sorted({0, *stored.breaks, len(stored.values)})
    here, known = bisect_right(ends, step.position), np.isfinite(stored.values)
    old, new = known[ends[here - 1] : step.position].sum(), known[step.position : ends[here]].sum()
    size = step.size.estimate
    if min(old, new) >= LASTING or step.shape == "drift" or (step.stored or 0) * size > size**2 / 2:
        yield step
    elif new < LASTING and not known[ends[here] :].any():
        yield replace(step, confirmed=False)
