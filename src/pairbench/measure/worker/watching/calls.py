"""What a call does, by the functions that it runs and the objects that it changes."""

from __future__ import annotations

import contextlib
import cProfile
import re
from typing import Any

from ..process import randomness
from ..sampling.clocks import Stopwatch
from ..serve import Worker
from .state import State

# As cProfile names them. A clock of CPU time stands still while another process runs.
_WALL_CLOCK = re.compile(
    r"built-in method (time\.(time|perf_counter|monotonic|clock_get)|(utc)?now)"
)

#: The calls of each function, and its own time.
_Profile = dict[Any, tuple[int, float]]


def inspect(worker: Worker, seed: int, repeat: bool) -> dict[str, Any]:
    """Profile a fresh call and, with `repeat`, another on the same setup. The fields of Calls."""
    with worker.placement.released():
        cProfile.Profile().runcall(int)  # Its first use in a process is slow.
        worker.timed.reset()
        before = State(worker) if repeat else None
        fresh, seconds = _profile(worker, seed)
        reads = (n for code, (n, _) in fresh.items() if _WALL_CLOCK.search(str(code)))
        found: dict[str, Any] = {"clock_reads": sum(reads)}
        if before is not None and not State(worker).differs_from(before):
            worker.timed.setup_once = True
            with contextlib.suppress(Exception):  # It cannot be repeated.
                repeated, again = _profile(worker, seed)
                differing = max(_share_beyond(fresh, repeated), _share_beyond(repeated, fresh))
                found["repeat"] = differing, seconds, again, len(fresh)
            worker.timed.setup_once = False
    return found


def _share_beyond(one: _Profile, other: _Profile) -> float:
    """The share of the time that is in function calls which the other does not make."""
    extra = sum(
        seconds * max(0.0, 1 - other.get(code, (0, 0.0))[0] / calls)
        for code, (calls, seconds) in one.items()
    )
    return extra / max(sum(seconds for _, seconds in one.values()), 1e-9)


def _profile(worker: Worker, seed: int) -> tuple[_Profile, float]:
    """Also the call's seconds, less any wait for the CPU."""
    profile = cProfile.Profile(subcalls=False)
    for _ in worker.timed.batches(1):
        randomness.seed(seed)
        watch = Stopwatch()
        profile.runcall(worker.timed.case.call)
        spent = watch.stop()
    calls = {entry.code: (entry.callcount, entry.inlinetime) for entry in profile.getstats()}
    return calls, min(spent.wall - spent.lost, sum(seconds for _, seconds in calls.values()))
