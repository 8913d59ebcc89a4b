"""Where the way that a case is measured changed, and how far its value moved there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pairbench.records.history import Floats, Series
from pairbench.stats.steps.scatter import median, present

#: Results that give the level on each side.
_BESIDE = 3


class NewMethod(NamedTuple):
    series: Series
    position: int
    cause: Literal["version", "number", "params"]
    old: str
    new: str
    before: float | None
    after: float | None


def new_methods(timeline: Sequence[Series]) -> Iterator[NewMethod]:
    by_name = defaultdict(list)
    for series in timeline:
        edges = [0, *(mark.position for mark in series.marks), len(series.values)]
        for mark, start, end in zip(series.marks, edges, edges[2:], strict=False):
            at = mark.position
            levels = _last(series.values[start:at]), _first(series.values[at:end])
            yield NewMethod(series, at, mark.cause, mark.old, mark.new, *levels)
        if np.isfinite(series.values).any():
            by_name[series.name].append(series)
    for cases in by_name.values():
        yield from _new_parameters(cases)


def _new_parameters(cases: Sequence[Series]) -> Iterator[NewMethod]:
    """A case that begins just where another of its benchmark ends has taken that one's place."""
    known = np.array([np.isfinite(series.values) for series in cases])
    first, last = known.argmax(axis=1), known.shape[1] - 1 - known[:, ::-1].argmax(axis=1)
    for series, start in zip(cases, first.tolist(), strict=True):
        previous = np.flatnonzero(known[:, :start].any(axis=0))[-1:]
        # A case that has begun to fail has not ended.
        ended = [c for c, end in zip(cases, last, strict=True) if end in previous]
        if ended := [each for each in ended if not each.failed[start:].any()]:
            labels = set(series.params.values())
            old = max(ended, key=lambda each: len(labels.intersection(each.params.values())))
            levels = _last(old.values), _first(series.values)
            yield NewMethod(series, start, "params", _labels(old), _labels(series), *levels)


def _labels(series: Series) -> str:
    return ", ".join(series.params.values())


def _first(values: Floats) -> float | None:
    known = present(values)[:_BESIDE]
    return median(known) if len(known) else None


def _last(values: Floats) -> float | None:
    return _first(values[::-1])
