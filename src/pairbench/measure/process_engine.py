"""The real engine, which measures in worker processes."""

import contextlib
import time
from collections.abc import Generator, Iterator, Sequence

from pairbench.measure.discovery.search import Discoverer
from pairbench.measure.engine import Bench, Job, Outcome, SideName, Target, Workload
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.workers import Workers
from pairbench.measure.rounds.groups import Groups
from pairbench.measure.rounds.rounds import Rounds
from pairbench.measure.tracing.attempts import Attempts, Look, attempt
from pairbench.measure.tracing.visits import run_once
from pairbench.records.impact import Trace, Visit
from pairbench.records.suite import Build, Discovery, Suite


class ProcessBench:
    def __init__(self, launcher: Launcher) -> None:
        self._workers = Workers(launcher)
        self._discoverer = Discoverer(self._workers)
        self._groups = Groups(self._workers)
        self._rounds = Rounds(self._workers, self._groups)

    def discover(self, build: Build, suite: Suite, side: SideName) -> Discovery:
        return self._discoverer.discover(build, suite, side)

    def round(self, jobs: Sequence[Job], seed: int) -> Generator[Outcome, None, None]:
        return self._rounds.run(jobs, seed)

    def run_once(
        self, jobs: Sequence[Job], visit: Visit
    ) -> Generator[tuple[Job, Trace], None, None]:
        return run_once(self._workers, self._groups, jobs, visit)

    def attempt(
        self, targets: Sequence[Target], side: SideName, watched: list[str], look: Look
    ) -> Attempts:
        return attempt(self._workers, targets, side, watched, look)


class ProcessEngine:
    def now(self) -> float:
        return time.monotonic()

    @contextlib.contextmanager
    def open(self, workload: Workload) -> Iterator[Bench]:
        with Launcher.open(workload) as launcher:
            yield ProcessBench(launcher)
