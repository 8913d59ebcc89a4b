"""Counting the instructions of a benchmark's calls, in a worker that runs under callgrind.

callgrind was told to zero its count on entering one C function and to write it out on entering
another, so nothing has to be compiled in the measured environment.
"""

from __future__ import annotations

import glob
import os
import subprocess
from collections.abc import Callable
from typing import Any

from .profiling import batch_size, calls


def count(case: Any, warm: int, number: int, vgdb: list[str], dumps: str) -> float:
    """Instructions in one call, after `warm` calls that bring the interpreter to a steady state."""
    for batch in calls(case, warm):
        batch()
    _instrument(vgdb)
    _counted(_nothing, dumps)
    markers = _counted(_nothing, dumps)
    counts = [_counted(batch, dumps) - markers for batch in calls(case, number)]
    return sum(counts) / (len(counts) * batch_size(case, number))


def _nothing() -> None:
    pass


def _instrument(vgdb: list[str]) -> None:
    """Only now, as imports and setup would take ten times as long with it."""
    command = [*vgdb, f"--pid={os.getpid()}", "instrumentation", "on"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as sender:
        # valgrind looks for a command only while its program is running.
        while sender.poll() is None:
            pass
        if sender.returncode:
            output = sender.communicate()[0].decode(errors="replace").strip()
            raise RuntimeError(f"vgdb could not reach valgrind: {output}")


def _counted(batch: Callable[[], None], dumps: str) -> int:
    os.ctermid()
    batch()
    os.getsid(0)
    total = 0
    for path in glob.glob(f"{glob.escape(dumps)}.{os.getpid()}.*"):
        with open(path, "rb") as stream:
            total += sum(int(line.split()[1]) for line in stream if line.startswith(b"totals:"))
        os.remove(path)
    if not total:
        raise RuntimeError("valgrind wrote no count; it needs a Python that is linked to libc")
    return total
