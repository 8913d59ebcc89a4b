"""Starting both sides' samples on one CPU, without narrowing what a sample may use."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator


class Placement:
    """Each CPU of a shared machine has its own neighbours, so two CPUs do not share their noise.

    A worker is tied to the CPU only while it waits. It therefore wakes there, and is free again
    before the benchmark runs or starts a thread.
    """

    def __init__(self) -> None:
        self._cpu: int | None = None
        self._allowed: set[int] = set()

    def wait_on(self, cpu: int | None) -> int | None:
        """Wait on `cpu` from now on, or on the current one. Returns it; None if that cannot be."""
        if not hasattr(os, "sched_setaffinity"):
            return None
        if self._cpu is None:
            self._allowed = os.sched_getaffinity(0)
        cpu = _current_cpu() if cpu is None else cpu
        if cpu in self._allowed:
            self._cpu = cpu
            os.sched_setaffinity(0, {cpu})
        return self._cpu

    def leave(self) -> None:
        if self._cpu is not None:
            self._cpu = None
            os.sched_setaffinity(0, self._allowed)

    @contextlib.contextmanager
    def released(self) -> Iterator[None]:
        if self._cpu is None:
            yield
            return
        os.sched_setaffinity(0, self._allowed)
        try:
            yield
        finally:
            os.sched_setaffinity(0, {self._cpu})


def _current_cpu() -> int:
    # Field 39 in proc(5); the fields after the command's name start at 3.
    with open("/proc/self/stat", "rb") as stream:
        return int(stream.read().rpartition(b")")[2].split()[39 - 3])
