"""The process that builds and measures for a dask worker, so that dask's threads are not in it."""

import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pairbench.errors import PairbenchError
from pairbench.project.config.project import Project
from pairbench.project.shipping import unpack


class Assignment(NamedTuple):
    """All that a host needs for one piece of work."""

    work: Callable[[Project], Any]
    archives: tuple[bytes, ...]


def main(folder: Path, cache: Path) -> None:
    """Do the assignment in `folder`, and leave its value or its error there as the answer."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_interrupt_when_input_ends, daemon=True).start()
    try:
        assignment = pickle.loads((folder / "assignment").read_bytes())
        answer = assignment.work(unpack(assignment.archives, folder, cache))
    except PairbenchError as error:
        answer = error
    except Exception:
        answer = PairbenchError(f"pairbench itself crashed:\n{traceback.format_exc()}")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    (folder / "answer").write_bytes(pickle.dumps(answer))


def _interrupt_when_input_ends() -> None:
    """The worker closes it to cancel, and the system does if the worker is killed."""
    # Unbuffered, as a buffer's lock would stop the interpreter from exiting.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stream:
        stream.read()
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
