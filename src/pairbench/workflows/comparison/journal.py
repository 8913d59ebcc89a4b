"""Saving a run as it goes."""

import time
from pathlib import Path

from pairbench.errors import PairbenchError
from pairbench.records.run import Run
from pairbench.store.runs import load_run, save_run

# Seconds between saves. A large run waits longer, so that saving takes at most a fiftieth of it.
_SAVE_EVERY = 2.0
_SAVE_SHARE = 50


class Journal:
    """The file that holds a run while it is being measured."""

    def __init__(self, path: Path, resume: bool = False) -> None:
        self.path = path
        #: With `resume`, the run to go on with. Where there is none yet, one is started.
        self.earlier = load_run(path) if resume and path.exists() else None
        self._next_save = 0.0
        #: Why the last save failed. Measuring goes on, so that the verdicts can still be shown.
        self.error: str | None = None

    def is_due(self) -> bool:
        return time.monotonic() >= self._next_save

    def save(self, run: Run) -> None:
        began = time.monotonic()
        try:
            save_run(run, self.path)
            self.error = None
        except PairbenchError as error:
            self.error = str(error)
        ended = time.monotonic()
        self._next_save = ended + max(_SAVE_EVERY, _SAVE_SHARE * (ended - began))
