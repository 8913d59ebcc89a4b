"""What runs inside a dask worker: one assignment at a time on its host, each in a subprocess."""

import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from pairbench.errors import PairbenchError
from pairbench.files import locked
from pairbench.project.builds.shell import tail

#: Seconds between looks at whether the work is still wanted; rare enough not to disturb a sample.
_LOOK_EVERY = 0.25
#: Seconds for an interrupted assignment to end its processes and write what it measured.
GRACE = 10.0
_MAIN = (
    "import pathlib, sys; from pairbench.workflows.cluster.task_process import main; "
    "main(*map(pathlib.Path, sys.argv[1:]))"
)
#: What dask's nanny sets for a worker (distributed.yaml and nanny.py). A benchmark would inherit
#: one thread, a slower malloc, and the same hash seed in every round.
_NANNYS_VARIABLES = {
    ("MALLOC_TRIM_THRESHOLD_", "65536"),
    ("OMP_NUM_THREADS", "1"),
    ("MKL_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("PYTHONHASHSEED", "6640"),
}

_stopped: set[str] = set()


def stop(keys: list[str]) -> None:
    """Interrupt these tasks. Unlike cancelled ones, they still return what they measured."""
    _stopped.update(keys)


def perform(assignment: bytes, key: str) -> bytes | None:
    """The dask task. It returns the pickled answer, or None if it was stopped before it had one."""
    from distributed import get_worker

    worker = get_worker()

    def wanted() -> bool:
        # dask cannot end a running task. It only marks it, as when its client is gone.
        task = worker.state.tasks.get(key)
        running = task is not None and task.state == "executing"
        return running and key not in _stopped and worker.status.name not in ("closing", "closed")

    return run_assignment(assignment, wanted)


def run_assignment(assignment: bytes, wanted: Callable[[], bool]) -> bytes | None:
    """Unpacking and building are under the host's lock too: they would disturb a measurement."""
    # By host, as a cluster's machines often share one home folder.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = cache.resolve() / "pairbench" / platform.node()
    home.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        while (lock := _try_lock(home / "lock", held)) is None:
            if not wanted():
                return None
            time.sleep(_LOOK_EVERY)
        folder = home / "assignment"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        try:
            (folder / "assignment").write_bytes(assignment)
            return _supervise(folder, home / "envs", lock, wanted)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _try_lock(file: Path, held: ExitStack) -> int | None:
    with suppress(BlockingIOError):
        return held.enter_context(locked(file, wait=False))
    return None


def _supervise(folder: Path, envs: Path, lock: int, wanted: Callable[[], bool]) -> bytes | None:
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            [sys.executable, "-P", "-c", _MAIN, folder, envs],
            env=dict(os.environ.items() - _NANNYS_VARIABLES),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            # If this worker is killed, the host stays locked until the assignment has cleaned up.
            pass_fds=[lock],
            start_new_session=True,
        ) as process,
    ):
        while (running := process.poll() is None) and wanted():
            time.sleep(_LOOK_EVERY)
        assert process.stdin is not None
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE)
        process.kill()
    if process.returncode == 0:
        return (folder / "answer").read_bytes()
    if running:
        return None
    said = tail((folder / "log").read_text(errors="replace").strip())
    raise PairbenchError(f"its process ended with code {process.returncode}. {said}".strip())
