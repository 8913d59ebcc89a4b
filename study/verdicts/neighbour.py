"""A process that takes CPUs and memory bandwidth in bursts, as another tenant would."""

import contextlib
import os
import random
import subprocess
import sys
import threading
import time
from collections.abc import Iterator

import numpy as np

# Mean lengths in seconds: bursts outlast a sample and fall well within a run.
_BURST = 0.3
_PAUSE = 0.6
_ELEMENTS = 4_000_000


@contextlib.contextmanager
def running() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-P", __file__], stdin=subprocess.PIPE):
        yield


def _disturb(seed: int) -> None:
    draw = random.Random(seed)
    data = np.ones(_ELEMENTS)
    while True:
        time.sleep(draw.expovariate(1 / _PAUSE))
        end = time.monotonic() + draw.expovariate(1 / _BURST)
        while time.monotonic() < end:
            np.sqrt(data, out=data)


if __name__ == "__main__":
    for _ in range(os.cpu_count() or 1):
        threading.Thread(target=_disturb, args=[random.getrandbits(32)], daemon=True).start()
    sys.stdin.read()
