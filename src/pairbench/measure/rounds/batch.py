"""The cases of a round that have their module, their group and their sides in common."""

import contextlib
import functools
import random
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from pairbench.measure.case.course import Course
from pairbench.measure.engine import Job, Outcome, SideName
from pairbench.measure.processes.asking import on_each
from pairbench.measure.processes.hosts import CaseProcess, Forking, Host, needs_new_interpreter
from pairbench.measure.processes.lanes import Lane, Task
from pairbench.measure.processes.process import Process, SidesTroubled
from pairbench.measure.processes.workers import Parents, Workers
from pairbench.measure.rounds.groups import Groups
from pairbench.records.protocol import Protocol

#: Without an outcome, the case must be measured again.
Result = tuple[Course, Outcome | None]


class Batch(contextlib.ExitStack):
    """Its processes end with its last task."""

    def __init__(
        self,
        workers: Workers,
        parents: Parents,
        groups: Groups,
        courses: Sequence[Course],
        forking: Forking,
        seed: int,
    ) -> None:
        super().__init__()
        self._workers, self._parents, self._groups = workers, parents, groups
        self._courses, self.job = courses, courses[0].job
        draw = random.Random(seed)
        self._seed = draw.getrandbits(32)
        self._sides = draw.sample(sorted(self.job.targets), len(self.job.targets))
        self.hosts = {
            side: self.enter_context(
                Host(
                    workers.launcher,
                    functools.partial(self._start_worker, side),
                    [course.job.targets[side] for course in courses],
                    "never" if needs_new_interpreter(self.job) else forking,
                )
            )
            for side in self._sides
        }
        self._lock = threading.Lock()
        self._unfinished = 0

    def tasks(self) -> list[Task[Result]]:
        """Cases that work in one folder, or have one side alive, cannot run beside each other."""
        together = self.job.case.group is not None or self._courses[0].is_apart
        parts = [self._courses] if together else [[course] for course in self._courses]
        self._unfinished = len(parts)
        return [functools.partial(self._run, part) for part in parts]

    def _start_worker(self, side: SideName, cwd: Path) -> Process:
        """The cheapest that this stage allows. Both sides come the same way, for the same luck."""
        job, workers, course = self.job, self._workers, self._courses[0]
        # A group has its own copy of the suite.
        own = job.case.group or needs_new_interpreter(job) or course.is_apart
        if own or not course.takes_shortcuts:
            return self._new_worker(side, cwd)
        kept = {s: workers.kept(target, s) for s, target in job.targets.items()}
        if job.stage == "screen" and all(kept.values()) and (process := kept[side]):
            return process.fork(workers.launcher.import_timeout)
        if all(map(workers.company, job.targets.values())):
            return self._parents.fork_loaded(job, side, functools.partial(self._new_worker, side))
        return self._new_worker(side, cwd)

    def _new_worker(self, side: SideName, cwd: Path) -> Process:
        workers, target = self._workers, self.job.targets[side]
        if needs_new_interpreter(self.job):
            process = workers.spawn(target.build, self._seed)
        else:
            process = self._parents.fork({s: t.build for s, t in self.job.targets.items()}, side)
        return workers.enter(process, target, self._groups.copy_of_suite(self.job, side), cwd)

    def _start(
        self, job: Job, sides: Sequence[SideName], stack: contextlib.ExitStack
    ) -> dict[SideName, CaseProcess]:
        if troubles := self._groups.troubles(job, sides):
            raise SidesTroubled(troubles)
        timeout = self._workers.launcher.timeout(job.case)
        stacks = {side: stack.enter_context(contextlib.ExitStack()) for side in sides}
        return on_each(
            sides,
            lambda side: self.hosts[side].start(
                job.targets[side], self._groups.folder(job, side), timeout, stacks[side]
            ),
        )

    def _run(self, courses: Sequence[Course], lane: Lane) -> Iterator[Result]:
        groups, job = self._groups, self.job
        with self._preparing(courses):
            groups.begin(job, self._sides)
        if why := groups.conflict(job):
            for course in courses:
                if not course.is_apart:
                    course.switch(Protocol(pairing="apart", why=why))
        outside = groups.reaches_outside(job)
        if alone := [course for course in courses if course.wants_alone(outside)]:
            with lane.whole_machine():
                self._one_side_at_a_time(alone, outside)
        with self._preparing(courses):
            if any(course.is_paired for course in courses):
                groups.prepare(job, self._sides)
                groups.find_out_if_it_varies(job, self._sides)
        for course in courses:
            outcome = course.finish(self._start, lane, outside)
            if outcome and outcome.protocol and groups.varies(job):
                outcome.protocol = replace(outcome.protocol, redrawn=True)
            yield course, outcome
        with self._lock:
            self._unfinished -= 1
            last = not self._unfinished
        if last:
            self.close()

    def _one_side_at_a_time(self, courses: Sequence[Course], outside: bool) -> None:
        """A side runs before the other's preparation can overwrite what it needs."""
        groups, job, apart = self._groups, self.job, courses[0].is_apart
        for side in groups.newest_first(job, self._sides):
            with self._preparing(courses):
                groups.prepare_last(job, side) if outside else groups.prepare(job, [side])
            for course in courses:
                course.run_alone(self._start, side)
            if apart:
                self.hosts[side].unload()
            if groups.conflict(job):
                groups.release(job, [side])
        if apart and not groups.conflict(job):
            with self._preparing(courses):
                groups.find_out_if_it_varies(job, self._sides)

    @contextlib.contextmanager
    def _preparing(self, courses: Sequence[Course]) -> Iterator[None]:
        began = time.monotonic()
        yield
        for course in courses:
            course.cost.setup += (time.monotonic() - began) / len(courses)
