"""How long a side warms up, how many calls make a sample, and how many pairs make a round."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from pairbench.measure.engine import SideName

# The figures below were chosen on the study's projects; docs/method.md has the reasons.
SAMPLE_TIME = 0.0005
_LEAST_ROUND_TIME = 0.08
_MOST_ROUND_TIME = 0.25
_LEAST_PAIRS = 4
_MOST_PAIRS = 60
# In thresholds.
_ROUND_ERROR = 0.2
#: Calls longer than this span several of the kernel's time slices. Beside busy processes, calls of
#: 16 ms scattered less than half as much when they shared a CPU, and calls of 3 ms gained nothing.
SHARED_CALL = 0.008
# Both sides make the same number of calls, unless the slower one would then take longer than this.
_LONGEST_SAMPLE = 0.01
# A call that waits for the clock needs half its CPU time when it gets half a CPU. The machine's own
# drift stays above this.
_LEAST_SHARED_CPU = 0.62
#: A setup that takes longer than this is worth sharing between calls, or running on both sides at
#: once. A call that is shorter would then start with cold caches.
SLOW_SETUP = 0.001
# A side has settled once three samples are this near to its last level.
_SETTLED = math.log(1.1)
# Enough for the totals of a round to be near their true ratio.
_SPIKES_A_ROUND = 8


class Limits(Struct, frozen=True):
    """What a case asks for, once it is set up."""

    notes: tuple[str, ...] = ()
    timed: bool = False
    #: A sample is a whole multiple of this many calls.
    step: int = 1
    fixed_number: bool = False
    most_samples: int | None = None
    warmup_time: float | None = None
    wall_clock: bool = False
    #: It is set up again between calls or samples.
    resets: bool = False

    @property
    def cold(self) -> bool:
        """No call may be made that is not a sample."""
        return not self.timed or (self.warmup_time == 0 and self.fixed_number)

    @property
    def most_pairs(self) -> int:
        return min(_MOST_PAIRS, self.most_samples or _MOST_PAIRS) if self.timed else 1

    def fit(self, number: int) -> int:
        """The nearest number of calls that the case allows in a sample."""
        if self.cold and self.most_samples:
            return self.step
        return self.step * max(1, round(number / self.step))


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
    #: One thread did all the work, and never waited.
    plain: bool = False
    #: For peak memory: the body's own share.
    own: float | None = None

    @property
    def net(self) -> float:
        return self.value - self.lost


def read_samples(rows: Any) -> list[Sample]:
    return msgspec.convert(rows, list[Sample])


def log_ratio(base: float, head: float) -> float:
    """For values that are not both positive, their relative difference stands in."""
    if base > 0 and head > 0:
        return math.log(head / base)
    return 2 * (head - base) / (abs(head) + abs(base) or 1.0)


def level(samples: Sequence[Sample]) -> float:
    return median(sample.net for sample in samples)


def total(samples: Sequence[Sample]) -> float:
    """Per call, over all calls."""
    return sum(each.net * each.number for each in samples) / sum(each.number for each in samples)


def median_error(values: Sequence[float]) -> float:
    """The standard error of a median, from the median absolute deviation of normal noise."""
    middle = median(values)
    return 1.253 * 1.483 * median(abs(each - middle) for each in values) / math.sqrt(len(values))


def settled_from(samples: Sequence[Sample], final: float) -> int:
    """The position of the first sample that is at the final level."""
    windows = (level(samples[i : i + 3]) for i in range(len(samples) - 2))
    near = (i for i, each in enumerate(windows) if abs(log_ratio(final, each)) <= _SETTLED)
    return next(near, 0)


class _Spikes(NamedTuple):
    """Costs that only some calls pay."""

    #: Their part of all the time.
    share: float
    #: The calls that a round must make to meet several of them.
    calls: int


def _spikes(samples: Sequence[Sample]) -> _Spikes:
    """Each sample is set against its neighbours, which share the machine's drift."""
    usual = (level(samples[max(0, i - 4) : i + 5]) for i in range(len(samples)))
    excess = [(each.net - near) * each.number for each, near in zip(samples, usual, strict=True)]
    calls = sum(each.number for each in samples)
    count = sum(each > max(excess) / 2 for each in excess)
    share = sum(excess) / (total(samples) * calls or 1.0)
    return _Spikes(share, math.ceil(calls * _SPIKES_A_ROUND / max(count, _SPIKES_A_ROUND)))


