"""How fast the machine is at each moment, told by one process to all those of a long run.

A loop in the measured process is no measure of that. In one build of packaging it ran 5% slower
than in the next, beside a case that had not changed.
"""

import os
import socketserver
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# What the fixed loop takes on a quiet machine of today. It only gives the times a unit.
_USUAL_SECONDS = 5e-6


def slowness() -> float:
    times = []
    for _ in range(5):  # The first find the caches cold.
        start, total = time.perf_counter(), 0
        for step in range(250):
            total = (total + step) & 127
        times.append(time.perf_counter() - start)
    return min(times) / _USUAL_SECONDS


class _Handler(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        while self.request.recv(1):
            self.request.sendall(repr(slowness()).encode())


@contextmanager
def serving() -> Iterator[str]:
    """The socket to ask. Each CPU has its own speed, so all that starts meanwhile gets one CPU."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.UnixStreamServer(path := f"{folder}/pace", _Handler) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield path
        finally:
            server.shutdown()
            os.sched_setaffinity(0, cpus)
