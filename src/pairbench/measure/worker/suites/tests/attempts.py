"""The request that runs a test under a profiler, to see where its time goes."""

from __future__ import annotations

import contextlib
import cProfile
import functools
from types import CodeType
from typing import Any

from ...process import randomness
from ...profiling.names import qualified_name
from ...sampling.clocks import Clock
from ...serve import Worker
from ...tracing.recorder import Watched
from . import SuiteAdapter
from .bodies import Body, instead_of_body

__tracebackhide__ = True
# A first call is mostly page faults, so a short test is repeated so often, or for so many seconds.
_MORE_CALLS, _ENOUGH = 3, 0.05


def attempt(
    worker: Worker, address: Any, following: Any, own: dict[str, Any], seed: int, repeat: bool
) -> dict[str, Any]:
    """The fields of an Attempt. The `following` test may share this one's fixtures."""
    adapter = worker.adapter
    assert isinstance(adapter, SuiteAdapter)
    session, watched = adapter.session, _watched(tuple(own["own"]), own["build"], own["around"])
    profiles: list[tuple[float, cProfile.Profile]] = []

    def profile(body: Body) -> None:
        profiler = cProfile.Profile(subcalls=False, builtins=repeat)
        randomness.seed(seed)
        began = Clock.wall()
        profiler.runcall(body.call)
        profiles.append((Clock.wall() - began, profiler))

    def handle(body: Body) -> None:
        deadline = Clock.wall() + _ENOUGH
        profile(body)
        with contextlib.suppress(BaseException):  # It passes only once.
            while repeat and len(profiles) <= _MORE_CALLS and Clock.wall() < deadline:
                if body.reset:
                    body.reset()
                profile(body)

    with adapter.at_root():
        instead_of_body(item := session.take(address[0]), handle)
        session.run(item, following and session.items.get(following[0]))
    return _summary(profiles, watched) if profiles else {"trouble": "its body did not run"}


@functools.cache
def _watched(own: tuple[str, ...], build: str, around: str) -> Watched:
    return Watched(list(own), build, [around])


def _summary(profiles: list[tuple[float, cProfile.Profile]], watched: Watched) -> dict[str, Any]:
    """Each function's share is from the quickest call that ran it."""
    shares: dict[str, dict[str, float]] = {}
    for seconds, profiler in sorted(profiles, key=lambda each: -each[0]):
        entries = profiler.getstats()
        for entry in entries:
            if isinstance(code := entry.code, CodeType) and watched[code.co_filename]:
                share = min(1.0, entry.totaltime / seconds)
                shares.setdefault(code.co_filename, {})[qualified_name(code)] = share
    return {"seconds": seconds, "calls": sum(each.callcount for each in entries), "shares": shares}
