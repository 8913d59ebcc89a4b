"""Samples of one side, one right after the other, until it runs as it will go on to."""

from __future__ import annotations

import functools
import gc
import sys
from array import array
from typing import TYPE_CHECKING, Any

from .clocks import Clock
from .timing import TimeSampler

if TYPE_CHECKING:
    from ..serve import Worker

# As in asv_runner: a sample that was quick by chance must not make the next one huge.
_MOST_GROWTH = 10
# Seconds that a cache is given to fill: ten times asv's warm-up.
_MOST_FILLING = 1.0


def series(
    worker: Worker, number: int, seconds: float, length: float, fill: bool
) -> dict[str, Any]:
    """Samples for so many seconds, which grow from `number` calls to about `length` seconds.

    With `fill`, a cache that the calls are filling gets full first; "filled" says that one did.
    """
    with worker.placement.released():
        run = functools.partial(_series, worker.timed, seconds, length)
        samples, keeps = run(number)
        filled = False
        if fill and keeps:
            deadline, entries = Clock.wall() + _MOST_FILLING, _entries()
            samples, keeps = run(samples[-1][1])
            if 2 * (_entries() - entries) >= max(2, sum(row[1] for row in samples)):
                while keeps and Clock.wall() < deadline:
                    samples, keeps = run(samples[-1][1])
                filled = not keeps
    return {"samples": samples, "filled": filled}


def _series(
    sampler: TimeSampler, seconds: float, length: float, number: int
) -> tuple[list[Any], bool]:
    """Also whether the calls of its second half kept objects, as those that fill a cache do."""
    # An array, since objects of our own would count as kept.
    taken = array("d")
    made, spent, middle = 0, 0.0, None
    while not made or spent < seconds:
        if middle is None and spent > seconds / 2:
            # So that a collection has only the calls' objects to walk. PyPy has no freeze.
            getattr(gc, "freeze", int)()
            middle = made, _objects()
        began = Clock.wall()
        last = sampler.sample(number)
        took = Clock.wall() - began - last.lost * last.number
        taken.extend(last[:-1])
        made, spent = made + last.number, spent + took
        number *= max(1, min(int(length / max(took, 1e-9)), _MOST_GROWTH))
    objects, calls = (_objects() - middle[1], made - middle[0]) if middle else (0, 0)
    if middle:
        getattr(gc, "unfreeze", int)()
    rows = [
        (value, int(number), lost, wall, hooks, bool(disturbed), unseen)
        for value, number, lost, wall, hooks, disturbed, unseen in zip(*[iter(taken)] * 7)
    ]
    return rows, calls >= 3 and objects >= max(3, calls / 2)


def _objects() -> int:
    gc.collect()
    return int(getattr(sys, "getallocatedblocks", int)())


def _entries() -> int:
    """How many all dicts and sets hold together. A cache's count, unlike a leak's, is in there."""
    tracked, cache = gc.get_objects(), type(functools.cache(int))
    tables = [each for each in tracked if issubclass(type(each), (dict, set))]
    # An instance may hold its attributes without a dict.
    holders = [each for each in tracked if type(each) is cache or type(each).__dictoffset__ < 0]
    # The collector does not list a dict of plain values, and they are what many caches are.
    inner = gc.get_referents(*tables, *holders)
    plain = {id(each): each for each in inner if type(each) is dict and not gc.is_tracked(each)}
    sizes = (dict.__len__(t) if isinstance(t, dict) else set.__len__(t) for t in tables)
    return sum(sizes) + sum(map(len, plain.values()))