class Settling(NamedTuple):
    """How a side's first calls differed from its later ones."""

    calls: int = 0
    seconds: float = 0.0
    side: SideName = "base"
    #: The log of the early level over the final one.
    step: float = 0.0


@dataclass
class Pace:
    """What a case's control and rounds have found out, for the next round."""

    numbers: dict[SideName, int]
    #: Time per call, from when each side ran alone.
    alone: dict[SideName, float]
    settling: Settling
    #: Samples that a side takes in each turn before the one that counts.
    lead: int = 0
    shares_cpu: bool = False
    #: Both sides set up at once, and then call in turn.
    sets_up_together: bool = False
    #: A round makes at least so many calls, to meet a cost that only some of them pay.
    least_calls: int = 0

    def confirms_sharing(self, samples: Mapping[SideName, Sample]) -> bool:
        """Whether CPU time on a shared CPU was the time that these calls take alone."""
        shared = sum(sample.value for sample in samples.values())
        plain = all(sample.plain for sample in samples.values())
        return plain and shared >= _LEAST_SHARED_CPU * sum(self.alone.values())

    def number(self, side: SideName, limits: Limits) -> int:
        return limits.fit(max(self.numbers[side], math.ceil(self.least_calls / limits.most_pairs)))


def numbers_for(samples: Mapping[SideName, Sequence[Sample]]) -> dict[SideName, int]:
    """The first call of a sample is slower than the rest, so unequal numbers favour one side."""
    walls = {
        side: max(median((each.wall + each.hooks) / each.number for each in own), 1e-9)
        for side, own in samples.items()
    }
    common = SAMPLE_TIME / min(walls.values())
    return {side: max(1, round(min(common, _LONGEST_SAMPLE / w))) for side, w in walls.items()}


def choose_pace(
    steady: Mapping[SideName, Sequence[Sample]],
    settling: Settling,
    cold: bool,
    threshold: float,
    may_share: bool = True,
) -> Pace:
    """From each side's samples alone, once it had settled."""
    last = [own[-1] for own in steady.values()]
    call = min(sample.wall / sample.number for sample in last)
    slow_setup = (
        max(median(s.hooks / s.number for s in own) for own in steady.values()) > SLOW_SETUP
    )
    plain = all(2 * sum(each.plain for each in own) > len(own) for own in steady.values())
    even, uneven = sorted(_spikes(own) for own in steady.values())
    spiky = uneven.share - even.share > threshold
    shares_cpu = call >= SHARED_CALL and plain and may_share
    return Pace(
        numbers=numbers_for(steady),
        alone={side: level(own) for side, own in steady.items()},
        settling=settling,
        # A lead would swallow the very calls that pay.
        lead=0 if cold or shares_cpu or slow_setup or spiky else 1,
        shares_cpu=shares_cpu,
        sets_up_together=slow_setup and call >= SLOW_SETUP,
        least_calls=uneven.calls if spiky else 0,
    )


def wants_pair(logs: Sequence[float], threshold: float, spent: float, overhead: float) -> bool:
    """Whether a further pair is worth its time, given the log ratios of the pairs so far.

    Once the round's median is known better than processes agree, only a new round helps. Neither
    that nor the time spent depends on which side is slower, so stopping favours neither.
    """
    if spent >= max(_MOST_ROUND_TIME, overhead):
        return False
    if len(logs) < _LEAST_PAIRS:
        return True
    precise = median_error(logs) <= _ROUND_ERROR * threshold
    return not precise and spent < max(overhead, _LEAST_ROUND_TIME)
