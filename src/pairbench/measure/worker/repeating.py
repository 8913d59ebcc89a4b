"""What a call does, by the functions that it runs."""

from __future__ import annotations

import cProfile
import re
from typing import Any

from . import randomness
from .serve import Worker

# As cProfile names them. A clock of CPU time stands still while another process runs.
_WALL_CLOCK = re.compile(
    r"built-in method (time\.(time|perf_counter|monotonic|clock_get)|(utc)?now)"
)


def clock_reads(worker: Worker, seed: int) -> int:
    """How often one call reads the time."""
    calls = _profile(worker, seed)
    return sum(n for code, (n, _) in calls.items() if _WALL_CLOCK.search(str(code)))


def differing_work(worker: Worker, seed: int) -> tuple[float, int]:
    """Make a fresh call and a repeated one, and leave the setup shared.

    Returns the share of their time that is in function calls which only one of them makes, and how
    many functions they run.
    """
    fresh = _profile(worker, seed)
    worker.timed.setup_once = True
    repeated = _profile(worker, seed)
    shares = []
    for one, other in ((fresh, repeated), (repeated, fresh)):
        extra = sum(
            seconds * max(0.0, 1 - other.get(code, (0, 0.0))[0] / calls)
            for code, (calls, seconds) in one.items()
        )
        shares.append(extra / max(sum(seconds for _, seconds in one.values()), 1e-9))
    return max(shares), len(fresh)


def _profile(worker: Worker, seed: int) -> dict[Any, tuple[int, float]]:
    """The calls of each function, and its own time."""
    profile = cProfile.Profile(subcalls=False)
    for _ in worker.timed.batches(1):
        randomness.seed(seed)
        profile.runcall(worker.timed.case.call)
    return {entry.code: (entry.callcount, entry.inlinetime) for entry in profile.getstats()}
