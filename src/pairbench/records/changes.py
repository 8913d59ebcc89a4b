"""The steps that `changes` and `bisect` find."""

from typing import Literal

from msgspec import Struct

from pairbench.records.settings import DEFAULT_THRESHOLD

FORMAT = 1


class Commit(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A commit that has results. Its subject and tags are known only from the repository."""

    hash: str
    #: Author time in milliseconds, as in asv's results.
    date: int | None = None
    subject: str | None = None
    tags: tuple[str, ...] = ()


class Change(Struct, kw_only=True):
    """One case's move to a new level."""

    id: str
    name: str
    params: dict[str, str]
    env: str
    #: The new level over the old. None where values can be zero or negative.
    ratio: float | None
    interval: tuple[float, float] | None
    #: The full hash of the likeliest first commit at the new level.
    commit: str
    #: The last commit surely at the old level, and the first surely at the new.
    commit_range: tuple[str, str]

    machine: str = ""
    #: Found in the results of `pairbench history`, which may lie beside asv's own.
    paired: bool = False
    #: `changed` where neither the unit nor a setting says which way is better.
    verdict: Literal["worse", "better", "changed"] = "changed"
    #: A drift is spread over `commit_range`, and its `commit` is where it starts.
    shape: Literal["step", "drift"] = "step"
    unit: str = "seconds"
    #: The old level and the new, in the case's unit.
    before: float | None = None
    after: float | None = None
    #: The new level minus the old, where there is no ratio.
    difference: float | None = None
    difference_interval: tuple[float, float] | None = None
    #: The commit of a later change that brought the case back to its old level.
    recovered_at: str | None = None
    #: Most cases moved here together, and nothing in the results says that the runner did it.
    suite_wide: bool = False


class RunnerChange(Struct, kw_only=True):
    """A jump of the whole suite together, given once instead of for each case."""

    machine: str
    env: str
    commit: str
    commit_range: tuple[str, str]
    #: The typical case's new level over its old.
    ratio: float | None
    #: How many cases were measured across it.
    cases: int
    #: Why it is put down to the runner, or that a change in the code would look the same.
    evidence: str
    #: False where every case moved and the results do not say whether the runner changed.
    certain: bool = True


class MethodChange(Struct, kw_only=True):
    """A change in how a case is measured. Values on its two sides are never compared."""

    id: str
    name: str
    params: dict[str, str]
    env: str
    machine: str
    #: The first commit measured in the new way.
    commit: str
    #: What differs: the benchmark's version hash, or its calls per sample.
    cause: Literal["version", "number"]
    old: str
    new: str


class Changes(Struct, kw_only=True):
    """What `--json` writes for `changes` and `bisect`."""

    format: int = FORMAT
    #: The command: changes or bisect.
    kind: str = "changes"
    #: Those of one commit are adjacent. The largest come first, among commits and within each.
    changes: list[Change]
    #: Jumps that only a case's newest result shows, and that may be outliers.
    unconfirmed: list[Change] = []
    runner_changes: list[RunnerChange] = []
    method_changes: list[MethodChange] = []
    #: The commits that were searched, oldest first.
    commits: list[Commit] = []
    #: How many series were searched: one for each case, machine and environment.
    series: int = 0
    #: Smaller changes are left out.
    threshold: float = DEFAULT_THRESHOLD
    #: The level of each `interval` and `commit_range`.
    confidence: float = 0.95
    notes: list[str] = []
