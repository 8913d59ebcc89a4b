"""The real engine, which measures in worker processes."""

import contextlib
import time
from collections.abc import Generator, Iterator, Sequence

from pairbench.measure.discovery import Discoverer
from pairbench.measure.engine import Bench, Job, Outcome, SideName, Workload
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.rounds.groups import Groups
from pairbench.measure.rounds.round import Rounds
from pairbench.measure.tracing import run_once
from pairbench.records.impact import Trace, Visit
from pairbench.records.suite import Build, Discovery, Suite


class ProcessBench:
    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._discoverer = Discoverer(launcher)
        self._groups = Groups(launcher)
        self._rounds = Rounds(launcher, self._groups)

    def discover(self, build: Build, suite: Suite, side: SideName) -> Discovery:
        return self._discoverer.discover(build, suite, side)

    def round(self, jobs: Sequence[Job], seed: int) -> Generator[Outcome, None, None]:
        return self._rounds.run(jobs, seed)

    def run_once(
        self, jobs: Sequence[Job], visit: Visit
    ) -> Generator[tuple[Job, Trace], None, None]:
        return run_once(self._launcher, self._groups, jobs, visit)


class ProcessEngine:
    def now(self) -> float:
        return time.monotonic()

    @contextlib.contextmanager
    def open(self, workload: Workload) -> Iterator[Bench]:
        with Launcher.open(workload) as launcher:
            yield ProcessBench(launcher)
