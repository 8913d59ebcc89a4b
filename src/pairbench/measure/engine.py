"""The small interface behind which all measuring happens, so that a fake can stand in for it."""

from collections.abc import Generator, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal
from typing import Protocol as Interface

from msgspec import Struct

from pairbench.records.protocol import Protocol, Stage
from pairbench.records.run import Cost, Round
from pairbench.records.settings import DEFAULT_THRESHOLD, LaunchMethod
from pairbench.records.suite import Build, Discovery, FoundCase, Source, Suite, Trouble

SideName = Literal["base", "head"]
SIDES: tuple[SideName, SideName] = ("base", "head")


class Workload(Struct, frozen=True, kw_only=True):
    """What holds for every case of a run."""

    seed: int = 0
    #: One call of each case, and no warm-up.
    quick: bool = False
    #: Each timed case also gives the peak that a call allocates.
    memory: bool = False
    attributes: dict[str, Any] = {}
    #: For importing a module, and for a benchmark that names none.
    timeout: float = 60.0
    #: Discovery may leave out the modules that hold no case which these patterns match.
    patterns: tuple[str, ...] = ()
    #: Seconds for the whole run, of which discovery takes only a part.
    budget: float | None = None
    #: The most lanes. None leaves that to the machine.
    jobs: int | None = None
    #: Base and head, in each environment.
    builds: tuple[tuple[Build, Build], ...] = ()


class Target(Struct, frozen=True, kw_only=True):
    """A case on one side."""

    build: Build
    suite: Suite
    case: FoundCase

    @property
    def source(self) -> Source:
        return self.suite.sources[self.case.source]


class Job(Struct, frozen=True, kw_only=True):
    """A case to measure, on the sides that have it."""

    #: The case's position in the run.
    key: int
    environment: str
    targets: dict[SideName, Target]
    threshold: float = DEFAULT_THRESHOLD
    stage: Stage = "screen"
    #: Measure each side alone, from its setup to its teardown.
    apart: bool = False
    #: Whether calls share one setup in each process. None leaves it to what the engine sees.
    setup_once: bool | None = None
    launch_method: LaunchMethod = "auto"

    @property
    def target(self) -> Target:
        """Either side's, for what both have in common."""
        return next(iter(self.targets.values()))

    @property
    def origin(self) -> Hashable:
        """Equal for the jobs whose modules and groups of one name are the same."""
        suites = frozenset(target.suite for target in self.targets.values())
        return self.environment, suites, self.case.source

    @property
    def case(self) -> FoundCase:
        return self.target.case


class Outcome(Struct, kw_only=True):
    """What one round of one case gave."""

    job: Job
    round: Round
    troubles: dict[SideName, Trouble]
    notes: list[str]
    cost: Cost
    protocol: Protocol | None = None
    #: Its control disagrees so far, so that this round must not be its last.
    doubted: bool = False
    #: The case's earlier rounds were measured in a way that misled, and are no evidence.
    restart: bool = False
    #: The first call on base and on head, where it was far slower than the rest.
    first_call: tuple[float, float] | None = None


class Bench(Interface):
    """A suite that is ready to be measured."""

    def discover(self, build: Build, suite: Suite, side: SideName) -> Discovery:
        """List the cases. May be called for both sides at once, from two threads."""

    def round(self, jobs: Sequence[Job], seed: int) -> Generator[Outcome, None, None]:
        """Measure each job once, in fresh processes. Closing the generator ends the round early."""


class Engine(Interface):
    def now(self) -> float:
        """Seconds on a clock that only goes forward."""

    def open(self, workload: Workload) -> AbstractContextManager[Bench]:
        """No process and no scratch file outlives the context."""
