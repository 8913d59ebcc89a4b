"""Timed samples of an open case."""

from __future__ import annotations

import gc
import itertools
import sys
import time
from array import array
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .adapter import Timed
from .clocks import Stopwatch

# As in asv_runner: a sample that was quick by chance must not make the next one huge.
_MOST_GROWTH = 10


class Taken(NamedTuple):
    """The fields of the engine's Sample, in its order."""

    value: float
    number: int = 1
    lost: float = 0.0
    wall: float = 0.0
    hooks: float = 0.0
    disturbed: bool = False
    plain: bool = False
    own: float | None = None


class TimeSampler:
    def __init__(self, case: Timed) -> None:
        self.case = case
        #: Whether calls share one setup, where each would have its own.
        self.setup_once = False
        #: No call was made since the last setup.
        self._fresh = True
        self._wall_clock = case.timer is time.perf_counter and case.time_calls is None

    def describe(self) -> dict[str, Any]:
        case = self.case
        return {
            "notes": case.notes,
            "timed": True,
            "step": case.number or 1,
            "fixed_number": bool(case.number),
            "most_samples": case.most_samples or None,
            "warmup_time": case.warmup_time,
            "wall_clock": self._wall_clock,
            "resets": case.reset is not None,
        }

    def reset(self) -> float:
        """Set up for the next call, if that is due, and return the seconds that it took."""
        if self._fresh or self.setup_once or self.case.reset is None:
            return 0.0
        enabled = gc.isenabled()
        gc.disable()
        watch = Stopwatch()
        self.case.reset()
        spent = watch.stop()
        self._fresh = True
        if enabled:
            gc.enable()
        return spent.wall - spent.lost

    def batches(self, number: int) -> Iterator[int]:
        """The sizes of batches that make about `number` calls, each given when it is set up."""
        size = number if self.setup_once else self.case.calls_per_reset or number
        enabled = gc.isenabled()
        try:
            for _ in range(max(1, number // size)):
                (gc.enable if self.case.collects else gc.disable)()
                self.reset()
                self._fresh = False
                yield size
        finally:
            (gc.enable if enabled else gc.disable)()

    def sample(self, number: int, cpu_time: bool = False) -> Taken:
        case = self.case
        timer = time.thread_time if cpu_time else case.timer
        total = waited = lost = wall = 0.0
        calls, plain = 0, True
        began = time.perf_counter()
        for size in self.batches(number):
            watch = Stopwatch()
            value = case.time_calls(size) if case.time_calls else _time(case.call, size, timer)
            spent = watch.stop()
            total += value
            if spent.lost and timer is time.perf_counter and not case.time_calls:
                # The wait may have begun just outside the calls.
                waited += max(0.0, value - spent.cpu)
            calls, wall, lost = calls + size, wall + spent.wall, lost + spent.lost
            plain = plain and spent.plain
        hooks = time.perf_counter() - began - wall if case.reset else 0.0
        if case.time_calls and not case.number:  # It may do much around the loop that it times.
            wall = min(wall, total + lost)
        loops = calls * case.inner_loops
        disturbed = lost > 0 and not cpu_time
        return Taken(total / loops, calls, waited / loops, wall - lost, hooks, disturbed, plain)

    def series(
        self, number: int, seconds: float, sample_time: float = 0, calls: int = 0, most: int = 0
    ) -> dict[str, Any]:
        """Samples, one right after the other, for at least so many seconds and calls.

        They grow from `number` calls to about `sample_time`. Also tells by how many objects each
        call of the second half grew the heap, as calls that fill a cache do.
        """
        # An array, since objects of our own would count as growth.
        taken = array("d")
        made = count = 0
        middle = None
        began = time.perf_counter()
        while not count or made < calls or time.perf_counter() - began < seconds:
            if middle is None and seconds and time.perf_counter() - began > seconds / 2:
                getattr(
                    gc, "freeze", int
                )()  # So that a whole collection has only the calls' objects to walk.
                middle = made, _objects()
            last = self.sample(number)
            taken.extend(last[:-1])
            made, count = made + last.number, count + 1
            if count == most:
                break
            if (growth := int(sample_time / max(last.wall + last.hooks, 1e-9))) > 1:
                number *= min(growth, _MOST_GROWTH)
        grown = (_objects() - middle[1], made - middle[0]) if middle else (0, 0)
        if middle:
            getattr(gc, "unfreeze", int)()
        rows = [
            (value, int(number), lost, wall, hooks, bool(disturbed), bool(plain))
            for value, number, lost, wall, hooks, disturbed, plain in zip(*[iter(taken)] * 7)
        ]
        return {"samples": rows, "grown": grown}


def _objects() -> int:
    gc.collect()
    return int(getattr(sys, "getallocatedblocks", int)())  # PyPy has none.


def _time(call: Callable[[], Any], number: int, timer: Callable[[], float]) -> float:
    calls = itertools.repeat(None, number)
    start = timer()
    for _ in calls:
        call()
    return timer() - start
