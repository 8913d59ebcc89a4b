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
from collections.abc import Iterator
from pathlib import Path

MARK = "PAIRBENCH_SCRATCH"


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


def _sweep(scratch: str) -> None:
    import psutil

    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == scratch:
                # The group holds the children that were given an environment of their own.
                os.killpg(os.getpgid(process.pid), signal.SIGKILL)
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    _sweep(sys.argv[1])
