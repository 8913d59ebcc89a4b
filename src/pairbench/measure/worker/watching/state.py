"""Whether calls change the objects that their setup made."""

from __future__ import annotations

import contextlib
import functools
import gc
import sys
import types
import weakref
import zlib
from collections import Counter, deque
from typing import Any

from ..process.identity import file_of
from ..serve import Worker

# About 20 ms of looking. What lies beyond is left to the comparison of the calls themselves.
_MOST_OBJECTS = 20_000
_MOST_CHILDREN = 256
_MOST_BYTES = 1 << 16
_MOST_COPIED = 8 << 20
# Room for the lazy attributes of a few pandas objects. Chosen on the suites of pvlib and xarray.
_MOST_CACHED = 256
_ATOMS = (int, float, complex, str, bytes, bool, type(None))
_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.CodeType)


class State:
    def __init__(self, worker: Worker) -> None:
        own, held = _look(worker)
        #: A hash of the shapes and values, in order, of all that no library's object holds.
        self._own = hash(tuple(own))
        #: The values inside libraries' objects. Those fill caches when they are only read.
        self._held = Counter(held)

    def differs_from(self, before: State) -> bool:
        """A library's object may gain a little, but may lose nothing."""
        gained, lost = self._held - before._held, before._held - self._held
        return self._own != before._own or bool(lost) or sum(gained.values()) > _MOST_CACHED


def _look(worker: Worker) -> tuple[list[int], list[int]]:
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
    return own, held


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
