"""Timed samples of an open case."""

from __future__ import annotations

import functools
import gc
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ..adapter import Timed
from .clocks import Clock, Stopwatch

if TYPE_CHECKING:
    from .baton import Baton


class Taken(NamedTuple):
    """The fields of the engine's Sample, in its order."""

    value: float
    number: int = 1
    lost: float = 0.0
    wall: float = 0.0
    hooks: float = 0.0
    disturbed: bool = False
    unseen: float = 0.0
    cpu: float = 0.0
    own: float | None = None


class TimeSampler:
    baton: Baton

    def __init__(self, case: Timed) -> None:
        self.case = case
        #: Whether calls share one setup, where each would have its own.
        self.setup_once = False
        #: No call was made since the last setup.
        self._fresh = True
        self._hooks = 0.0
        self._wall_clock = case.timer is None and case.time_calls is None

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
            "counts_cpu": Clock.counts_cpu and sys.platform == "linux",
            "inner_loops": case.inner_loops,
            "resets": case.reset is not None,
            "counted": case.counted,
            "untried": case.untried,
        }

    def reset(self) -> None:
        """Set up for the next call, if that is due."""
        if self._fresh or self.setup_once or self.case.reset is None:
            return
        enabled = gc.isenabled()
        gc.disable()
        watch = Stopwatch()
        self.case.reset()
        spent = watch.stop()
        self._fresh = True
        self._hooks += spent.net
        if enabled:
            gc.enable()

    def batches(self, number: int) -> Iterator[int]:
        """The sizes of batches that make about `number` calls, each given when it is set up."""
        size = number if self.setup_once else self.case.calls_per_reset or number
        enabled = gc.isenabled()
        self._hooks = 0.0
        try:
            for _ in range(max(1, number // size)):
                (gc.enable if self.case.collects else gc.disable)()
                self.reset()
                self._fresh = False
                yield size
        finally:
            (gc.enable if enabled else gc.disable)()

    def sample(self, number: int) -> Taken:
        case = self.case
        timer = case.timer or Clock.wall
        total = waited = lost = wall = unseen = cpu = 0.0
        calls = 0
        for size in self.batches(number):
            watch = Stopwatch()
            value = case.time_calls(size) if case.time_calls else _time(case.call, size, timer)
            spent = watch.stop()
            total += value
            if spent.lost and self._wall_clock:
                # The wait may have begun just outside the calls.
                waited += max(0.0, value - spent.cpu)
            calls, wall, lost = calls + size, wall + spent.wall, lost + spent.lost
            unseen, cpu = unseen + spent.unseen, cpu + spent.cpu + spent.elsewhere
        if case.time_calls and not case.number:  # It may do much around the loop that it times.
            wall = min(wall, total + lost)
        loops = calls * case.inner_loops
        return Taken(
            total / loops, calls, waited / loops, wall - lost, self._hooks, lost > 0, unseen, cpu
        )

    def sample_in_lockstep(self, number: int) -> Taken:
        """While the other side takes its own, on the same CPU."""
        total = unseen = 0.0
        calls = 0
        for size in self.batches(number):
            work = functools.partial(_time, self.case.call, size, Clock.wall)
            wall, held, waited = self.baton.time(work)
            # For a call that kept the CPU, the wall clock is read closer to it.
            total += min(wall, held)
            calls, unseen = calls + size, unseen + waited
        value = total / (calls * self.case.inner_loops)
        return Taken(value, calls, wall=total, hooks=self._hooks, unseen=unseen)


def _time(call: Callable[[], Any], number: int, timer: Callable[[], float]) -> float:
    calls = itertools.repeat(None, number)
    start = timer()
    for _ in calls:
        call()
    return timer() - start
