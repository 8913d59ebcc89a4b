"""One paired round of a case: warm both sides up at once, and take their samples in turn."""

import random
import time
from dataclasses import dataclass, field
from statistics import median

from pairbench.measure.engine import SideName
from pairbench.measure.rounds.pacing import (
    SAMPLE_TIME,
    Pace,
    Sample,
    log_ratio,
    median_error,
    read_samples,
    wants_pair,
)
from pairbench.measure.rounds.stage import Stage

SHARED_CPU = "its long calls ran in alternating slices on one CPU, and were timed by CPU time"

# The pairs after which the first round decides how long a turn must be.
_LEAD_PAIRS = 4
_MOST_LEAD = 8
# A turn is too short where the sample before the one that counts is off by this log ratio.
_UNSETTLED = 0.4
# Below this, a turn may do without a lead. That is worth it for samples of these seconds or more.
_NEGLIGIBLE = 0.1
_LONG_SAMPLE = 0.002
# After so many seconds on one CPU, the sides' ratio is known better than processes agree.
_LEAST_SHARED, _MOST_SHARED = 0.07, 0.25


@dataclass
class Paired:
    """What the two sides gave."""

    samples: dict[SideName, list[Sample]]
    warm_up: dict[SideName, list[Sample]] = field(default_factory=dict)


class PairedRound:
    def __init__(self, stage: Stage, pace: Pace, setup_once: bool) -> None:
        self._stage, self._pace, self._setup_once = stage, pace, setup_once
        self._limits = stage.limits
        self._found = Paired({side: [] for side in stage.sides})
        #: For each turn: the log of the lead's last sample over the one that counts.
        self._recoveries: dict[SideName, list[float]] = {side: [] for side in stage.sides}
        #: The warm-up is over.
        self.began_calls = False

    def run(self, overhead: float, first: bool, brief: bool) -> Paired:
        """`overhead` is what the round has cost so far, besides the case's own processes."""
        stage, pace = self._stage, self._pace
        self._warm()
        overhead += stage.cost.total
        may_share = self._place() and all(limits.wall_clock for limits in self._limits.values())
        pace.shares_cpu &= may_share
        most = min(limits.most_pairs for limits in self._limits.values())
        logs: list[float] = []
        start, turn = time.monotonic(), 0
        while len(logs) < most:
            turn += 1
            pair = self._pair(stage.seed + turn, swapped=pace.sets_up_together and turn % 2 == 0)
            for side, sample in pair.items():
                self._found.samples[side].append(sample)
            logs.append(log_ratio(pair["base"].net, pair["head"].net))
            if first and pace.lead and len(logs) == min(most, _LEAD_PAIRS) and self._adjust_lead():
                logs, self._found.samples = [], {side: [] for side in stage.sides}
                start = time.monotonic()
                continue
            calls = len(logs) * min(sample.number for sample in pair.values())
            spent = time.monotonic() - start
            settled = pace.shares_cpu and spent > min(
                max(_LEAST_SHARED, overhead / 2), _MOST_SHARED
            )
            enough = settled or (brief and spent >= overhead / 2)
            wanted = not enough and wants_pair(logs, stage.job.threshold, spent, overhead)
            if calls >= pace.least_calls and not wanted:
                break
        return self._found

    def _warm(self) -> None:
        stage, pace = self._stage, self._pace
        if self._setup_once:
            stage.ask_all("share_setup", "warmup", lambda _: {"shared": True})
        if any(limits.cold for limits in self._limits.values()):
            return
        # A cost that comes every so many calls must not always fall outside the samples.
        calls = pace.settling.calls + random.Random(stage.seed).randint(0, pace.least_calls // 2)
        replies = stage.ask_all(
            "series",
            "warmup",
            lambda side: {
                "number": self._limits[side].step,
                "sample_time": SAMPLE_TIME,
                "seconds": self._limits[side].warmup_time or 0,
                "calls": max(calls, 1 + 2 * (self._number(side) - 1)),
            },
        )
        self._found.warm_up = {side: read_samples(r["samples"]) for side, r in replies.items()}
        stage.charge_hooks(self._found.warm_up["head"], "warmup")

    def _place(self) -> bool:
        """Have the sides wait on one CPU: the one that the kernel chose for the first."""
        if not all(limits.timed for limits in self._limits.values()):
            return False
        one, other = self._stage.sides
        cpu = self._stage.ask(one, "wait_on", "samples", cpu=None)
        return cpu is not None and cpu == self._stage.ask(other, "wait_on", "samples", cpu=cpu)

    def _number(self, side: SideName) -> int:
        return self._pace.number(side, self._limits[side])

    def _pair(self, seed: int, swapped: bool) -> dict[SideName, Sample]:
        stage, pace = self._stage, self._pace
        if pace.sets_up_together:
            stage.ask_all("reset", "setup")
        if pace.shares_cpu:
            if pair := self._at_once(seed):
                return pair
            pace.shares_cpu = False
        # One order, unless setups lie between: a side that went twice would find the caches warm.
        return {side: self._turn(side, seed) for side in stage.sides[:: -1 if swapped else 1]}

    def _turn(self, side: SideName, seed: int) -> Sample:
        number = self._number(side)
        lead = [number] * self._pace.lead
        if lead:  # Turns of one length could miss a cost that comes every so many calls.
            lead[0] += self._limits[side].step * random.Random(seed).getrandbits(1)
        request = {"number": number, "seed": seed, "lead": lead}
        samples = read_samples(self._stage.ask(side, "sample", "samples", **request))
        self._stage.charge_hooks(samples, "samples")
        if len(samples) > 1:
            self._recoveries[side].append(log_ratio(samples[-1].net, samples[-2].net))
        return samples[-1]

    def _at_once(self, seed: int) -> dict[SideName, Sample] | None:
        """Let the kernel alternate two long calls on one CPU. None if that misjudged them."""
        replies = self._stage.ask_all(
            "sample",
            "samples",
            lambda side: {"number": self._number(side), "seed": seed, "shared_cpu": True},
        )
        pair = {side: read_samples(reply)[-1] for side, reply in replies.items()}
        if not self._pace.confirms_sharing(pair):
            return None
        self._stage.notes.add(SHARED_CPU)
        return pair

    def _adjust_lead(self) -> bool:
        """Set how long a turn is, and say whether the pairs so far came from too short ones.

        A side that has waited finds the caches cold, or a rate limit expired. Its next samples
        show how long that lasts, and come too soon after each other for the machine to drift.
        """
        pace, threshold = self._pace, self._stage.job.threshold
        base, head = (own[-_LEAD_PAIRS:] for own in self._recoveries.values())
        gaps = [a - b for a, b in zip(base, head, strict=True)]
        gap, largest = abs(median(gaps)), max(abs(median(base)), abs(median(head)))
        uneven = gap > max(2 * threshold, 4 * median_error(gaps))
        if (uneven or largest > _UNSETTLED) and pace.lead < _MOST_LEAD:
            pace.lead *= 2
            return True
        long = min(own[-1].wall for own in self._found.samples.values()) >= _LONG_SAMPLE
        if pace.lead == 1 and long and gap < threshold and largest < _NEGLIGIBLE:
            pace.lead = 0
        return False
