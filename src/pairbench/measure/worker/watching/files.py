"""What a process does outside its own folders, where the other side could meet it."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import operator
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from ..process.forking import GPU_DEVICES
from ..serve import Worker
from . import origins

# Audit events whose first or second argument is a path that they may change.
_CHANGES = {f"os.{name}": 0 for name in ("utime", "mkdir", "remove", "truncate", "chmod")} | {
    **{f"os.{name}": 1 for name in ("rename", "link", "symlink")},
    "sqlite3.connect": 0,
}


class _Watch:
    """An audit hook sees what Python does, and the kernel counts the bytes that C code writes."""

    def __init__(self) -> None:
        self.opened: set[Any] = set()
        self.changed: set[Any] = set()
        self.ports: set[str] = set()
        #: The size that each had when it was first opened. A log is no input of the benchmark.
        self.logs: dict[Any, int] = {}
        self.calls_out = False
        self.written = _written()
        self.hook: Any = functools.partial(self._note)
        sys.addaudithook(self.hook)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and type(path := arguments[0]) is not int:
            if arguments[2] & os.O_APPEND:
                self.logs.setdefault(path, _size(path))
            else:
                (self.changed if arguments[2] & os.O_ACCMODE else self.opened).add(path)
        elif event in _CHANGES:
            self.changed.add(arguments[_CHANGES[event]])
        elif event in ("subprocess.Popen", "os.system", "socket.connect"):
            self.calls_out = True
        elif event == "socket.bind" and isinstance(address := arguments[1], tuple) and address[1]:
            self.ports.add(f"port {address[1]}")


_watches: list[_Watch] = []


def watch(worker: Worker) -> None:
    _watches.append(_Watch())


def report(worker: Worker, since: float, own: list[str]) -> dict[str, Any]:
    """The fields of Outside. Ends the watch."""
    seen = _watches.pop()
    # An audit hook cannot be removed, but it can become a function that does nothing, in C.
    seen.hook.__setstate__((operator.is_, (), {}, None))
    held = _open_files()
    files = list(_outside([*seen.opened, *seen.changed, *held], own))
    origins.check(files)
    written = {file for file in files if os.path.isfile(file) and os.path.getmtime(file) >= since}
    logged = sum(_size(path) - size for path, size in seen.logs.items())
    return {
        "used": sorted(seen.ports | written),
        "changes": seen.calls_out or any(_outside(seen.changed, own)),
        "written": _written() - seen.written - logged,
        "gpu": any(file.startswith(GPU_DEVICES) for file in held),
    }


def _outside(paths: Iterable[Any], own: list[str]) -> Iterator[str]:
    for path in paths:
        with contextlib.suppress(OSError, ValueError, TypeError):
            file = os.path.realpath(os.fsdecode(path))
            if not file.startswith((*own, "/proc/", "/sys/", os.devnull)) and (
                "/__pycache__" not in file
            ):
                yield file


def _size(path: Any) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _written() -> int:
    """The bytes that it and its children have written, less its output. 0 where that is unknown."""
    with contextlib.suppress(OSError), open("/proc/self/io", "rb") as stream:
        return int(stream.read().split(b"wchar:")[1].split()[0]) - os.fstat(1).st_size
    return 0


def _open_files() -> list[str]:
    """Also those that C code opened."""
    files = []
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):
            if not fcntl.fcntl(int(name), fcntl.F_GETFL) & os.O_APPEND:
                files.append(os.readlink(f"/dev/fd/{name}"))
    return files
