"""Counting the instructions of a benchmark's calls, in a worker that runs under callgrind.

callgrind was told to zero its count on entering one C function and to write it out on entering
another, so nothing has to be compiled in the measured environment.
"""

from __future__ import annotations

import glob
import os
import subprocess
from collections.abc import Callable

from ..adapter import Skipped
from ..serve import Worker
from .calls import calls


def count(worker: Worker, warm: int, number: int, vgdb: list[str], dumps: str) -> float:
    """Instructions in one call, after `warm` calls that bring the interpreter to a steady state."""
    if worker.timed.case.elsewhere:
        raise Skipped("it does its work in another process")
    for batch, _ in calls(worker.timed, warm):
        batch()
    _instrument(vgdb)
    _counted(_nothing, dumps)
    markers = _counted(_nothing, dumps)
    counts = [(_counted(batch, dumps), size) for batch, size in calls(worker.timed, number)]
    return sum(each - markers for each, _ in counts) / sum(size for _, size in counts)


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
