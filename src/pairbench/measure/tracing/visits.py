"""One visit to each case: its module's load, its group's preparation and one call."""

import contextlib
import sys
import time
from collections import defaultdict
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec

from pairbench.measure.case.samples import Outside
from pairbench.measure.engine import SIDES, Job, Target
from pairbench.measure.processes.hosts import CaseProcess, Forking, Host
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.processes.workers import Workers
from pairbench.measure.rounds.groups import Groups
from pairbench.measure.tracing.starts import SLOWDOWN, Starts, joined, take
from pairbench.records.impact import Footprint, Trace, Visit


@runtime_checkable
class TracingBench(Protocol):
    def run_once(
        self, jobs: Sequence[Job], visit: Visit
    ) -> Generator[tuple[Job, Trace], None, None]:
        """Run each job on one side. Closing the generator ends that early."""


def run_once(
    workers: Workers, groups: Groups, jobs: Sequence[Job], visit: Visit
) -> Generator[tuple[Job, Trace], None, None]:
    """One case at a time is alive, so that fixed ports and paths do no harm."""
    batches: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        batches[job.origin, job.case.module, job.case.group, job.launch_method].append(job)
    with Starts(workers, visit, shares_imports=len(batches) > 1) as starts:
        for batch in batches.values():
            with _Module(workers, groups, starts, batch, visit) as module:
                prepared = module.prepare()
                for job in batch:
                    target = job.targets[visit.side]
                    yield (
                        job,
                        prepared if prepared.trouble else module.run(target, prepared.running),
                    )


class _Module(contextlib.ExitStack):
    def __init__(
        self, workers: Workers, groups: Groups, starts: Starts, jobs: list[Job], visit: Visit
    ) -> None:
        super().__init__()
        self._launcher, self._starts, self._visit = workers.launcher, starts, visit
        scratch, targets = self._launcher.scratch, [job.targets[visit.side] for job in jobs]
        self._target = target = targets[0]
        group, method = target.case.group, jobs[0].launch_method
        self._job, self._groups = jobs[0], groups
        # What is prepared now may overwrite the files of an earlier preparation.
        groups.release(self._job, SIDES)
        if group:
            self._copy = groups.copy_of_suite(self._job, visit.side)
        else:
            self._copy = scratch.copy_of(target.suite, target.build, visit.side, "once")
        self._folder = scratch.new_folder() if group else None
        # On macOS the system's own libraries do not survive a fork.
        self._may_fork = method == "forkserver" or (method == "auto" and sys.platform != "darwin")
        forking: Forking = "always" if method == "forkserver" else "if safe"
        self._host = self.enter_context(
            Host(
                self._launcher,
                self._start,
                targets,
                forking if self._may_fork else "never",
                self._note_loading,
            )
        )
        self._loading = Footprint()

    def prepare(self) -> Trace:
        case = self._target.case
        if case.group is None or self._folder is None:
            return Trace()
        began, seed = time.time(), self._launcher.workload.seed
        try:
            with contextlib.ExitStack() as stack:
                process, opening, own = self._process(self._target, case.group.timeout, stack)
                process.call("watching.files.watch")
                request = {"address": case.address, "cwd": opening["cwd"], "seed": seed}
                process.call("tracing.requests.prepare", **request)
                footprint = self._take(process)
                seen = msgspec.convert(process.call("watching.files.report", **own), Outside)
        except Troubled as error:
            return Trace(trouble=str(error).removeprefix("SystemExit: "))
        if footprint.doubt is None:
            self._groups.adopt(self._job, self._visit.side, self._folder, began, seen)
        return Trace(running=footprint)

    def run(self, target: Target, prepared: Footprint) -> Trace:
        try:
            with contextlib.ExitStack() as stack:
                started = self._process(target, None, stack)
                value = self._call(started)
                running = joined(prepared, self._take(started.process))
        except Troubled as error:
            return Trace(trouble=self._launcher.scratch.restore_paths(str(error)))
        return Trace(loading=self._loading, running=running, value=value)

    def _process(
        self, target: Target, timeout: float | None, stack: contextlib.ExitStack
    ) -> CaseProcess:
        timeout = SLOWDOWN * (timeout or self._launcher.timeout(target.case))
        return self._host.start(target, self._folder, timeout, stack)

    def _call(self, started: CaseProcess) -> float | None:
        process, seed = started.process, self._launcher.workload.seed
        try:
            process.call("open", **started.opening, seed=seed)
        except Troubled as error:
            if error.trouble.skipped:
                return None  # The way to a skip is a trace like any other.
            raise
        try:
            value: float = process.call("tracing.requests.call", seed=seed, timed=self._visit.timed)
        finally:
            if process.alive and not isinstance(sys.exception(), KeyboardInterrupt):
                process.call("close")
        return value

    def _start(self, cwd: Path) -> Process:
        process, self._loading = self._starts.entered(self._target, self._copy, cwd, self._may_fork)
        return process

    def _note_loading(self, process: Process) -> None:
        self._loading = joined(self._loading, self._take(process))

    def _take(self, process: Process) -> Footprint:
        return take(process, self._launcher.scratch)
