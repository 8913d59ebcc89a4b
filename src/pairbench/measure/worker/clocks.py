"""The clocks that tell how a stretch of calls spent its time."""

from __future__ import annotations

import resource
import time
from typing import NamedTuple

_THREAD = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)
# Some sandboxes count CPU time in ticks of 10 ms, which says nothing about a short call.
_FINE = len({time.thread_time_ns() for _ in range(3)}) == 3
# The clocks are not read at one instant.
_SKEW_SHARE = 0.02
_SKEW = 1e-4


class Spent(NamedTuple):
    wall: float
    #: The calling thread's.
    cpu: float
    #: The CPU time of the other threads.
    elsewhere: float
    blocked: bool

    @property
    def plain(self) -> bool:
        """One thread did all the work, and never waited of its own accord."""
        return not self.blocked and self.elsewhere <= _SKEW_SHARE * self.cpu + _SKEW

    @property
    def lost(self) -> float:
        """How long it waited for the CPU, which another process or virtual machine had."""
        waited = self.wall - self.cpu
        return waited if _FINE and self.plain and waited > _SKEW_SHARE * self.wall else 0.0


class Stopwatch:
    """The wall clock is read innermost, since the kernel may switch at any of the other reads."""

    def __init__(self) -> None:
        self._blocked = resource.getrusage(_THREAD).ru_nvcsw
        self._process = time.process_time()
        self._thread = time.thread_time()
        self._wall = time.perf_counter()

    def stop(self) -> Spent:
        wall = time.perf_counter() - self._wall
        thread = time.thread_time() - self._thread
        process = time.process_time() - self._process
        blocked = resource.getrusage(_THREAD).ru_nvcsw > self._blocked
        return Spent(wall, thread, process - thread, blocked)
