"""Running each case once on one side, outside the rounds, to see what it reaches."""

import contextlib
import functools
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from pairbench.measure.engine import Job, Target
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled
from pairbench.records.impact import Footprint, Place, Trace, Visit
from pairbench.records.suite import FoundCase

#: Tracing makes Python code up to about this much slower, and so its timeouts longer.
_SLOWDOWN = 5


@runtime_checkable
class TracingBench(Protocol):
    def run_once(
        self, jobs: Sequence[Job], visit: Visit
    ) -> Generator[tuple[Job, Trace], None, None]:
        """Run each job on one side. Closing the generator ends that early."""


def run_once(
    launcher: Launcher, jobs: Sequence[Job], visit: Visit
) -> Generator[tuple[Job, Trace], None, None]:
    """One process at a time runs, so that fixed ports and paths do no harm."""
    groups: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        target = job.targets[visit.side]
        case = target.case
        groups[target.suite, case.source, case.module, case.group, job.launch_method].append(job)
    for group in groups.values():
        with contextlib.closing(_Host(launcher, group, visit)) as host:
            prepared = host.prepare()
            for job in group:
                yield job, prepared if prepared.trouble else host.run(job, prepared.running)


class _Host:
    """A module that is loaded once and forked for each case, or else loaded anew for each."""

    def __init__(self, launcher: Launcher, jobs: list[Job], visit: Visit) -> None:
        self._launcher, self._visit = launcher, visit
        self._target = target = jobs[0].targets[visit.side]
        self._addresses = [job.targets[visit.side].case.address for job in jobs]
        self._method = jobs[0].launch_method
        group = target.case.group
        # A copy of its own, so that no round finds what this run leaves beside the suite's files.
        owner = f"once {target.case.module} {group.name}" if group else "once"
        self._copy = launcher.scratch.copy_of(target.suite, target.build, visit.side, owner)
        self._mirror, self._origin = launcher.scratch.origin(target.suite, self._copy)
        self._folder = launcher.scratch.new_folder()
        self._process: Process | None = None
        self._forks = False
        self._loading = Footprint()
        self._real = functools.cache(self._real_path)

    def prepare(self) -> Trace:
        case = self._target.case
        try:
            if case.group is None:
                self._load()
                return Trace()
            timeout = case.group.timeout or self._launcher.timeout(case)
            with self._fresh_process(timeout * _SLOWDOWN) as process:
                process.call("tracing.prepare", address=case.address, seed=self._seed)
                return Trace(running=self._take(process))
        except Troubled as error:
            return Trace(trouble=str(error).removeprefix("SystemExit: "))

    def run(self, job: Job, prepared: Footprint) -> Trace:
        case = job.targets[self._visit.side].case
        try:
            with self._fresh_process(self._launcher.timeout(case) * _SLOWDOWN) as process:
                # A module that cannot fork may have left files in the folder where it was loaded.
                shared = case.group is not None or not self._forks
                cwd = self._folder if shared else self._launcher.scratch.new_folder()
                value = self._call(process, case, cwd)
                running = _joined(prepared, self._take(process))
        except Troubled as error:
            return Trace(trouble=str(error))
        if not shared:
            shutil.rmtree(cwd, ignore_errors=True)
        return Trace(loading=self._loading, running=running, value=value)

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

    def close(self) -> None:
        self._unload()
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def _seed(self) -> int:
        return self._launcher.workload.seed

    @contextlib.contextmanager
    def _fresh_process(self, timeout: float) -> Iterator[Process]:
        host = self._process if self._process and self._process.alive else self._load()
        if self._forks:
            with host.fork(timeout) as process:
                yield process
            return
        try:
            host.timeout = timeout
            yield host
        finally:
            self._unload()

    def _load(self) -> Process:
        self._unload()
        launcher, target = self._launcher, self._target
        if target.case.group is None:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = launcher.scratch.new_folder()
        process = self._process = launcher.start(target.build, target.source.adapter, self._seed, 0)
        try:
            process.receive()
            process.call("tracing.begin", **self._places(target))
            launcher.enter(
                process, target.build, target.suite, target.source, self._copy, self._folder
            )
            process.timeout = launcher.import_timeout * _SLOWDOWN
            safe = process.call("load", module=target.case.module, addresses=self._addresses)
            safe &= sys.platform != "darwin"
            self._loading = self._take(process)
        except Troubled:
            self._unload()
            raise
        self._forks = safe if self._method == "auto" else self._method == "forkserver"
        return process

    def _unload(self) -> None:
        if self._process is not None:
            # After Ctrl-C a request may be half answered, so nothing more can be asked.
            self._process.close(gently=not isinstance(sys.exception(), KeyboardInterrupt))
            self._process = None

    def _places(self, target: Target) -> dict[str, Any]:
        return {
            "traced": self._visit.watched is not None,
            "own": self._visit.watched or [],
            "build": os.path.realpath(target.build.install_root or ""),
            "suite": [os.path.realpath(self._mirror), str(target.suite.folder.resolve())],
        }

    def _take(self, process: Process) -> Footprint:
        def places(found: list[Place]) -> frozenset[Place]:
            return frozenset((self._real(path), line) for path, line in found)

        taken = process.call("tracing.take")
        return Footprint(
            direct=places(taken["direct"]),
            imports=frozenset(
                ((self._real(p), n), places(ran)) for (p, n), ran in taken["imports"]
            ),
            modules=frozenset(map(self._real, taken["modules"])),
            packages=frozenset(taken["packages"]),
            variables=frozenset(taken["variables"]),
            doubt=taken["doubt"],
        )

    def _real_path(self, path: str) -> str:
        """The build's or the user's own file, rather than a link to it or a copy."""
        real, mirror = Path(path).resolve(), self._mirror.resolve()
        if real.is_relative_to(mirror):
            real = self._origin / real.relative_to(mirror)
        return f"{real}/" if path.endswith("/") else str(real)


def _joined(first: Footprint, second: Footprint) -> Footprint:
    return Footprint(
        direct=first.direct | second.direct,
        imports=first.imports | second.imports,
        modules=first.modules | second.modules,
        packages=first.packages | second.packages,
        variables=first.variables | second.variables,
        doubt=first.doubt or second.doubt,
    )
