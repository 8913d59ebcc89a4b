"""Commits measured against anchors: what `history` stores, and what it reports."""

from typing import Literal, NamedTuple

from msgspec import Struct

from pairbench.records.run import Run, Side

FORMAT = 1


class SeriesKey(NamedTuple):
    """Values are compared only within one series."""

    env: str
    id: str
    #: asv's hash of the benchmark's code.
    version: str | None


class Shift(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How far head is from base."""

    #: A log ratio; or a difference, in the case's unit.
    center: float
    #: How far its 99% interval reaches on each side.
    reach: float
    by_difference: bool = False


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one comparison says about one case at its head commit."""

    id: str
    version: str | None
    state: Literal["measured", "failed", "skipped"]
    #: The value as measured, drift and all. It sets the level where a series starts.
    value: float | None = None
    #: From the anchor. None where the commit has no anchor and becomes one.
    shift: Shift | None = None
    #: Whether the value depends on how fast the machine was that day.
    drifts: bool = False
    rounds: int = 0
    #: Calls in each sample.
    number: int = 1
    reason: str | None = None
    #: The anchor is the commit before, and what differs from it cannot reach the case.
    untouched: bool = False
    #: As in the run file's case. Older files leave these to asv's benchmarks.json.
    name: str | None = None
    params: dict[str, str] = {}
    unit: str = "seconds"
    type: str = "time"


class Link(Struct, frozen=True, kw_only=True):
    """One commit against one anchor in one environment: a file of the store. It never changes."""

    format: int = FORMAT
    env: str
    commit: Side
    anchor: Side
    entries: list[Entry] = []
    #: The run file beside it, which holds the rounds.
    run: str | None = None
    #: Why the commit did not build, and a hash of the config with which that was tried.
    error: str | None = None
    config: str = ""
    #: It compares the two ends of a step's range, and gives no level. An entry without a shift
    #: says that this was tried in vain.
    check: bool = False


class Level(Struct, frozen=True, kw_only=True):
    """A case's value at one commit, on the scale of the day when its series began."""

    value: float
    #: The 99% interval's reach, in the log of the value and in the case's unit. Both apply.
    relative: float = 0.0
    absolute: float = 0.0


class Point(Struct, frozen=True, kw_only=True):
    """One case at one commit, as reported."""

    id: str
    env: str
    state: Literal["measured", "failed", "skipped", "unbuilt", "unmeasured", "untouched"]
    value: float | None = None
    interval: tuple[float, float] | None = None
    #: The full hash of the commit that it was measured against.
    anchor: str | None = None
    reason: str | None = None


class CommitPoints(Struct, kw_only=True):
    commit: Side
    #: Whether this call measured it, or tried to.
    new: bool
    cases: list[Point]


class HistoryRun(Run, kw_only=True):
    """The run file of `history`: its newest commit against its anchors, and all commits' levels."""

    #: Oldest first.
    commits: list[CommitPoints] = []
    #: What --refine measured, in that order: only the cases that moved.
    refined: list[CommitPoints] = []
