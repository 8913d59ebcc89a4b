"""Samples under a profiler. Only `explain` imports this."""

from __future__ import annotations

import cProfile
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..adapter import Timed
from ..process import randomness
from ..sampling.clocks import Clock, Stopwatch
from ..sampling.timing import TimeSampler
from ..serve import Worker
from .names import describe
from .threads import Edges, ThreadProfiler

# Enough calls for the clock's resolution not to matter, in a fraction of a millisecond.
_CALIBRATION_CALLS = 200
# Less than this is a timer or a progress bar that woke up, and no part of the work.
_LEAST_THREAD_SHARE = 0.05
_WORKER_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


def calls(sampler: TimeSampler, number: int) -> Iterator[tuple[Callable[[], None], int]]:
    """Batches that make about `number` calls, with their sizes, set up as for a timed sample."""
    for size in sampler.batches(number):
        yield functools.partial(_run_batch, sampler.case, size), size * sampler.case.inner_loops


def _run_batch(case: Timed, size: int) -> None:
    if case.time_calls:
        case.time_calls(size)
        return
    call = case.call
    for _ in range(size):
        call()


class CallProfiler:
    """cProfile, which is the cheaper one, and right only where one thread does the work."""

    def __init__(self) -> None:
        self._profile = cProfile.Profile()
        self._started_thread = False
        self._wall = self._elsewhere = self._lost = 0.0

    def run(self, batch: Callable[[], None]) -> None:
        threading.setprofile(self._note_thread)
        watch = Stopwatch()
        try:
            self._profile.runcall(batch)
            spent = watch.stop()
        finally:
            threading.setprofile(None)
        self._wall += spent.wall
        self._elsewhere += spent.elsewhere
        self._lost += spent.lost

    @property
    def lost(self) -> float:
        return self._lost / self._wall

    def _note_thread(self, *event: Any) -> None:
        self._started_thread = True
        sys.setprofile(None)

    @property
    def missed_threads(self) -> bool:
        """Threads that C code starts do not count: their caller is charged for the wait."""
        others = self._started_thread or threading.active_count() > 1
        return others and self._elsewhere > _LEAST_THREAD_SHARE * self._wall

    def edges(self) -> Edges:
        return {
            (entry.code, call.code): [call.callcount, call.inlinetime, call.totaltime]
            for entry in self._profile.getstats()
            for call in entry.calls or ()
        }


def sample(worker: Worker, number: int, seed: int, threaded: bool) -> dict[str, Any]:
    """A Profile, and whether it should have been `threaded`."""
    randomness.seed(seed)
    with worker.placement.released():
        if (elsewhere := worker.timed.case.elsewhere) and elsewhere.profile:
            return {**elsewhere.profile(), "number": 1, "missed_threads": False}
        return profile_of(calls(worker.timed, number), threaded)


def profile_of(batches: Iterable[tuple[Callable[[], Any], int]], threaded: bool) -> dict[str, Any]:
    make: Any = ThreadProfiler if threaded else CallProfiler
    profiler = make()
    made = 0
    for batch, size in batches:
        profiler.run(batch)
        made += size
    # The benchmark is called by nobody: the worker's own frames are no part of it.
    positions: dict[Any, int] = {}

    def position(code: Any) -> int:
        if code is None or getattr(code, "co_filename", "").startswith(_WORKER_FOLDER):
            return -1
        return positions.setdefault(code, len(positions))

    edges = [[position(a), position(b), *sums] for (a, b), sums in profiler.edges().items()]
    return {
        "number": made,
        "functions": [describe(code) for code in positions],
        "edges": [edge for edge in edges if edge[1] >= 0],
        "overhead": [*_overhead(make, _empty), *_overhead(make, abs)],
        "lost": 0.0 if threaded else profiler.lost,
        "missed_threads": not threaded and profiler.missed_threads,
    }


def _empty(value: int) -> None:
    pass


def _overhead(make: Any, callee: Callable[[int], Any]) -> tuple[float, float]:
    """What one call adds to the callee and to the caller, beyond its cost without a profiler."""

    def calling() -> None:
        for _ in range(_CALIBRATION_CALLS):
            callee(0)

    def idling() -> None:
        for _ in range(_CALIBRATION_CALLS):
            pass

    plain = min(map(_time, [calling] * 3)) - min(map(_time, [idling] * 3))
    profiler = make()
    profiler.run(lambda: calling() or idling())  # type: ignore[func-returns-value]
    edges = profiler.edges().items()
    own = {code: sums[1] for (_, code), sums in edges}
    inside = sum(sums[1] for (caller, _), sums in edges if caller is calling.__code__)
    added = max(0.0, inside + own[calling.__code__] - own[idling.__code__] - plain)
    # The true cost of the call stays with the callee.
    in_callee = min(added, max(0.0, inside - plain))
    return in_callee / _CALIBRATION_CALLS, (added - in_callee) / _CALIBRATION_CALLS


def _time(function: Callable[[], None]) -> float:
    start = Clock.wall()
    function()
    return Clock.wall() - start
