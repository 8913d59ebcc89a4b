"""The real engine, which measures in worker processes."""

import contextlib
import time
from collections.abc import Generator, Iterator, Sequence

from pairbench.measure.discovery import discover
from pairbench.measure.engine import Bench, Job, Outcome, SideName, Workload
from pairbench.measure.processes.guardian import guarded_scratch
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.scratch import Scratch
from pairbench.measure.rounds.round import Rounds
from pairbench.records.suite import Build, Discovery, Suite


class ProcessBench:
    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._rounds = Rounds(launcher)

    def discover(self, build: Build, suite: Suite, side: SideName) -> Discovery:
        return discover(self._launcher, build, suite, side)

    def round(self, jobs: Sequence[Job], seed: int) -> Generator[Outcome, None, None]:
        return self._rounds.run(jobs, seed)


class ProcessEngine:
    def now(self) -> float:
        return time.monotonic()

    @contextlib.contextmanager
    def open(self, workload: Workload) -> Iterator[Bench]:
        with guarded_scratch() as root:
            yield ProcessBench(Launcher(workload, Scratch(root)))
