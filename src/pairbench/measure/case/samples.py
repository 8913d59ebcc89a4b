"""What the workers report, and what passes between the four steps."""

import math
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from pairbench.measure.engine import SideName
from pairbench.records.run import Round, balanced


class Limits(Struct, frozen=True):
    """What a case asks for, once it is set up."""

    notes: tuple[str, ...] = ()
    timed: bool = False
    #: A sample is a whole multiple of this many calls.
    step: int = 1
    fixed_number: bool = False
    most_samples: int | None = None
    warmup_time: float | None = None
    #: It has no timer of its own.
    wall_clock: bool = False
    #: The system can time a short call by its CPU time.
    counts_cpu: bool = False
    #: It is set up again between calls or samples.
    resets: bool = False
    #: Its value is a call's time over this.
    inner_loops: int = 1
    #: The calls that the suite's own tool times, where the very first is among them.
    counted: int = 0
    #: Nothing says that a second call works, or does what the first did.
    untried: bool = False

    @property
    def cold(self) -> bool:
        """No call may be made that is not a sample."""
        return not self.timed or (self.warmup_time == 0 and self.fixed_number)


class Sample(Struct, frozen=True, array_like=True):
    #: Per call.
    value: float
    number: int = 1
    #: How much of `value` was spent waiting for the CPU.
    lost: float = 0.0
    #: The seconds of all its calls, less that wait; and of the setups between them.
    wall: float = 0.0
    hooks: float = 0.0
    #: Another process took a noticeable part of it.
    disturbed: bool = False
    #: The seconds that its thread's CPU time does not show: its waits, or other threads' work.
    unseen: float = 0.0
    #: The CPU time of all its threads.
    cpu: float = 0.0
    #: For peak memory: the body's own share.
    own: float | None = None

    @property
    def net(self) -> float:
        return self.value - self.lost


Samples = Mapping[SideName, Sequence[Sample]]


class Calls(Struct, frozen=True):
    """What a profile of one call showed."""

    clock_reads: int = 0
    functions: int = 0
    #: The share of the time in function calls that only it makes, or only a second call on the same
    #: setup. All, where that was not tried, or the call changed what its setup made, or failed.
    differing: float = 1.0


class Outside(Struct, frozen=True):
    """What a process did where the other side could meet it."""

    #: Fixed ports, and files outside its own folders that the run has written.
    used: tuple[str, ...] = ()
    #: It changed a path out there, or started or called another program.
    changes: bool = False
    #: Bytes, to any file but its output.
    written: int = 0
    gpu: bool = False


class FirstCall(Struct, frozen=True):
    """What an untried case's first call did that its second did not."""

    repeats: bool = True
    #: A hash of the code of each of the project's functions that it ran.
    bodies: dict[str, int] = {}
    #: Those that had far less to do in the second call, each with its share of the first call's
    #: time. Before that stands its number of calls, if the second made far fewer, and else 0.
    work: dict[str, tuple[int, float]] = {}
    #: How much longer it took than the second, and how long that took.
    extra: float = 0.0
    second: float = 0.0


class Observation(Struct, frozen=True, kw_only=True):
    """What the probe saw of one side."""

    limits: Limits
    #: The value of its first call.
    first: float | None = None
    #: Its samples alone, with the suite's own setups; and on one setup, where that was tried.
    fresh: Sequence[Sample] = ()
    repeated: Sequence[Sample] = ()
    #: The calls that it took to fill a cache.
    filling_calls: int = 0
    only_first: FirstCall = FirstCall()
    calls: Calls = Calls()
    outside: Outside = Outside()


class Taken(NamedTuple):
    """One round's samples."""

    pairs: Samples
    #: Each side on its own, to check the pairing by. Empty in a round without a control.
    control: Samples


def log_ratio(base: float, head: float) -> float:
    """For values that are not both positive, their relative difference stands in."""
    if base > 0 and head > 0:
        return math.log(head / base)
    return 2 * (head - base) / (abs(head) + abs(base) or 1.0)


class Estimate(NamedTuple):
    """Of a round's log ratio."""

    value: float
    error: float
    pairs: int

    @classmethod
    def of(cls, pairs: Samples, alternating: bool = False) -> "Estimate":
        logs = [log_ratio(a.net, b.net) for a, b in zip(pairs["base"], pairs["head"], strict=False)]
        values = balanced(logs) if alternating else logs
        error = median_error(values) if values[1:] else math.inf
        return cls(median(values), error, len(logs))


def median_error(values: Sequence[float]) -> float:
    """The standard error of the median of two or more values, whatever their tails.

    The median's rank has a standard error of half the root of the count.
    """
    ordered, count = sorted(values), len(values)
    low = max(0, round((count - 1) / 2 - math.sqrt(count)))
    return (ordered[-1 - low] - ordered[low]) * math.sqrt(count) / (2 * (count - 1 - 2 * low))


def level(samples: Sequence[Sample]) -> float:
    return median(sample.net for sample in samples)


def call_time(samples: Sequence[Sample]) -> float:
    """By the wall clock, whatever the suite's own timer says."""
    return median(sample.wall / sample.number for sample in samples)


def setup_time(samples: Sequence[Sample]) -> float:
    """For each call."""
    return median(sample.hooks / sample.number for sample in samples)


def as_round(samples: Samples, alternating: bool, scale: float) -> Round:
    base, head = samples.get("base", ()), samples.get("head", ())
    pairs = list(zip(base, head, strict=False))
    if pairs:  # Sides that were not alive together may differ in their count.
        base, head = base[: len(pairs)], head[: len(pairs)]
    preempted = [i for i, pair in enumerate(pairs) if any(each.disturbed for each in pair)]
    error = Estimate.of(samples, alternating).error if pairs else math.inf
    owns = [sample.own for sample in (pairs[0] if pairs else ()) if sample.own is not None]
    return Round(
        base=[scale * sample.value for sample in base],
        head=[scale * sample.value for sample in head],
        number=(base[-1].number if base else 1, head[-1].number if head else 1),
        alternating=alternating,
        error=error if math.isfinite(error) else None,
        preempted=preempted,
        lost=[(base[i].lost, head[i].lost) for i in preempted],
        own=(owns[0], owns[1]) if len(owns) == 2 else None,
    )
