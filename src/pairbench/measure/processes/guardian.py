"""Leaving no process and no scratch folder behind, even when pairbench is killed outright.

Every worker carries a mark in its environment, which all that it starts inherits. Run as a script,
this file waits for its input to close, as happens when pairbench dies, and then sweeps.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

MARK = "PAIRBENCH_SCRATCH"
# Seconds that a killed process is given to go, and how often.
_DYING, _MOST_LOOKS = 0.02, 50


@contextlib.contextmanager
def guarded_scratch() -> Iterator[Path]:
    """A new folder. Processes that have its path under `MARK` end with the context."""
    scratch = os.path.realpath(tempfile.mkdtemp(prefix="pairbench-"))
    with subprocess.Popen(
        [sys.executable, "-P", __file__, scratch],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as guardian:
        try:
            yield Path(scratch)
        finally:
            _sweep(scratch)
            guardian.kill()


def marked_processes(mark: str, value: str) -> Iterator["psutil.Process"]:
    """Those that were started with this variable."""
    import psutil

    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(mark) == value:
                yield process


def sweep(mark: str, value: str) -> None:
    """End the marked processes, and wait until their ports and locks are free."""
    for _ in range(_MOST_LOOKS):
        if not (found := list(marked_processes(mark, value))):
            return
        for process in found:
            with contextlib.suppress(OSError):
                # The group holds the children that were given an environment of their own.
                os.killpg(os.getpgid(process.pid), signal.SIGKILL)
        time.sleep(_DYING)


def _sweep(scratch: str) -> None:
    sweep(MARK, scratch)
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    _sweep(sys.argv[1])
