"""What calls leave behind: changes to the objects that their setup made, and cached entries."""

from __future__ import annotations

import contextlib
import functools
import gc
import sys
import types
import weakref
import zlib
from collections import Counter, deque
from typing import Any, NamedTuple

from .imports import file_of
from .serve import Worker

# About 20 ms of looking. What lies beyond is left to the comparison of the calls themselves.
_MOST_OBJECTS = 20_000
_MOST_CHILDREN = 256
_MOST_BYTES = 1 << 16
_MOST_COPIED = 8 << 20
# Room for the lazy attributes of a few pandas objects. Chosen on the suites of pvlib and xarray.
_MOST_CACHED = 256
_ATOMS = (int, float, complex, str, bytes, bool, type(None))
_LRU_CACHE = type(functools.cache(int))
_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.CodeType)


class _State(NamedTuple):
    #: A hash of the shapes and values, in order, of all that no library's object holds.
    own: int
    #: The values inside libraries' objects. Those fill caches when they are only read.
    held: Counter[int]


_remembered: list[_State] = []


def remember(worker: Worker) -> None:
    _remembered[:] = [_look(worker)]


def has_changed(worker: Worker) -> bool:
    """Since `remember`. A library's object may gain a little, but may lose nothing."""
    before, now = _remembered.pop(), _look(worker)
    gained = sum((now.held - before.held).values())
    return now.own != before.own or bool(before.held - now.held) or gained > _MOST_CACHED


def entries(worker: Worker) -> int:
    """How many all dicts and sets hold together. A cache's count, unlike a leak's, is in there."""
    kinds = (dict, set)
    tracked = gc.get_objects()
    tables = [each for each in tracked if issubclass(type(each), kinds)]
    # An instance may hold its attributes without a dict.
    holders = [
        each for each in tracked if type(each) is _LRU_CACHE or type(each).__dictoffset__ < 0
    ]
    # The collector does not list a dict of plain values, and they are what many caches are.
    inner = gc.get_referents(*tables, *holders)
    plain = {id(each): each for each in inner if type(each) is dict and not gc.is_tracked(each)}
    sizes = (dict.__len__(t) if isinstance(t, dict) else set.__len__(t) for t in tables)
    return sum(sizes) + sum(map(len, plain.values()))


def _look(worker: Worker) -> _State:
    """Nearest objects first."""
    # A module's own entries lead to the whole interpreter.
    roots = (
        [v for k, v in root.items() if not str(k).startswith("__")] if type(root) is dict else root
        for root in worker.timed.case.state()
    )
    waiting = deque((root, False) for root in roots)
    # Holds the objects too, so that no address is used twice.
    seen: dict[tuple[int, bool], Any] = {}
    own: list[int] = []
    held: list[int] = []
    while waiting and len(own) + len(held) < _MOST_OBJECTS:
        item, inside = waiting.popleft()
        kind: type = type(item)
        if kind in _ATOMS:
            if item is not None or not inside:
                (held if inside else own).append(_value(item))
        elif not issubclass(kind, (*_CODE, weakref.ref)):
            if not _is_standard(kind):
                inside = _is_of_library(kind, worker.adapter.packages)
            if (id(item), inside) not in seen:
                seen[id(item), inside] = item
                children = gc.get_referents(item)
                some = children[:: 1 + len(children) // _MOST_CHILDREN]
                if not inside:
                    own.append(hash((id(kind), len(children), _contents(item))))
                elif kind is list or kind is tuple:
                    held.append(hash(tuple(_value(each) for each in some if type(each) in _ATOMS)))
                else:
                    held.append(hash((id(kind), _contents(item))))
                waiting.extend((child, inside) for child in some)
    return _State(hash(tuple(own)), Counter(held))


def _value(atom: Any) -> int:
    return hash(atom) if atom == atom else 0


@functools.cache
def _home(kind: type) -> tuple[str, str]:
    """The top-level package that defines a class, and that package's file."""
    package = str(getattr(kind, "__module__", "")).partition(".")[0]
    return package, file_of(sys.modules.get(package)) or ""


def _is_standard(kind: type) -> bool:
    return _home(kind)[0] in getattr(sys, "stdlib_module_names", ("builtins",))


def _is_of_library(kind: type, project: tuple[str, ...]) -> bool:
    package, file = _home(kind)
    return package not in project and "/site-packages/" in file


def _contents(item: Any) -> int:
    """A checksum of an array's memory."""
    with contextlib.suppress(Exception), memoryview(item) as view:
        if view.nbytes <= _MOST_COPIED:
            return zlib.crc32(view.tobytes("A"))
        # An odd step, so that it meets every byte of an element.
        return zlib.crc32(view.cast("B")[:: (view.nbytes // _MOST_BYTES) | 1].tobytes())
    return 0
