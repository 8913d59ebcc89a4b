"""Timed samples of an open case."""

from __future__ import annotations

import gc
import itertools
import resource
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .adapter import Timed

# A call this long has outlasted asv's whole default warm-up.
_WARM_CALL = 0.1
# As in asv_runner: a sample that was quick by chance must not make the next one huge.
_MOST_GROWTH = 10
_THREAD = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)


class Clocks(NamedTuple):
    wall: float
    thread: float
    process: float
    blocked: int
    preempted: int


def read_clocks() -> Clocks:
    usage = resource.getrusage(_THREAD)
    return Clocks(
        time.perf_counter(),
        time.thread_time(),
        time.process_time(),
        usage.ru_nvcsw,
        usage.ru_nivcsw,
    )


class TimeSampler:
    def __init__(self, case: Timed) -> None:
        self.case = case
        #: No call was made since the last setup.
        self._fresh = True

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
        }

    @property
    def _wall_clock(self) -> bool:
        return self.case.timer is time.perf_counter and self.case.time_calls is None

    def warm(self, calibrate: bool, sample_time: float, fixed_number: bool) -> dict[str, Any]:
        """Call until the case is steady, and return the last sample with the first one's value.

        With `calibrate`, at least twice, since the first call may compile or fill a cache.
        """
        step = self.case.number or 1
        first = last = self.sample(step)
        if calibrate and last["wall"] >= _WARM_CALL:
            last = self.sample(step)
        elif calibrate or last["wall"] < sample_time:
            last = self._grow(step, sample_time, fixed_number)
        spent = first["wall"] + (last["wall"] if last is not first else 0)
        while spent < (self.case.warmup_time or 0):
            last = self.sample(last["number"])
            spent += last["wall"]
        return {**last, "first": first["value"]}

    def _grow(self, step: int, sample_time: float, fixed_number: bool) -> dict[str, Any]:
        last = self.sample(step)
        while last["wall"] < sample_time / 2 and not fixed_number:
            growth = min(_MOST_GROWTH, max(2, round(sample_time / max(last["wall"], 1e-9))))
            last = self.sample(last["number"] * growth)
        return last

    def batches(self, number: int) -> Iterator[int]:
        """The sizes of batches that make about `number` calls, each given when it is set up."""
        case = self.case
        size = case.calls_per_reset or number
        enabled = gc.isenabled()
        try:
            for _ in range(max(1, number // size)):
                gc.disable()
                if case.reset and not self._fresh:
                    case.reset()
                self._fresh = False
                (gc.enable if case.collects else gc.disable)()
                yield size
        finally:
            (gc.enable if enabled else gc.disable)()

    def sample(self, number: int, cpu_time: bool = False) -> dict[str, Any]:
        case = self.case
        timer = time.thread_time if cpu_time else case.timer
        total, calls = 0.0, 0
        start = read_clocks()
        for size in self.batches(number):
            total += case.time_calls(size) if case.time_calls else _time(case.call, size, timer)
            calls += size
        end = read_clocks()
        wall, thread, process, blocked, preempted = (b - a for a, b in zip(start, end))
        return {
            "value": total / calls / case.inner_loops,
            "number": calls,
            "wall": wall,
            "cpu": thread,
            # 2% allows for the skew between reading the two clocks.
            "plain": not blocked and process <= 1.02 * thread + 1e-4,
            "preempted": bool(preempted),
            "wall_clock": self._wall_clock,
        }


def _time(call: Callable[[], Any], number: int, timer: Callable[[], float]) -> float:
    calls = itertools.repeat(None, number)
    start = timer()
    for _ in calls:
        call()
    return timer() - start
