"""A module that is loaded once on one side, so that each of its cases can be a fork."""

import contextlib
import shutil
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pairbench.measure.engine import Job, Target
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled

#: A case is a fork of its loaded module, such a fork only where that loses nothing, or no fork.
Forking = Literal["always", "if safe", "never"]


class CaseProcess(NamedTuple):
    process: Process
    #: The arguments that open the case there.
    opening: dict[str, Any]
    #: Those that tell its own files from others.
    own: dict[str, Any]


def needs_new_interpreter(job: Job) -> bool:
    # A fork's peak memory lacks the libraries that it has not touched again; and on macOS the
    # system's own libraries do not survive one.
    unsafe = job.case.type == "peakmemory" or sys.platform == "darwin"
    return job.launch_method == "spawn" or (job.launch_method == "auto" and unsafe)


class Host(contextlib.ExitStack):
    """Where a fork would lose something, each case loads the module itself."""

    def __init__(
        self,
        launcher: Launcher,
        start: Callable[[Path], Process],
        targets: Sequence[Target],
        forking: Forking,
        loaded: Callable[[Process], None] = lambda process: None,
    ) -> None:
        """`start` gives a worker that has entered the suite, and `loaded` hears of each load."""
        super().__init__()
        self._launcher, self._start, self._loaded = launcher, start, loaded
        self._targets = targets
        self._forking = forking
        #: Loading it has shown that a fork would lose something.
        self.lost_in_forks = False
        self._process: Process | None = None
        self._trouble: Troubled | None = None
        self._lock = threading.Lock()

    def start(
        self, target: Target, cwd: Path | None, timeout: float, stack: contextlib.ExitStack
    ) -> CaseProcess:
        """A process for one case, by default in a new folder. Raises Troubled."""
        cwd = cwd or self._new_folder(stack)
        if host := self._host():
            process = stack.enter_context(host.fork(timeout))
        else:
            process, _ = self._load([target], cwd, stack)
            process.timeout = timeout
        launcher = self._launcher
        opening = {"address": target.case.address, "attributes": launcher.attributes}
        opening |= {"cwd": str(cwd), "peak": target.case.is_peak}
        return CaseProcess(process, opening, launcher.own(target.build))

    def unload(self) -> None:
        self._process = None
        self.close()

    def _host(self) -> Process | None:
        with self._lock:
            if self._trouble is not None:
                raise self._trouble
            if self._forking != "never" and not (self._process and self._process.alive):
                try:
                    self._process, safe = self._load(self._targets, self._new_folder(self), self)
                except Troubled as error:
                    self._trouble = error
                    self.unload()
                    raise
                if not safe and self._forking == "if safe":
                    self._forking, self.lost_in_forks = "never", True
                    self.unload()
            return self._process

    def _load(
        self, targets: Sequence[Target], cwd: Path, stack: contextlib.ExitStack
    ) -> tuple[Process, bool]:
        process = stack.enter_context(self._start(cwd))
        addresses = [each.case.address for each in targets]
        safe = process.call(
            "load", module=targets[0].case.module, addresses=addresses, cwd=str(cwd)
        )
        self._loaded(process)
        return process, safe

    def _new_folder(self, stack: contextlib.ExitStack) -> Path:
        folder = self._launcher.scratch.new_folder()
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder
