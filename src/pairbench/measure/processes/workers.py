"""The one source of workers, for discovery, rounds, traces and profiles."""

import contextlib
import random
import threading
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path

from pairbench.measure.engine import SIDES, Job, SideName, Target
from pairbench.measure.processes import room
from pairbench.measure.processes.interpreters import Interpreters
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process
from pairbench.records.suite import Build, FoundCase, Suite


class Parents(contextlib.ExitStack):
    """Bare interpreters of one draw of the hash seed and the layout, started as they are needed."""

    def __init__(self, workers: "Workers", seed: int) -> None:
        super().__init__()
        self._workers, self._seed = workers, seed
        self._started: dict[Interpreters, dict[SideName, Process]] = {}
        self._lock = threading.Lock()
        self._together: dict[Hashable, Process] = {}
        self._loading = {side: threading.Lock() for side in SIDES}

    def fork(self, builds: Mapping[SideName, Build], side: SideName) -> Process:
        interpreters = self._workers.interpreters(builds)
        with self._lock:
            if interpreters not in self._started:
                self._started[interpreters] = interpreters.start(self._seed, self)
        return self._started[interpreters][side].fork(self._workers.launcher.import_timeout)

    def fork_loaded(self, job: Job, side: SideName, start: Callable[[Path], Process]) -> Process:
        """From one worker for all modules that were discovered together, and share imports."""
        target, launcher = job.targets[side], self._workers.launcher
        key = job.origin, side, self._workers.company(target)
        with self._loading[side]:
            cwd = launcher.scratch.new_folder()
            process = self._together.pop(key, None) or self.enter_context(start(cwd))
            process.call("load", module=target.case.module, addresses=[], cwd=str(cwd))
            self._together[key] = process
            return process.fork(launcher.import_timeout)


class Workers:
    """It keeps the processes of discovery, which have imported all that the screen needs."""

    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self._interpreters: list[Interpreters] = []
        self._lock = threading.RLock()
        self._parents = launcher.enter_context(Parents(self, launcher.workload.seed))
        self._kept: dict[tuple[str, Suite, SideName, int, str], Process] = {}
        #: The seconds that the slowest of those took to discover its modules.
        self.import_time = 0.0
        self._companies: dict[Hashable, str] = {}
        self._memory = room.free_memory()
        launcher.push(lambda kind, *_: self.drop_kept(gently=kind is None))

    @property
    def memory_is_short(self) -> bool:
        return room.free_memory() < self._memory / 2

    def interpreters(self, builds: Mapping[SideName, Build]) -> Interpreters:
        with self._lock:
            if not any(each.builds == builds for each in self._interpreters):
                self._interpreters.append(Interpreters(self.launcher, builds))
            return next(each for each in self._interpreters if each.builds == builds)

    def for_discovery(self, build: Build, side: SideName) -> Process:
        pairs = (dict(zip(SIDES, pair, strict=True)) for pair in self.launcher.workload.builds)
        return self._parents.fork(next((p for p in pairs if p[side] == build), {side: build}), side)

    def spawn(self, build: Build, seed: int) -> Process:
        """A whole new interpreter."""
        with contextlib.ExitStack() as stack:
            process = self.launcher.start(build, seed, random.Random(seed).getrandbits(32))
            stack.enter_context(process).receive()
            stack.pop_all()
        return process

    def enter(self, process: Process, target: Target, copy: Path, cwd: Path) -> Process:
        """Point a bare worker at the target's source. It is closed if that fails."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(process)
            # The suite's own tool counts all of its runner in a peak.
            whole = target.case.type == "peakmemory"
            self.launcher.enter(
                process, target.build, target.suite, target.source, copy, cwd, whole
            )
            stack.pop_all()
        return process

    def keep(
        self,
        process: Process,
        build: Build,
        suite: Suite,
        side: SideName,
        cases: Sequence[FoundCase],
    ) -> bool:
        """Take over the process that has found these cases, if it can serve them."""
        if not cases or self.memory_is_short or not process.call("can_host"):
            return False
        with self._lock:
            self._companies |= {(suite, c.source, c.module): cases[0].module for c in cases}
            self.import_time = max(self.import_time, time.monotonic() - process.began)
            self._kept |= {
                (build.executable, suite, side, c.source, c.module): process for c in cases
            }
        return True

    def company(self, target: Target) -> str | None:
        """The same for all modules that one process has discovered, and could fork from."""
        return self._companies.get((target.suite, target.case.source, target.case.module))

    def kept(self, target: Target, side: SideName) -> Process | None:
        key = target.build.executable, target.suite, side, target.case.source, target.case.module
        return process if (process := self._kept.get(key)) and process.alive else None

    def drop_kept(self, holding: tuple[int, str] | None = None, gently: bool = True) -> None:
        """All of them, or those that have found cases in this source and module."""
        with self._lock:
            dropped = {p for key, p in self._kept.items() if holding in (None, key[-2:])}
            self._kept = {key: p for key, p in self._kept.items() if p not in dropped}
        Process.close_all(dropped, gently)
