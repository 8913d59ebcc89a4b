"""Case, round, verdict and run: the run file, from which all other output is made."""

from typing import Any, Literal, get_args

from msgspec import Struct

from pairbench.records.settings import DEFAULT_THRESHOLD, Direction, Options, Settings
from pairbench.records.suite import Environment

FORMAT = 1

Verdict = Literal[
    "worse",
    "failed",
    "unmeasured",
    "unsure",
    "changed",
    "gone",
    "better",
    "new",
    "skipped",
    "same",
    "untouched",
]
#: Most in need of attention first.
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Round(Struct, kw_only=True, omit_defaults=True):
    """The samples of one fresh process per side.

    `base[i]` and `head[i]` were taken next to each other. A side that has no value is empty.
    """

    #: Per call, in the case's unit.
    base: list[float]
    head: list[float]
    #: Calls in each sample, on base and on head.
    number: tuple[int, int] = (1, 1)
    #: Which side was set up and sampled first; a fair coin decides.
    head_first: bool = False
    #: Positions of the pairs in which a side lost its CPU; the round's value leaves them out.
    preempted: list[int] = []
    #: For each of those: how much of base's and of head's sample was spent waiting for the CPU.
    lost: list[tuple[float, float]] = []
    #: The round's value: a log ratio, or a difference where the case is compared by difference.
    value: float | None = None
    #: For peak memory: how far the body alone raised it, on base and on head.
    own: tuple[float, float] | None = None
    #: Each side was measured alone, from its setup to its teardown.
    apart: bool = False


class Cost(Struct, kw_only=True, omit_defaults=True):
    """Where a case's wall time went, in seconds, over both sides and all rounds."""

    #: Its share of starting interpreters and importing.
    start: float = 0.0
    #: `setup_cache`, and the setup and teardown hooks.
    setup: float = 0.0
    #: Calibration and warm-up.
    warmup: float = 0.0
    samples: float = 0.0

    @property
    def total(self) -> float:
        return self.start + self.setup + self.warmup + self.samples


class Case(Struct, kw_only=True):
    """A benchmark with its parameters and environment bound, and its verdict.

    `id` and `env` together are unique in a run.
    """

    id: str
    name: str
    #: asv's labels (so a string has its quotes), by parameter name.
    params: dict[str, str]
    env: str
    verdict: Verdict = "unmeasured"
    #: Head over base.
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    unit: str = "seconds"
    base: float | None = None
    head: float | None = None
    #: One line, for any verdict that needs explaining.
    reason: str | None = None

    #: asv's type: time, memory, peakmemory, track, or a plugin's.
    type: str = "time"
    #: Head minus base, where values can be zero or negative and there is no ratio.
    difference: float | None = None
    difference_interval: tuple[float, float] | None = None
    #: Of the log ratio.
    standard_error: float | None = None
    #: For peak memory: the body's own share, on base and on head.
    own: tuple[float, float] | None = None
    #: The first call's time on base and head, where it was far slower than the rest.
    first_call: tuple[float, float] | None = None
    threshold: float = DEFAULT_THRESHOLD
    direction: Direction | None = "lower"
    #: Why a `worse` does not fail the run: the config's reason, or that it was accepted.
    advisory: str | None = None
    #: Worse by more than `--fail-above`, and not advisory.
    blocking: bool = False
    #: Warnings that every renderer shows.
    notes: list[str] = []
    #: The traceback and the end of the output, by side ("base", "head"), where it failed.
    failures: dict[str, str] = {}
    #: The sides ("base", "head") whose setup skipped it.
    skipped: list[str] = []
    #: The shell command that measures this case again.
    reproduce: str | None = None
    cost: Cost | None = None
    rounds: list[Round] = []


class Side(Struct, frozen=True, kw_only=True):
    """The code on one side."""

    #: For people: "main", "working tree", "variant=before".
    label: str
    #: None for a ready-made interpreter, and for a working tree with uncommitted edits.
    commit: str | None = None
    #: The hash of the git tree that was built.
    tree: str | None = None
    subject: str | None = None
    #: Author time in milliseconds, as in asv's results.
    date: int | None = None


class Rule(Struct, frozen=True, kw_only=True):
    """The stopping rule's settings."""

    #: The chance that a run of unchanged code holds any `worse`.
    false_alarm_rate: float = 0.01
    #: How many cases share that chance, over all shards and commits.
    family: int = 1
    #: The level of each case's interval. It is above 95% as the rule looks after every round.
    confidence: float = 0.99


class Run(Struct, kw_only=True):
    """All that one command measured."""

    format: int = FORMAT
    #: The command: pairs, gate, continuous, history, bisect; or pyperf or callables.
    kind: str
    cases: list[Case]
    base: Side = Side(label="base")
    head: Side = Side(label="head")
    #: `running` is a run that was saved on the way and never finished.
    state: Literal["running", "interrupted", "finished"] = "finished"
    #: False where the sides were measured apart, as in two pyperf files.
    paired: bool = True
    project: str = ""
    show_commit_url: str | None = None
    environments: list[Environment] = []
    #: asv's machine fields: machine, os, arch, cpu, num_cpu, ram.
    machine: dict[str, str] = {}
    #: pyperf's description of the machine.
    metadata: dict[str, str | int | float] = {}
    #: The entries of asv's benchmarks.json (`code`, `version`, `params`, ...), by name.
    benchmarks: dict[str, dict[str, Any]] = {}
    #: A hash of the suite's files.
    suite: str = ""
    options: Options = Options()
    settings: Settings = Settings()
    rule: Rule = Rule()
    #: ISO 8601, UTC.
    started: str = ""
    #: Seconds spent and allowed, builds apart.
    elapsed: float = 0.0
    budget: float | None = None
    version: str = ""
    #: Builds that failed: the side, the command and its output.
    errors: list[str] = []
    notes: list[str] = []
