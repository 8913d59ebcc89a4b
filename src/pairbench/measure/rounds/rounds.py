"""One round: first the cases that fit a lane, then those that need the machine to themselves."""

import contextlib
import random
from collections import defaultdict
from collections.abc import Generator, Hashable, Sequence

from msgspec.structs import asdict, replace

from pairbench.measure.case.course import Afterwards, Course
from pairbench.measure.engine import Job, Outcome
from pairbench.measure.processes import room
from pairbench.measure.processes.hosts import Forking
from pairbench.measure.processes.lanes import Lane, Lanes, Task
from pairbench.measure.processes.workers import Parents, Workers
from pairbench.measure.rounds.batch import Batch, Result
from pairbench.measure.rounds.groups import Groups
from pairbench.records.run import Cost

# Forks of the kept interpreters all have one hash seed and one layout, which more rounds would not
# average out. So they serve only so many, unless importing again would take over so many seconds.
_KEPT_ROUNDS, _SLOW_IMPORT = 5, 2.0


class Rounds:
    """Holds what one round passes to the next. Its processes end with the launcher."""

    def __init__(self, workers: Workers, groups: Groups) -> None:
        self._workers, self._groups = workers, groups
        self._workload = workload = workers.launcher.workload
        self._cpus = workload.attributes.get("cpu_affinity") or room.cpus()
        self._lanes = min(workload.jobs or room.lanes(len(self._cpus)), len(self._cpus))
        self._courses: dict[int, Course] = {}
        self._unforkable: set[Hashable] = set()
        self._count = 0

    def run(
        self, jobs: Sequence[Job], seed: int, afterwards: Afterwards | None = None
    ) -> Generator[Outcome, None, None]:
        draw = random.Random(seed)
        self._count += 1
        self._groups.begin_round(jobs, draw.getrandbits(31))
        worn = self._count > _KEPT_ROUNDS and self._workers.import_time < _SLOW_IMPORT
        waiting = jobs
        # A case comes back whenever it steps down to a more careful protocol, so only a few times.
        while waiting:
            courses = [self._begin(job, draw.getrandbits(64), afterwards) for job in waiting]
            # A kept interpreter may hold what a side that is apart needs, such as a port.
            if worn or any(each.job.stage == "confirm" or each.is_apart for each in courses):
                self._workers.drop_kept()
            waiting = []
            with contextlib.closing(self._attempt(courses, draw)) as results:
                for course, outcome in results:
                    if outcome is None:
                        waiting.append(course.job)
                    else:
                        yield self._in_users_paths(outcome)

    def _begin(self, job: Job, seed: int, afterwards: Afterwards | None) -> Course:
        course = self._courses.setdefault(job.key, Course(job, self._workload.quick))
        course.begin(job, seed, afterwards)
        return course

    def _attempt(self, courses: list[Course], draw: random.Random) -> Generator[Result, None, None]:
        alike: dict[Hashable, list[Course]] = defaultdict(list)
        for course in courses:
            alike[_batch_key(course)].append(course)
        with contextlib.ExitStack() as stack:
            parents = stack.enter_context(Parents(self._workers, draw.getrandbits(64)))
            in_lanes: list[Task[Result]] = []
            in_turn: list[Task[Result]] = []
            batches = []
            for members in alike.values():
                forking, seed = self._forking(members[0].job), draw.getrandbits(64)
                batch = Batch(self._workers, parents, self._groups, members, forking, seed)
                batches.append(stack.enter_context(batch))
                (in_lanes if members[0].fits_a_lane else in_turn).extend(batch.tasks())
            if (count := min(self._lanes, len(in_lanes))) > 1:
                lanes = Lanes[Result](count, self._cpus, lambda: self._workers.memory_is_short)
                with contextlib.closing(lanes.run(in_lanes)) as results:
                    for course, outcome in results:
                        yield course, outcome and _shared_among(count, outcome)
            for task in in_turn if count > 1 else in_lanes + in_turn:
                yield from task(Lane())
            for batch in batches:
                if any(host.lost_in_forks for host in batch.hosts.values()):
                    self._unforkable.add(_module(batch.job))

    def _forking(self, job: Job) -> Forking:
        if job.launch_method == "forkserver":
            return "always"
        return "never" if _module(job) in self._unforkable else "if safe"

    def _in_users_paths(self, outcome: Outcome) -> Outcome:
        restore = self._workers.launcher.scratch.restore_paths
        outcome.notes = list(map(restore, outcome.notes))
        if outcome.protocol is not None:
            outcome.protocol = replace(outcome.protocol, why=restore(outcome.protocol.why))
        outcome.troubles = {
            side: replace(trouble, reason=restore(trouble.reason), detail=restore(trouble.detail))
            for side, trouble in outcome.troubles.items()
        }
        return outcome


def _module(job: Job) -> Hashable:
    return job.origin, job.case.module


def _batch_key(course: Course) -> Hashable:
    job = course.job
    launch = job.launch_method, job.case.type == "peakmemory"
    how = course.fits_a_lane, course.takes_shortcuts, course.is_apart, job.stage
    return _module(job), job.case.group and job.case.group.name, frozenset(job.targets), launch, how


def _shared_among(lanes: int, outcome: Outcome) -> Outcome:
    """So that the cases' costs add up to the run's time. A case in turns had all the lanes."""
    lanes = 1 if outcome.protocol and outcome.protocol.pairing != "lockstep" else lanes
    outcome.cost = Cost(**{name: spent / lanes for name, spent in asdict(outcome.cost).items()})
    return outcome
