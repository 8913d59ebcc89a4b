"""One round of many cases: which of them share an interpreter, a module and a group."""

import contextlib
import random
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from pairbench.measure.engine import Job, Outcome, SideName
from pairbench.measure.processes.interpreters import Interpreters
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.rounds.case_round import CaseRound
from pairbench.measure.rounds.groups import Groups
from pairbench.measure.rounds.hosts import Hosts
from pairbench.measure.rounds.method import Method
from pairbench.measure.rounds.modules import Modules
from pairbench.measure.rounds.stage import Probe
from pairbench.records.run import Cost


class Rounds:
    """Holds what one round passes to the next. Its processes end with the launcher."""

    def __init__(self, launcher: Launcher, groups: Groups | None = None) -> None:
        self._launcher = launcher
        self._groups = groups or Groups(launcher)
        launcher.callback(self._groups.close)
        self._modules = Modules()
        self._interpreters: dict[Hashable, Interpreters] = {}
        self._methods: dict[int, Method] = {}
        self._draw = random.Random()
        self._probe: Probe | None = None

    def run(
        self, jobs: Sequence[Job], seed: int, probe: Probe | None = None
    ) -> Generator[Outcome, None, None]:
        self._probe = probe
        self._draw.seed(seed)
        self._groups.begin_round(jobs, self._draw.getrandbits(31))
        for job in jobs:
            if job.key not in self._methods:
                self._methods[job.key] = Method(job, apart=job.apart, setup_once=job.setup_once)
        for interpreters in self._interpreters.values():
            interpreters.keep_only(set(map(self._family, jobs)))
        for family in _grouped(jobs, self._family):
            # A case comes back whenever its method changes, which it can only a few times.
            while family:
                family = yield from self._run_family(family)

    def _family(self, job: Job) -> Hashable:
        return job.environment, job.target.source.adapter, self._modules.family(job)

    def _batch(self, job: Job) -> Hashable:
        """A module is loaded alone, so that a slow or broken one costs only its own cases."""
        launch = self._modules.launch(job, self._methods[job.key].apart)
        return (
            Modules.key(job),
            job.case.group and job.case.group.name,
            launch,
            frozenset(job.targets),
        )

    def _run_family(self, jobs: list[Job]) -> Generator[Outcome, None, list[Job]]:
        again: list[Job] = []
        with contextlib.ExitStack() as stack:
            with self._charging(jobs, "start"):
                parents, ahead = self._parents(jobs, stack)
            for batch in _grouped(jobs, self._batch):
                for job, outcome in self._run_batch(batch, parents):
                    method = self._methods[job.key]
                    if outcome and outcome.troubles and ahead and not method.worked_ahead:
                        self._modules.distrust([job])
                        outcome = None
                    if outcome is None:
                        again.append(job)
                    else:
                        method.worked_ahead |= ahead
                        yield self._completed(outcome, method)
        return again

    def _parents(
        self, jobs: Sequence[Job], stack: contextlib.ExitStack
    ) -> tuple[dict[SideName, Process], bool]:
        """A process on each side to fork from, and whether it has imported anything ahead."""
        jobs = [job for job in jobs if self._modules.launch(job, False) != "spawn"]
        if not jobs:
            return {}, False
        builds = {side: target.build for job in jobs for side, target in job.targets.items()}
        adapter = jobs[0].target.source.adapter
        key = jobs[0].environment, adapter, frozenset(builds)
        if key not in self._interpreters:
            made = Interpreters(self._launcher, builds, adapter, self._draw.getrandbits(64))
            self._interpreters[key] = self._launcher.enter_context(made)
        imports, with_late = (self._modules.common_imports(jobs, late) for late in (False, True))
        renew = any(self._methods[job.key].could_be_layout for job in jobs)
        try:
            sides = self._interpreters[key].sides(self._family(jobs[0]), imports, with_late, renew)
            return stack.enter_context(sides), any(imports.values())
        except Troubled:
            if not any(imports.values()):
                return {}, False  # Each case meets the trouble again in its own interpreter.
            self._modules.distrust(jobs)
            return self._parents(jobs, stack)

    def _run_batch(
        self, jobs: list[Job], parents: Mapping[SideName, Process]
    ) -> Iterator[tuple[Job, Outcome | None]]:
        groups, methods = self._groups, [self._methods[job.key] for job in jobs]
        sides = self._draw.sample(sorted(jobs[0].targets), len(jobs[0].targets))
        with self._charging(jobs, "setup"):
            if groups.redraw(jobs[0], sides, any(method.leans for method in methods)):
                for method in self._methods.values():
                    if groups.are_one(method.job, jobs[0]):
                        method.start_over()
        for method in methods:
            if (why := groups.conflict(method.job)) and not method.apart:
                method.go_apart(why)
        launch = self._modules.launch(jobs[0], methods[0].apart)
        seed = self._draw.getrandbits(64)
        with Hosts(self._launcher, self._modules, groups, parents, jobs, launch, seed) as hosts:
            cases = [
                CaseRound(self._launcher, hosts, method, self._draw.getrandbits(64), self._probe)
                for method in methods
            ]
            if jobs[0].case.group is not None:
                self._side_by_side(cases, sides, hosts)
            if any(not case.method.apart for case in cases) and not groups.conflict(jobs[0]):
                with self._charging(jobs, "setup"):
                    failed = groups.prepare(jobs[0], sides)
                with self._charging(jobs, "start"):
                    hosts.load(side for side in sides if side not in failed)
            for case in cases:
                yield case.job, case.finish(groups, overhead=case.method.cost.start)

    def _side_by_side(
        self, cases: Sequence[CaseRound], sides: Sequence[SideName], hosts: Hosts
    ) -> None:
        """Run a group's cases on one side before the other is prepared, where that could matter."""
        groups, job = self._groups, cases[0].job
        doubted = any(case.method.doubts_group for case in cases)
        first = [case for case in cases if case.runs_alone and not case.method.was_paired]
        if doubted or groups.conflict(job):
            groups.release(job, sides)
            first = [case for case in cases if case.runs_alone]
        # A side that a trace has prepared must run before the other can overwrite its files.
        ready = groups.prepared_sides(job)
        for side in sorted(sides, key=lambda side: side not in ready) if first else ():
            with self._charging([case.job for case in cases], "setup"):
                groups.prepare(job, [side])
            for case in first:
                case.run_alone(side)
            if groups.conflict(job):
                hosts.unload()
                groups.release(job, [side])

    @contextlib.contextmanager
    def _charging(self, jobs: Sequence[Job], account: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        share = (time.monotonic() - began) / len(jobs)
        for cost in (self._methods[job.key].cost for job in jobs):
            setattr(cost, account, getattr(cost, account) + share)

    def _completed(self, outcome: Outcome, method: Method) -> Outcome:
        outcome.cost, method.cost = method.cost, Cost()
        outcome.restart, method.restart = method.restart, False
        restore = self._launcher.scratch.restore_paths
        outcome.notes = list(map(restore, outcome.notes))
        outcome.troubles = {
            side: replace(trouble, reason=restore(trouble.reason), detail=restore(trouble.detail))
            for side, trouble in outcome.troubles.items()
        }
        return outcome


def _grouped(jobs: Sequence[Job], key: Callable[[Job], Hashable]) -> list[list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[key(job)].append(job)
    return list(groups.values())
