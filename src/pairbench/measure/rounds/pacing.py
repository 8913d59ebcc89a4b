"""How many calls make a sample, and how many pairs make a round."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Self

from msgspec import Struct

from pairbench.measure.engine import SideName

# The figures below were chosen on the study's project; docs/method.md has the reasons.
SAMPLE_TIME = 0.0005
_LEAST_ROUND_TIME = 0.02
_MOST_ROUND_TIME = 0.25
# A long round, to meet a cost that only some calls pay: about as many calls as asv samples.
_THOROUGH_TIME = 0.1
# Chance alone parts one round's totals from its median by up to this much.
_TOTALS_NOISE = 0.03
_LEAST_PAIRS = 4
_MOST_PAIRS = 60
# In thresholds.
_ROUND_ERROR = 0.2
# Calls longer than this are a few of the kernel's time slices long.
_SHARED_CALL = 0.02
# Calls longer than asv's whole default warm-up.
_LONG_CALL = 0.1
# Both sides make the same number of calls, unless the slower one would then take longer than this.
_LONGEST_SAMPLE = 0.01
# A first call that is this much slower than the second did something once.
_FIRST_CALL_COST = 1.25
# A call that waits for the clock needs half its CPU time when it gets half a CPU. The machine's own
# drift stays above this.
_LEAST_SHARED_CPU = 0.62


class Limits(Struct, frozen=True):
    """What a benchmark's attributes ask for, once its setup has run."""

    notes: tuple[str, ...] = ()
    timed: bool = False
    #: A sample is a whole multiple of this many calls: asv's `number`.
    step: int = 1
    fixed_number: bool = False
    #: From asv's `repeat`.
    most_samples: int | None = None
    warmup_time: float | None = None
    wall_clock: bool = False

    def fit(self, number: int) -> int:
        """The nearest number of calls that the benchmark allows in a sample."""
        if self.fixed_number and self.most_samples:
            return self.step
        return self.step * max(1, round(number / self.step))


class Sample(Struct, frozen=True):
    #: Per call.
    value: float
    number: int = 1
    #: Wall and CPU time of the whole sample, hooks included.
    wall: float = 0.0
    cpu: float = 0.0
    #: One thread did all the work, and never waited.
    plain: bool = False
    preempted: bool = False
    wall_clock: bool = False
    own: float | None = None
    #: After a warm-up: the value of the process's first call.
    first: float = 0.0

    @property
    def lost_cpu(self) -> bool:
        """Whether another process took a noticeable part of the sample."""
        return self.plain and self.preempted and self.cpu < 0.98 * self.wall

    @property
    def lost(self) -> float:
        """How much of `value` was spent waiting for the CPU, beyond what hooks could have."""
        if not (self.lost_cpu and self.wall_clock):
            return 0.0
        return max(0.0, self.value - self.cpu / self.number)


@dataclass
class Pace:
    """What a case's rounds have found out, for the next one."""

    numbers: dict[SideName, int]
    #: Time per call, from when each side ran alone.
    alone: dict[SideName, float]
    shares_cpu: bool = False
    steady_from_first_call: bool = False
    leans_to_change: bool = False
    #: For the first round, and for as long as totals and medians disagree.
    thorough: bool = True

    @classmethod
    def joined(cls, paces: Sequence[Self]) -> Self:
        """The pace of both sides, where they were measured one after the other."""
        first, last = paces[0], paces[-1]
        if first is last:
            return first
        return cls({**first.numbers, **last.numbers}, {**first.alone, **last.alone})

    @property
    def skips_warmup(self) -> bool:
        """Saves half the time of a long call. A change is always judged on warm calls."""
        return self.steady_from_first_call and not self.leans_to_change

    def observe(self, samples: Mapping[SideName, Sequence[Sample]], threshold: float) -> None:
        """Take note of a round, so that no luck of the first calibration lasts."""
        self.numbers = _numbers(samples)
        ones, others = ([each.value - each.lost for each in own] for own in samples.values())
        if min(ones + others) > 0:
            # Sides that were not alive together may differ in their count.
            typical = median(math.log(a / b) for a, b in zip(ones, others, strict=False))
            total = math.log(fmean(ones) / fmean(others))
            self.leans_to_change = abs(typical) > math.log1p(threshold)
            self.thorough = abs(total - typical) > math.log1p(max(threshold, _TOTALS_NOISE))

    def confirms_sharing(self, samples: Mapping[SideName, Sample]) -> bool:
        """Whether CPU time on a shared CPU was the time that these calls take alone."""
        shared = sum(sample.value for sample in samples.values())
        plain = all(sample.plain for sample in samples.values())
        return plain and shared >= _LEAST_SHARED_CPU * sum(self.alone.values())


def _numbers(samples: Mapping[SideName, Sequence[Sample]]) -> dict[SideName, int]:
    """The first call of a sample is slower than the rest, so unequal numbers favour one side."""
    walls = {
        side: max(median(each.wall / each.number for each in own), 1e-9)
        for side, own in samples.items()
    }
    common = SAMPLE_TIME / min(walls.values())
    return {side: max(1, round(min(common, _LONGEST_SAMPLE / w))) for side, w in walls.items()}


def choose_pace(warmed: Mapping[SideName, Sample | None]) -> Pace:
    steady = {side: sample for side, sample in warmed.items() if sample is not None}
    if not steady:
        return Pace({}, {})
    quickest = min(sample.value for sample in steady.values())
    return Pace(
        numbers=_numbers({side: [sample] for side, sample in steady.items()}),
        alone={side: s.value * min(1.0, s.cpu / max(s.wall, 1e-9)) for side, s in steady.items()},
        shares_cpu=quickest >= _SHARED_CALL and all(s.plain for s in steady.values()),
        steady_from_first_call=quickest >= _LONG_CALL
        and all(s.first <= _FIRST_CALL_COST * s.value for s in steady.values()),
    )


def most_pairs(limits: Sequence[Limits]) -> int:
    allowed = (limit.most_samples or _MOST_PAIRS if limit.timed else 1 for limit in limits)
    return min(_MOST_PAIRS, *allowed)


def wants_pair(
    pace: Pace, logs: Sequence[float], threshold: float, spent: float, overhead: float
) -> bool:
    """Whether a further pair is worth its time, given the log ratios of the pairs so far.

    Once the round's median is known better than processes agree, only a new round helps. Neither
    that nor the time spent depends on which side is slower, so stopping favours neither.
    """
    if spent >= _MOST_ROUND_TIME:
        return False
    if len(logs) < _LEAST_PAIRS:
        return True
    if pace.thorough and spent < _THOROUGH_TIME:
        return True
    middle = median(logs)
    # The standard error of a median, from the median absolute deviation of normal noise.
    error = 1.253 * 1.483 * median(abs(log - middle) for log in logs) / math.sqrt(len(logs))
    return error > _ROUND_ERROR * threshold and spent < max(overhead, _LEAST_ROUND_TIME)
