"""Running each case once on one side, outside the rounds, to see what it reaches."""

import contextlib
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from pairbench.measure.engine import Job
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.rounds.groups import Groups
from pairbench.measure.tracing_starts import SLOWDOWN, Starts, joined, take
from pairbench.records.impact import Footprint, Trace, Visit
from pairbench.records.suite import FoundCase


@runtime_checkable
class TracingBench(Protocol):
    def run_once(
        self, jobs: Sequence[Job], visit: Visit
    ) -> Generator[tuple[Job, Trace], None, None]:
        """Run each job on one side. Closing the generator ends that early."""


def run_once(
    launcher: Launcher, groups: Groups, jobs: Sequence[Job], visit: Visit
) -> Generator[tuple[Job, Trace], None, None]:
    """One case at a time is alive, so that fixed ports and paths do no harm."""
    batches: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        batches[job.origin, job.case.module, job.case.group, job.launch_method].append(job)
    with Starts(launcher, visit, shares_imports=len(batches) > 1) as starts:
        for batch in batches.values():
            with contextlib.closing(_Host(launcher, starts, groups, batch, visit)) as host:
                prepared = host.prepare()
                for job in batch:
                    yield job, prepared if prepared.trouble else host.run(job, prepared.running)


class _Host:
    """A module that is loaded once and forked for each case, or else loaded anew for each."""

    def __init__(
        self, launcher: Launcher, starts: Starts, groups: Groups, jobs: list[Job], visit: Visit
    ) -> None:
        self._launcher, self._starts, self._groups, self._visit = launcher, starts, groups, visit
        self._job = job = jobs[0]
        self._target = target = job.targets[visit.side]
        self._addresses = [each.targets[visit.side].case.address for each in jobs]
        self._seed = launcher.workload.seed
        group = target.case.group
        # What is prepared now may overwrite the files of an earlier preparation.
        groups.disown(job)
        self._hands_over = group is not None and visit.watched is not None
        if self._hands_over:
            self._copy = groups.copy_of_suite(job, visit.side)
        else:
            owner = f"once {group.name}" if group else "once"
            self._copy = launcher.scratch.copy_of(target.suite, target.build, visit.side, owner)
        self._folder = launcher.scratch.new_folder()
        self._process: Process | None = None
        self._forks = self._handed_over = False
        self._loading = Footprint()

    def prepare(self) -> Trace:
        case, began = self._target.case, time.time()
        try:
            if case.group is None:
                self._load()
                return Trace()
            with self._fresh_process(case.group.timeout or self._launcher.timeout(case)) as process:
                process.call("tracing.prepare", address=case.address, seed=self._seed)
                footprint = self._take(process)
        except Troubled as error:
            return Trace(trouble=str(error).removeprefix("SystemExit: "))
        if self._hands_over and footprint.doubt is None:
            self._groups.adopt(self._job, self._visit.side, self._folder, began)
            self._handed_over = True
        return Trace(running=footprint)

    def run(self, job: Job, prepared: Footprint) -> Trace:
        case = job.targets[self._visit.side].case
        try:
            with self._fresh_process(self._launcher.timeout(case)) as process:
                # A module that cannot fork may have left files in the folder where it was loaded.
                shared = case.group is not None or not self._forks
                cwd = self._folder if shared else self._launcher.scratch.new_folder()
                value = self._call(process, case, cwd)
                running = joined(prepared, self._take(process))
        except Troubled as error:
            return Trace(trouble=self._launcher.scratch.restore_paths(str(error)))
        if not shared:
            shutil.rmtree(cwd, ignore_errors=True)
        return Trace(loading=self._loading, running=running, value=value)

    def close(self) -> None:
        self._unload()
        if not self._handed_over:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _call(self, process: Process, case: FoundCase, cwd: Path) -> float | None:
        request = {"address": case.address, "attributes": self._launcher.attributes}
        try:
            process.call("open", **request, cwd=str(cwd), seed=self._seed)
        except Troubled as error:
            if error.trouble.skipped:
                return None  # The way to a skip is a trace like any other.
            raise
        try:
            value: float = process.call("tracing.call", seed=self._seed, timed=self._visit.timed)
        finally:
            if process.alive and not isinstance(sys.exception(), KeyboardInterrupt):
                process.call("close")
        return value

    @contextlib.contextmanager
    def _fresh_process(self, timeout: float) -> Iterator[Process]:
        host = self._process if self._process and self._process.alive else self._load()
        if self._forks:
            with host.fork(timeout * SLOWDOWN) as process:
                yield process
            return
        try:
            host.timeout = timeout * SLOWDOWN
            yield host
        finally:
            self._unload()

    def _load(self) -> Process:
        self._unload()
        target, method = self._target, self._job.launch_method
        if target.case.group is None:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = self._launcher.scratch.new_folder()
        # On macOS the system's own libraries do not survive a fork.
        may_fork = method == "forkserver" or (method == "auto" and sys.platform != "darwin")
        process, ahead = self._starts.entered(target, self._copy, self._folder, may_fork)
        self._process = process
        try:
            safe = process.call("load", module=target.case.module, addresses=self._addresses)
            self._loading = joined(ahead, self._take(process))
        except Troubled:
            self._unload()
            raise
        self._forks = may_fork and (safe or method == "forkserver")
        return process

    def _unload(self) -> None:
        if self._process is not None:
            # After Ctrl-C a request may be half answered, so nothing more can be asked.
            self._process.close(gently=not isinstance(sys.exception(), KeyboardInterrupt))
            self._process = None

    def _take(self, process: Process) -> Footprint:
        return take(process, self._launcher.scratch.origin(self._target.suite, self._copy))
