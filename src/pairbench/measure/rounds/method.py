"""How one case is measured, and the checks that this does not change its answer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median, stdev
from typing import NamedTuple

from pairbench.measure.engine import Job, SideName
from pairbench.measure.rounds.alone import Alone
from pairbench.measure.rounds.pacing import (
    Pace,
    Sample,
    Settling,
    choose_pace,
    level,
    log_ratio,
    median_error,
    numbers_for,
    total,
)
from pairbench.measure.rounds.paired import Paired
from pairbench.records.run import Cost

# So many controls must all lie beyond so many paired rounds. No verdict comes sooner than that.
_CONTROLS = 3
# Controls that scatter by more than they lie beyond may do so by chance, and are repeated further.
_MOST_CONTROLS = 6
# By this many thresholds, and by this part of the change itself, as a large one is never exact.
_TOLERANCE, _RELATIVE_TOLERANCE = 2.0, 0.2
# Drift between two controls does not reach this log ratio, so the group itself is in question.
_GROSS = math.log(2)
# Controls with fewer samples than this were often off by this log ratio on an idle virtual machine.
_FEW_SAMPLES, _ONE_SAMPLE = 4, 0.15
# A first call this many times slower than the rest, and longer than a new process's page faults.
_ONLY_ONCE, _LONG_FIRST_CALL = 200, 0.002
# A warm-up shorter than this is not worth questioning.
_CHEAP_WARM_UP = 0.005
# In thresholds: neither a hash seed nor an address layout moves a case further than this.
_BEYOND_LAYOUT = 5.0


class _Change(NamedTuple):
    """Log ratios of the usual sample, of all calls, and of the quickest samples."""

    usual: float
    total: float
    #: A slow spell of the machine seldom reaches all of a side's samples.
    quick: float


def _change(samples: Mapping[SideName, Sequence[Sample]]) -> _Change:
    base, head = samples["base"], samples["head"]
    return _Change(*(log_ratio(of(base), of(head)) for of in (level, total, _quick)))


def _quick(samples: Sequence[Sample]) -> float:
    return sorted(sample.net for sample in samples)[len(samples) // 10]


@dataclass
class Method:
    job: Job
    #: None until the control has run.
    pace: Pace | None = None
    apart: bool = False
    why_apart: str | None = None
    #: None where the control is to find out.
    setup_once: bool | None = None
    #: Do nothing that the suite's own tool would not, as that has ended in trouble.
    careful: bool = False
    #: The first call on base and on head, where it was far slower than the rest.
    first_call: tuple[float, float] | None = None
    #: How long the slower side's control took.
    seconds: float = 0.0
    #: The rounds so far are no evidence any more, and the next outcome must say so.
    restart: bool = False
    #: What has been spent since the last outcome.
    cost: Cost = field(default_factory=Cost)
    #: It has worked in a process whose imports were made ahead.
    worked_ahead: bool = False
    _controls: list[_Change] = field(default_factory=list)
    _paired: list[_Change] = field(default_factory=list)
    #: For each round that shared its setup: the change in the fresh call, less that in the rest.
    _fresh_gaps: list[float] = field(default_factory=list)
    _sample_noise: float = 0.0
    _unconfirmed_settling: int = 0
    _may_share: bool = True
    _few_samples: bool = False

    @property
    def was_paired(self) -> bool:
        return bool(self._paired)

    def start_over(self) -> None:
        self.restart = True
        self._paired, self._controls, self._fresh_gaps = [], [], []

    def go_apart(self, why: str) -> None:
        self.apart, self.why_apart = True, None if self.job.apart else why
        self.start_over()

    def stop_sharing_setup(self) -> None:
        self.setup_once, self.pace = False, None
        self.start_over()

    def stop_sharing_cpu(self) -> None:
        self._may_share, self.pace = False, None
        self.start_over()

    def take_control(self, sides: Mapping[SideName, Alone]) -> None:
        samples = {side: alone.samples for side, alone in sides.items()}
        self._controls.append(_change(samples))
        self._few_samples = min(map(len, samples.values())) < _FEW_SAMPLES
        if self.pace is not None:
            return
        settling = max((alone.settling for alone in sides.values()), key=lambda s: s.calls)
        cold = any(alone.cold for alone in sides.values())
        may_share = self._may_share and not any(each.watches_clock for each in sides.values())
        self.pace = choose_pace(samples, settling, cold, self.job.threshold, may_share)
        self.setup_once = all(alone.setup_once for alone in sides.values())
        self.seconds = max(alone.seconds for alone in sides.values())
        base, head = sides["base"].first, sides["head"].first
        once = any(
            alone.first and alone.first > max(_LONG_FIRST_CALL, _ONLY_ONCE * level(alone.samples))
            for alone in sides.values()
        )
        if once and base is not None and head is not None:
            self.first_call = base, head

    def take_paired(self, paired: Paired) -> None:
        assert self.pace is not None
        pace, samples = self.pace, paired.samples
        logs = [
            log_ratio(a.net, b.net) for a, b in zip(samples["base"], samples["head"], strict=True)
        ]
        change = _Change(median(logs), _change(samples).total, median(logs))
        self._paired.append(change)
        self._sample_noise = median_error(logs) * math.sqrt(len(logs))
        # No luck of the first calibration may last.
        pace.numbers = numbers_for(samples)
        gaps = [each.total - each.usual for each in self._paired[-2:]]
        if max(map(abs, gaps)) <= math.log1p(self.job.threshold) or min(gaps) < 0 < max(gaps):
            pace.least_calls = 0
        if paired.warm_up:
            self._check_settling(pace, paired)
            base, head = (paired.warm_up[side][0].net for side in ("base", "head"))
            self._fresh_gaps.append(log_ratio(base, head) - change.usual)

    def _check_settling(self, pace: Pace, paired: Paired) -> None:
        """The machine's drift can pass for a side that settles slowly, but not again and again."""
        settling = pace.settling
        if settling.seconds > _CHEAP_WARM_UP:
            early = paired.warm_up[settling.side]
            step = log_ratio(level(paired.samples[settling.side]), level(early))
            confirmed = step / settling.step > 0.5 if settling.step else False
            self._unconfirmed_settling = 0 if confirmed else self._unconfirmed_settling + 1
            if self._unconfirmed_settling > (abs(settling.step) > _GROSS):
                pace.settling = Settling()

    @property
    def disagreement(self) -> float:
        """The log ratio by which all controls lie beyond all paired rounds, if that is plain."""
        if self.apart or not (self._controls and self._paired):
            return 0.0
        gaps = [
            alone - together
            for control in self._controls
            for paired in self._paired[:_CONTROLS]
            for alone, together in zip(control, paired, strict=True)
        ]
        least = max(0.0, min(gaps), -max(gaps))
        tolerance = _TOLERANCE * math.log1p(self.job.threshold)
        tolerance = max(tolerance, _RELATIVE_TOLERANCE * abs(self._paired[0].usual))
        if self._few_samples:
            tolerance += max(self._sample_noise, _ONE_SAMPLE)
        return least if least > tolerance else 0.0

    @property
    def _controls_suffice(self) -> bool:
        values = [each.usual for each in self._controls]
        steady = len(values) >= _CONTROLS and max(values) - min(values) < self.disagreement
        return steady or len(values) >= _MOST_CONTROLS

    @property
    def needs_control(self) -> bool:
        return self.pace is None or (self.disagreement > 0 and not self._controls_suffice)

    @property
    def doubts_group(self) -> bool:
        return self.disagreement > _GROSS

    def pairing_misleads(self) -> str | None:
        if not self.disagreement or not self._controls_suffice:
            return None
        alone, paired = (median(c.usual for c in own) for own in (self._controls, self._paired))
        return (
            f"its ratio was {math.exp(paired):.2f} with the sides in turn, "
            f"and {math.exp(alone):.2f} with each alone"
        )

    def sharing_setup_misleads(self) -> bool:
        """Each round's first call is a fresh one, and must tell the same story as the rest."""
        gaps = self._fresh_gaps
        if not self.setup_once or self.job.setup_once or len(gaps) < _CONTROLS:
            return False
        least = max(0.0, min(gaps), -max(gaps))
        return least > max(_TOLERANCE * math.log1p(self.job.threshold), 2 * stdev(gaps))

    def _lean(self) -> float:
        """How far it has changed so far, in thresholds, if that is more than its noise."""
        values = [each.usual for each in self._paired]
        if len(values) < _CONTROLS:
            return 0.0
        size = abs(fmean(values))
        clear = size > 2 * stdev(values) / math.sqrt(len(values))
        return size / math.log1p(self.job.threshold) if clear else 0.0

    @property
    def leans(self) -> bool:
        return self._lean() > 1

    @property
    def plainly_changed(self) -> bool:
        """Only the number of rounds now stands between it and a verdict, not their precision."""
        values = [each.usual for each in self._paired]
        return self._lean() > 3 and abs(fmean(values)) > 4 * stdev(values)

    @property
    def could_be_layout(self) -> bool:
        return 1 < self._lean() < _BEYOND_LAYOUT

    def take_apart(self, sides: Mapping[SideName, Alone]) -> None:
        self._paired.append(_change({side: alone.samples for side, alone in sides.items()}))
