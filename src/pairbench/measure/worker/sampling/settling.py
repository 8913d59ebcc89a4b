"""Samples of one side, one right after the other, until it runs as it will go on to."""

from __future__ import annotations

import functools
import gc
import sys
from array import array
from typing import TYPE_CHECKING, Any

from .clocks import Clock
from .timing import TimeSampler

if TYPE_CHECKING:
    from ..serve import Worker

# As in asv_runner: a sample that was quick by chance must not make the next one huge.
_MOST_GROWTH = 10
# Seconds that a cache is given to show that it is filling, which is asv's warm-up; and to get full.
_MOST_LOOKING, _MOST_FILLING = 0.1, 1.0
# Fewer calls than this cannot show that each of them keeps something.
_TELLING_CALLS = 3


class _Series:
    """Its samples grow from `number` calls to about `length` seconds."""

    def __init__(self, sampler: TimeSampler, number: int, length: float) -> None:
        self._sampler, self._number, self._length = sampler, number, length
        # An array, since objects of our own would count as kept by the calls.
        self._taken = array("d")
        self.calls = 0

    def run(self, seconds: float, calls: int = 1) -> float:
        """For at least so many seconds and calls. Returns the seconds for each call."""
        del self._taken[:]
        made, spent = 0, 0.0
        while made < calls or spent < seconds:
            began = Clock.wall()
            last = self._sampler.sample(self._number)
            took = max(Clock.wall() - began - last.lost * last.number, 1e-9)
            self._taken.extend(last[:-1])
            made, spent = made + last.number, spent + took
            self._number *= max(1, min(int(self._length / took), _MOST_GROWTH))
        self.calls += made
        return spent / made

    def keeps_objects(self, seconds: float) -> bool:
        """Run, and say whether the calls kept objects, as those that fill a cache do."""
        gc.collect(1)
        # So that a collection has only the calls' objects to walk. PyPy has no freeze.
        getattr(gc, "freeze", int)()
        # What a setup made before the freeze is never collected, so its successor would look kept.
        self.run(0)
        calls, before = self.calls, _objects()
        self.run(seconds, _TELLING_CALLS)
        kept = _objects() - before
        getattr(gc, "unfreeze", int)()
        return kept >= max(_TELLING_CALLS, (self.calls - calls) / 2)

    @property
    def rows(self) -> list[Any]:
        """Those of the last run."""
        rows = zip(*[iter(self._taken)] * 8)
        return [(row[0], int(row[1]), *row[2:5], bool(row[5]), *row[6:]) for row in rows]


def series(worker: Worker, number: int, length: float, seconds: float, calls: int) -> list[Any]:
    with worker.placement.released():
        found = _Series(worker.timed, number, length)
        found.run(seconds, calls)
    return found.rows


def settle(worker: Worker, number: int, length: float, seconds: float) -> tuple[list[Any], int]:
    """Samples once any cache that the calls fill is full; and how many calls that took, or 0."""
    with worker.placement.released():
        found, half = _Series(worker.timed, number, length), seconds / 2
        if found.run(half) * 2 * _TELLING_CALLS > _MOST_LOOKING:
            return found.rows, 0
        # A test fills no cache in its one real run, and pytest keeps objects for each setup.
        if not found.keeps_objects(half) or worker.timed.case.untried:
            return found.rows, 0
        deadline, calls, entries = Clock.wall() + _MOST_FILLING, found.calls, _entries()
        keeps = found.keeps_objects(half)
        if keeps and 2 * (_entries() - entries) < found.calls - calls:
            return found.rows, 0
        while keeps and Clock.wall() < deadline:
            keeps = found.keeps_objects(half)
        found.run(half)
    return found.rows, 0 if keeps else found.calls


def _objects() -> int:
    gc.collect()
    return int(getattr(sys, "getallocatedblocks", int)())


def _entries() -> int:
    """How many all dicts and sets hold together. A cache's count, unlike a leak's, is in there."""
    tracked, cache = gc.get_objects(), type(functools.cache(int))
    tables = [each for each in tracked if issubclass(type(each), (dict, set))]
    # An instance may hold its attributes without a dict.
    holders = [each for each in tracked if type(each) is cache or type(each).__dictoffset__ < 0]
    # The collector does not list a dict of plain values, and they are what many caches are.
    inner = gc.get_referents(*tables, *holders)
    plain = {id(each): each for each in inner if type(each) is dict and not gc.is_tracked(each)}
    sizes = (dict.__len__(t) if isinstance(t, dict) else set.__len__(t) for t in tables)
    return sum(sizes) + sum(map(len, plain.values()))
