"""The files and ports that a case uses, and that the other side could use too."""

from __future__ import annotations

import contextlib
import fcntl
import os
import sys
from typing import Any

from .serve import Worker

_paths: set[Any] = set()
_ports: set[str] = set()
_NOT_DATA = ("/proc/", "/sys/")


def watch(worker: Worker) -> None:
    """This cannot be undone and slows some calls a little, so it is only for a control."""
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        # A log is no input of the benchmark.
        if type(arguments[0]) is not int and not arguments[2] & os.O_APPEND:
            _paths.add(arguments[0])
    elif event == "sqlite3.connect":
        _paths.add(arguments[0])
    elif event == "socket.bind" and isinstance(address := arguments[1], tuple) and address[1]:
        _ports.add(f"port {address[1]}")


def used(worker: Worker, since: float, own: list[str]) -> list[str]:
    """Fixed ports, and files outside the `own` folders that were written `since` that time."""
    found = set(_ports)
    for path in [*_paths, *_open_files()]:
        with contextlib.suppress(OSError, ValueError, TypeError):
            file = os.path.realpath(os.fsdecode(path))
            outside = not file.startswith((*own, *_NOT_DATA)) and "/__pycache__/" not in file
            if outside and os.path.isfile(file) and os.path.getmtime(file) >= since:
                found.add(file)
    return sorted(found)


def _open_files() -> list[str]:
    """Also those that C code opened."""
    files = []
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):
            if not fcntl.fcntl(int(name), fcntl.F_GETFL) & os.O_APPEND:
                files.append(os.readlink(f"/dev/fd/{name}"))
    return files
