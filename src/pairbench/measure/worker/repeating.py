"""Whether a call that shares its setup with earlier ones does what a fresh call does."""

from __future__ import annotations

import contextlib
import cProfile
import gc
import types
import zlib
from collections import deque
from typing import Any

from . import randomness
from .serve import Worker

# About 20 ms of looking. What lies beyond is left to the comparison of the calls themselves.
_MOST_OBJECTS = 20_000
_MOST_CHILDREN = 256
_MOST_BYTES = 1 << 16
_MOST_COPIED = 8 << 20
_ATOMS = (int, float, complex, str, bytes, bool, type(None))
_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.CodeType)


def state(worker: Worker) -> int:
    """A hash of the shape and the values of what the setup made, nearest first."""
    roots = worker.timed.case.state()
    # A module's own entries lead to the whole interpreter.
    waiting = deque(
        [v for k, v in root.items() if not str(k).startswith("__")] if type(root) is dict else root
        for root in roots
    )
    # Holds the objects too, so that no address is used twice.
    seen: dict[int, Any] = {}
    parts: list[int] = []
    while waiting and len(parts) < _MOST_OBJECTS:
        item = waiting.popleft()
        kind = type(item)
        if kind in _ATOMS:
            parts.append(hash(item) if item == item else 0)
        elif id(item) not in seen and not issubclass(kind, _CODE):
            seen[id(item)] = item
            children = gc.get_referents(item)
            parts.append(hash((id(kind), len(children), _contents(item))))
            waiting.extend(children[:: 1 + len(children) // _MOST_CHILDREN])
    return hash(tuple(parts))


def _contents(item: Any) -> int:
    """A checksum of an array's memory."""
    with contextlib.suppress(Exception), memoryview(item) as view:
        if view.nbytes <= _MOST_COPIED:
            return zlib.crc32(view.tobytes("A"))
        # An odd step, so that it meets every byte of an element.
        return zlib.crc32(view.cast("B")[:: (view.nbytes // _MOST_BYTES) | 1].tobytes())
    return 0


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
