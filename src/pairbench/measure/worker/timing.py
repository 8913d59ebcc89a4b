"""Timed samples, taken with asv_runner's own timers so that its hooks run as they do under asv."""

from __future__ import annotations

import resource
import sys
import time
import timeit
from typing import Any, NamedTuple

from . import runner
from .case import OpenCase

# asv_runner's warm-up for interpreters with a JIT.
_JIT_WARMUP = {"pypy": 1.0, "graalpy": 5.0}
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


class TimedCase(OpenCase):
    """A `time_` or `timeraw_` case."""

    _timer: Any = None

    @property
    def isolated(self) -> bool:
        """Whether the installed asv_runner promises each call a freshly set-up state."""
        return bool(self.benchmark._setups) and getattr(
            self.benchmark, "_setup_isolates_timed_calls", False
        )

    @property
    def _wall_clock(self) -> bool:
        return getattr(self.benchmark, "timer", None) is timeit.default_timer

    def describe(self) -> dict[str, Any]:
        benchmark = self.benchmark
        repeat = benchmark.repeat
        if isinstance(repeat, (tuple, list)):
            repeat = repeat[1]
        return {
            **super().describe(),
            "timed": True,
            "step": benchmark.number or 1,
            "fixed_number": bool(benchmark.number or (self.isolated and repeat)),
            "most_samples": int(repeat) or None,
            "warmup_time": self._warmup_time(),
            "wall_clock": self._wall_clock,
        }

    def _warmup_time(self) -> float | None:
        if self.benchmark.warmup_time >= 0:
            return float(self.benchmark.warmup_time)
        return _JIT_WARMUP.get(sys.implementation.name)

    def warm(self, **request: Any) -> dict[str, Any] | None:
        """Call until the case is steady, and return the last sample with the first one's value.

        With `calibrate`, at least twice, since the first call may compile or fill a cache.
        """
        step = self.benchmark.number or 1
        first = last = self.sample(step)
        if request["calibrate"] and last["wall"] >= _WARM_CALL:
            last = self.sample(step)
        elif request["calibrate"] or last["wall"] < request["sample_time"]:
            last = self._grow(step, request["sample_time"], request["fixed_number"])
        spent = first["wall"] + (last["wall"] if last is not first else 0)
        while spent < (self._warmup_time() or 0):
            last = self.sample(last["number"])
            spent += last["wall"]
        return {**last, "first": first["value"]}

    def _grow(self, step: int, sample_time: float, fixed_number: bool) -> dict[str, Any]:
        last = self.sample(step)
        while last["wall"] < sample_time / 2 and not fixed_number:
            growth = min(_MOST_GROWTH, max(2, round(sample_time / max(last["wall"], 1e-9))))
            last = self.sample(last["number"] * growth)
        return last

    def sample(self, number: int, cpu_time: bool = False) -> dict[str, Any]:
        if self._timer is None:
            self._timer = self.benchmark._get_timer(*runner.arguments(self.benchmark))
        if cpu_time:
            self._timer.timer = time.thread_time
        # Each timeit() first redoes the setup: before every call where that is promised, and
        # otherwise once for the number of calls that the benchmark asks for.
        batch = 1 if self.isolated else self.benchmark.number or number
        batches = max(1, number // batch)
        total = 0.0
        start = read_clocks()
        try:
            for _ in range(batches):
                total += self._timer.timeit(batch)
            end = read_clocks()
        finally:
            if cpu_time:
                self._timer.timer = timeit.default_timer
        wall, thread, process, blocked, preempted = (b - a for a, b in zip(start, end))
        return {
            "value": total / (batches * batch),
            "number": batches * batch,
            "wall": wall,
            "cpu": thread,
            # 2% allows for the skew between reading the two clocks.
            "plain": not blocked and process <= 1.02 * thread + 1e-4,
            "preempted": bool(preempted),
            "wall_clock": self._wall_clock,
        }
