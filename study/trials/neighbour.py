"""Other tenants of the machine, for as long as a trial runs."""

import contextlib
import os
import random
import subprocess
import sys
import threading
import time
from collections.abc import Iterator

import psutil

# Mean lengths in seconds: bursts outlast a sample and fall well within a run.
_BURST = 0.3
_PAUSE = 0.6
_ELEMENTS = 4_000_000


@contextlib.contextmanager
def running(load: str) -> Iterator[None]:
    """A process for each CPU. Each ends when its input closes, so none outlives a kill."""
    own = psutil.Process()
    cpus = len(own.cpu_affinity()) if hasattr(own, "cpu_affinity") else os.cpu_count() or 1
    with contextlib.ExitStack() as stack:
        for _ in range(0 if load == "quiet" else cpus):
            command = [sys.executable, "-P", __file__, load]
            stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
        yield


def _busy() -> None:
    while True:
        pass


def _bursty() -> None:
    """Takes a CPU and memory bandwidth."""
    import numpy as np

    data = np.ones(_ELEMENTS)
    while True:
        time.sleep(random.expovariate(1 / _PAUSE))
        end = time.monotonic() + random.expovariate(1 / _BURST)
        while time.monotonic() < end:
            np.sqrt(data, out=data)


if __name__ == "__main__":
    threading.Thread(target={"busy": _busy, "bursty": _bursty}[sys.argv[1]], daemon=True).start()
    sys.stdin.read()
