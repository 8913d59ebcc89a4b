"""A profiler for work in several threads.

cProfile sees one thread up to Python 3.11, and from 3.12 mixes all of them into one stack. This one
charges each thread its own CPU time, so that a wait for the GIL or for a result counts for nothing.
"""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType, ModuleType
from typing import Any

#: By caller and callee: the calls, the callee's own time, and its total time.
Edges = dict[tuple[Any, Any], list[float]]

WAITING = "(no thread running)"
UNSEEN = "(other threads)"


class _Follower:
    """The profile function of one thread."""

    def __init__(self) -> None:
        self.edges: Edges = {}
        self.active = True
        self.spent = 0.0
        # For each open call: the function, when it began, and the time in its callees.
        self._stack: list[list[Any]] = [[None, 0.0, 0.0]]
        self._began = time.thread_time()

    def __call__(self, frame: FrameType, event: str, argument: Any) -> None:
        now = time.thread_time()
        if not self.active:
            sys.setprofile(None)
        elif event == "call":
            self._stack.append([frame.f_code, now, 0.0])
        elif event == "c_call":
            self._stack.append([_c_name(argument), now, 0.0])
        elif len(self._stack) > 1:  # Otherwise the call began before the profile did.
            self._leave(now)
        self.spent = now - self._began

    def _leave(self, now: float) -> None:
        callee, began, inside = self._stack.pop()
        caller = self._stack[-1]
        caller[2] += now - began
        sums = self.edges.setdefault((caller[0], callee), [0, 0.0, 0.0])
        sums[0] += 1
        sums[1] += now - began - inside
        sums[2] += now - began

    def finish(self) -> None:
        """Close the calls that the thread is still in, as of its last event."""
        self.active = False
        # The thread may be in its last event, and close one of them itself.
        with contextlib.suppress(IndexError):
            while len(self._stack) > 1:
                self._leave(self._began + self.spent)


def _c_name(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    module = owner.__name__ if isinstance(owner, ModuleType) else "builtins"
    return function.__qualname__ if module == "builtins" else f"{module}.{function.__qualname__}"


class ThreadProfiler:
    def __init__(self) -> None:
        self._edges: Edges = {}
        self._followers: list[_Follower] = []

    def run(self, batch: Callable[[], None]) -> None:
        with self._in_other_threads():
            wall, cpu = time.perf_counter(), time.process_time()
            sys.setprofile(self._new_follower())
            try:
                batch()
            finally:
                sys.setprofile(None)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        followers, self._followers = self._followers, []
        for follower in followers:
            follower.finish()
            for (caller, callee), sums in list(follower.edges.items()):
                if callee != "sys.setprofile":
                    self._add(caller, callee, sums)
        unseen = cpu - sum(follower.spent for follower in followers)
        for name, seconds in ((WAITING, wall - cpu), (UNSEEN, unseen)):
            self._add(None, name, [0, max(0.0, seconds), max(0.0, seconds)])

    def _add(self, caller: Any, callee: Any, sums: list[float]) -> None:
        earlier = self._edges.get((caller, callee), [0, 0.0, 0.0])
        self._edges[caller, callee] = [a + b for a, b in zip(earlier, sums)]

    def edges(self) -> Edges:
        return self._edges

    def _new_follower(self) -> _Follower:
        follower = _Follower()
        self._followers.append(follower)
        return follower

    def _adopt(self, frame: FrameType, event: str, argument: Any) -> None:
        """The first event in a thread."""
        follower = self._new_follower()
        sys.setprofile(follower)
        follower(frame, event, argument)

    @contextlib.contextmanager
    def _in_other_threads(self) -> Iterator[None]:
        if sys.version_info >= (3, 12):
            threading.setprofile_all_threads(self._adopt)
            sys.setprofile(None)
            try:
                yield
            finally:
                threading.setprofile_all_threads(None)
        else:
            threading.setprofile(self._adopt)
            try:
                with self._in_pools():
                    yield
            finally:
                threading.setprofile(None)

    @contextlib.contextmanager
    def _in_pools(self) -> Iterator[None]:
        """Before Python 3.12 a running thread cannot be reached, but a pool's next task can."""
        from concurrent.futures.thread import _WorkItem

        task: Any = _WorkItem
        run = task.run

        def run_followed(item: Any) -> None:
            if not getattr(sys.getprofile(), "active", False):
                sys.setprofile(self._new_follower())
            run(item)

        task.run = run_followed
        try:
            yield
        finally:
            task.run = run
