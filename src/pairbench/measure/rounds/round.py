"""The processes of one round: an interpreter per side, a fork per module, and one per case."""

import contextlib
import random
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from pairbench.measure.engine import Job, Outcome, SideName, Target
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.rounds.groups import Caches
from pairbench.measure.rounds.pacing import Pace
from pairbench.measure.rounds.sampling import CaseRound, Probe
from pairbench.records.run import Cost
from pairbench.records.suite import Trouble


class Rounds:
    """Holds what one round passes to the next: paces, caches, and modules that cannot fork."""

    def __init__(self, launcher: Launcher, caches: Caches | None = None) -> None:
        self._launcher = launcher
        self._caches = caches or Caches(launcher)
        self._paces: dict[int, Pace | None] = {}
        self._unforkable: set[str] = set()
        self._draw = random.Random()
        self._hash_seed = 0
        self._probe: Probe | None = None

    def run(
        self, jobs: Sequence[Job], seed: int, probe: Probe | None = None
    ) -> Generator[Outcome, None, None]:
        self._probe = probe
        self._draw.seed(seed)
        self._hash_seed = self._draw.getrandbits(32)
        self._caches.begin_round(jobs, self._draw.getrandbits(31))
        for same_env in _grouped(jobs, lambda job: (job.environment, job.case.source)):
            with contextlib.ExitStack() as stack:
                interpreters: dict[SideName, Process] = {}
                # A module is imported alone, as under asv, so that it costs only its own cases.
                for group in _grouped(same_env, self._group_key):
                    yield from self._run_group(group, interpreters, stack)

    def _group_key(self, job: Job) -> Hashable:
        return job.case.module, job.case.group and job.case.group.name, self._forks(job)

    def _forks(self, job: Job) -> bool:
        if job.launch_method != "auto":
            return job.launch_method == "forkserver"
        # A fork's peak memory lacks the libraries that it has not touched again; and on macOS the
        # system's own libraries do not survive one.
        return not (
            job.case.type == "peakmemory"
            or job.one_side_alive
            or job.case.module in self._unforkable
            or sys.platform == "darwin"
        )

    def _run_group(
        self, jobs: list[Job], interpreters: dict[SideName, Process], outer: contextlib.ExitStack
    ) -> Iterator[Outcome]:
        targets = {side: target for job in jobs for side, target in job.targets.items()}
        targets = dict(self._draw.sample(list(targets.items()), len(targets)))
        began = time.monotonic()
        troubles = self._caches.prepare(targets, self._hash_seed)
        cached = time.monotonic()
        with contextlib.ExitStack() as stack:
            hosts: dict[SideName, Process] = {}
            if self._forks(jobs[0]):
                usable = {side: target for side, target in targets.items() if side not in troubles}
                # If this fails, each case meets the trouble again in its own interpreter.
                with contextlib.suppress(Troubled):
                    self._start_interpreters(usable, interpreters, outer)
                    hosts = self._import(jobs, usable, interpreters, stack)
                if not self._forks(jobs[0]):
                    stack.close()
                    hosts = {}
            start, setup = (time.monotonic() - cached) / len(jobs), (cached - began) / len(jobs)
            for job in jobs:
                yield self._run_case(job, hosts, troubles, Cost(start=start, setup=setup))

    def _start_interpreters(
        self,
        targets: dict[SideName, Target],
        interpreters: dict[SideName, Process],
        stack: contextlib.ExitStack,
    ) -> None:
        """Both at once, as nothing is being measured."""
        started = {
            side: stack.enter_context(self._start(target, whole=False))
            for side, target in targets.items()
            if side not in interpreters or not interpreters[side].alive
        }
        for side, process in started.items():
            process.receive()
            interpreters[side] = process

    def _start(self, target: Target, whole: bool) -> Process:
        layout = self._draw.getrandbits(32)
        return self._launcher.start(
            target.build, target.source.adapter, self._hash_seed, layout, whole
        )

    def _import(
        self,
        jobs: list[Job],
        targets: dict[SideName, Target],
        interpreters: dict[SideName, Process],
        stack: contextlib.ExitStack,
    ) -> dict[SideName, Process]:
        hosts = {}
        for side, target in targets.items():
            host = stack.enter_context(interpreters[side].fork(self._launcher.import_timeout))
            cwd = stack.enter_context(self._working_directory(side, target))
            self._launcher.enter(
                host,
                target.build,
                target.suite,
                target.source,
                self._caches.suite(side, target),
                cwd,
            )
            hosts[side] = host
        for side, host in hosts.items():
            addresses = [job.targets[side].case.address for job in jobs if side in job.targets]
            host.send("load", module=targets[side].case.module, addresses=addresses)
        for side, host in hosts.items():
            if not host.receive():
                self._unforkable.add(targets[side].case.module)
        return hosts

    @contextlib.contextmanager
    def _working_directory(self, side: SideName, target: Target) -> Iterator[Path]:
        if target.case.group is not None:
            yield self._caches.folder(side, target)
            return
        folder = self._launcher.scratch.new_folder()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _run_case(
        self,
        job: Job,
        hosts: dict[SideName, Process],
        troubles: dict[SideName, Trouble],
        cost: Cost,
    ) -> Outcome:
        @contextlib.contextmanager
        def opener(side: SideName) -> Iterator[tuple[Process, dict[str, Any]]]:
            if side in troubles:
                raise Troubled(troubles[side])
            target = job.targets[side]
            with (
                self._working_directory(side, target) as cwd,
                self._case_process(side, target, hosts.get(side), cwd) as process,
            ):
                yield process, self._setup_request(target, cwd)

        seed = self._draw.getrandbits(64)
        case = CaseRound(job, self._paces.get(job.key), seed, self._launcher.workload.quick, cost)
        outcome = case.run(opener, self._probe)
        self._paces[job.key] = case.pace
        self._caches.observe(outcome)
        restore = self._launcher.scratch.restore_paths
        for side, trouble in outcome.troubles.items():
            outcome.troubles[side] = msgspec.structs.replace(
                trouble, reason=restore(trouble.reason), detail=restore(trouble.detail)
            )
        return outcome

    @contextlib.contextmanager
    def _case_process(
        self, side: SideName, target: Target, host: Process | None, cwd: Path
    ) -> Iterator[Process]:
        timeout = self._launcher.timeout(target.case)
        if host is not None and host.alive:
            with host.fork(timeout) as process:
                yield process
            return
        # asv's figure for peak memory includes all of asv_runner.
        with self._start(target, target.case.type == "peakmemory") as process:
            process.receive()
            self._launcher.enter(
                process,
                target.build,
                target.suite,
                target.source,
                self._caches.suite(side, target),
                cwd,
            )
            process.call("load", module=target.case.module, addresses=[target.case.address])
            process.allow(timeout)
            yield process

    def _setup_request(self, target: Target, cwd: Path) -> dict[str, Any]:
        return {
            "address": target.case.address,
            "attributes": self._launcher.attributes,
            "cwd": str(cwd),
        }


def _grouped(jobs: Sequence[Job], key: Callable[[Job], Hashable]) -> list[list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[key(job)].append(job)
    return list(groups.values())
