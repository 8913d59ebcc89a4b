"""One round of one case: set both sides up, warm them, and take samples in turn."""

import contextlib
import functools
import math
import random
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from pairbench.measure.engine import SIDES, Job, Outcome, SideName
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.rounds.pacing import (
    SAMPLE_TIME,
    Limits,
    Pace,
    Sample,
    choose_pace,
    most_pairs,
    wants_pair,
)
from pairbench.records.run import Cost, Round
from pairbench.records.suite import Trouble

FLOODED = "it writes more than 1 MB of output in a round, which is part of what is measured"
SHARED_CPU = "its long calls ran in alternating slices on one CPU, and were timed by CPU time"

#: Gives a side's worker, with the arguments of its `open` request.
Opener = Callable[[SideName], contextlib.AbstractContextManager[tuple[Process, dict[str, Any]]]]
#: Puts a request to one side's worker. The reply is None where the side met trouble.
Ask = Callable[..., Any]
#: Has the sides that are set up after their samples, for `explain`.
Probe = Callable[[Job, dict[SideName, Ask], Pace], None]


@dataclass
class _Side:
    name: SideName
    process: Process
    limits: Limits
    #: The last sample of the warm-up.
    steady: Sample | None = None
    samples: list[Sample] = field(default_factory=list)


class CaseRound:
    """Trouble on one side leaves the other to finish, so that both are known."""

    def __init__(self, job: Job, pace: Pace | None, seed: int, quick: bool, cost: Cost) -> None:
        self._job = job
        self.pace = pace
        self._quick = quick
        self._cost = cost
        self._draw = random.Random(seed)
        self._head_first = self._draw.random() < 0.5
        self._seed = self._draw.getrandbits(31)
        self._sides: dict[SideName, _Side] = {}
        self._troubles: dict[SideName, Trouble] = {}
        self._notes: set[str] = set()

    def run(self, opener: Opener, probe: Probe | None = None) -> Outcome:
        order = [name for name in SIDES if name in self._job.targets]
        if self._head_first:
            order.reverse()
        paces = []
        for names in [[name] for name in order] if self._job.one_side_alive else [order]:
            with contextlib.ExitStack() as stack:
                for name in names:
                    self._prepare(name, opener, stack)
                sides = self._working(names)
                paces.append(self.pace or choose_pace({s.name: s.steady for s in sides}))
                self._sample(sides, paces[-1])
                if probe and not self._troubles:
                    asks: dict[SideName, Ask] = {n: functools.partial(self._ask, n) for n in names}
                    probe(self._job, asks, paces[-1])
                self._tear_down(names)
        self.pace = Pace.joined(paces)
        if len(both := self._working(order)) == 2:
            self.pace.observe({side.name: side.samples for side in both}, self._job.threshold)
        return self._outcome()

    @contextlib.contextmanager
    def _attempt(self, name: SideName) -> Iterator[None]:
        try:
            yield
        except Troubled as error:
            self._troubles.setdefault(name, error.trouble)

    @contextlib.contextmanager
    def _charging(self, account: str) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            setattr(self._cost, account, getattr(self._cost, account) + time.monotonic() - start)

    def _working(self, names: list[SideName]) -> list[_Side]:
        return [self._sides[name] for name in names if name not in self._troubles]

    def _prepare(self, name: SideName, opener: Opener, stack: contextlib.ExitStack) -> None:
        with self._attempt(name):
            with self._charging("start"):
                process, request = stack.enter_context(opener(name))
            try:
                with self._charging("setup"):
                    limits = process.call("open", **request, seed=self._seed)
                side = self._sides[name] = _Side(name, process, msgspec.convert(limits, Limits))
                self._notes.update(side.limits.notes)
                with self._charging("warmup"):
                    self._warm(side)
            finally:
                process.pause()

    def _warm(self, side: _Side) -> None:
        limits = side.limits
        cold = limits.warmup_time == 0 and limits.fixed_number
        if self._quick or cold or not limits.timed:
            return
        if self.pace and self.pace.skips_warmup and limits.warmup_time is None:
            return
        steady = side.process.call(
            "warm",
            calibrate=self.pace is None,
            sample_time=SAMPLE_TIME,
            fixed_number=limits.fixed_number,
        )
        side.steady = msgspec.convert(steady, Sample)
        self._charge_setup(side.steady, "warmup")
        if self.pace is None:  # asv warms a long call up once, and calibration does so twice.
            side.process.refund(side.steady.wall)

    def _charge_setup(self, sample: Sample, account: str) -> None:
        """Move the time of the hooks that ran within a sample to where it belongs."""
        hooks = max(0.0, sample.wall - sample.value * sample.number)
        self._cost.setup += hooks
        setattr(self._cost, account, getattr(self._cost, account) - hooks)

    def _sample(self, sides: list[_Side], pace: Pace) -> None:
        if not sides:
            return
        overhead = self._cost.total
        may_share = self._place(sides) and all(side.limits.wall_clock for side in sides)
        most = 1 if self._quick else most_pairs([side.limits for side in sides])
        logs: list[float] = []
        start = time.monotonic()
        with self._charging("samples"):
            while sides and len(logs) < most:
                seed = self._seed + len(logs)
                if pace.shares_cpu:
                    sharing = may_share and len(sides) == 2
                    pace.shares_cpu = sharing and self._sample_at_once(sides, pace, seed)
                if not pace.shares_cpu:
                    self._sample_in_turn(sides, pace, seed)
                sides = self._working([side.name for side in sides])
                logs.append(_log_ratio([side.samples[-1] for side in sides]))
                spent = time.monotonic() - start
                if not wants_pair(pace, logs, self._job.threshold, spent, overhead):
                    break

    def _place(self, sides: list[_Side]) -> bool:
        """Have the sides wait on one CPU: the one that the kernel chose for the first."""
        cpus: list[int | None] = [None]
        for side in sides:
            if side.limits.timed:
                with self._attempt(side.name), _running(side.process):
                    cpus.append(side.process.call("wait_on", cpu=cpus[-1]))
        return len(cpus) == 3 and cpus[1] is not None and cpus[1] == cpus[2]

    def _request(self, side: _Side, pace: Pace, seed: int, shared_cpu: bool) -> None:
        number = 1 if self._quick else side.limits.fit(pace.numbers.get(side.name, 1))
        side.process.send("sample", number=number, seed=seed, shared_cpu=shared_cpu)

    def _sample_in_turn(self, sides: list[_Side], pace: Pace, seed: int) -> None:
        """Always in one order: a side that went twice in a row would find the caches warm."""
        for side in sides:
            with self._attempt(side.name), _running(side.process):
                self._request(side, pace, seed, shared_cpu=False)
                side.samples.append(msgspec.convert(side.process.receive(), Sample))
                if side.limits.timed:
                    self._charge_setup(side.samples[-1], "samples")

    def _sample_at_once(self, sides: list[_Side], pace: Pace, seed: int) -> bool:
        """Let the kernel alternate two long calls on one CPU. False if that misjudged them."""
        samples: dict[SideName, Sample] = {}
        with _running(sides[0].process), _running(sides[1].process):
            for side in sides:
                self._request(side, pace, seed, shared_cpu=True)
            for side in sides:
                with self._attempt(side.name):
                    samples[side.name] = msgspec.convert(side.process.receive(share=0.5), Sample)
        if len(samples) == 2 and not pace.confirms_sharing(samples):
            for side in sides:
                side.process.refund(samples[side.name].wall)
            return False
        for name, sample in samples.items():
            self._sides[name].samples.append(msgspec.structs.replace(sample, preempted=False))
        self._notes.add(SHARED_CPU)
        return True

    def _ask(self, name: SideName, request: str, **arguments: Any) -> Any:
        process = self._sides[name].process
        with self._attempt(name), _running(process):
            return process.call(request, **arguments)

    def _tear_down(self, names: list[SideName]) -> None:
        for name in names:
            side = self._sides.get(name)
            if side is not None and side.process.alive:
                with self._attempt(name), self._charging("setup"):
                    side.process.resume()
                    side.process.call("close")
                if side.process.flooded:
                    self._notes.add(FLOODED)

    def _outcome(self) -> Outcome:
        base, head = (
            self._sides[name].samples if name in self._sides and name not in self._troubles else []
            for name in SIDES
        )
        pairs = list(zip(base, head, strict=False))
        if pairs:  # Sides that were not alive together may differ in their count.
            base, head = base[: len(pairs)], head[: len(pairs)]
        preempted = [i for i, pair in enumerate(pairs) if any(each.lost_cpu for each in pair)]
        owns = [sample.own for sample in (pairs[0] if pairs else ()) if sample.own is not None]
        round_ = Round(
            base=[sample.value for sample in base],
            head=[sample.value for sample in head],
            number=(base[0].number if base else 1, head[0].number if head else 1),
            head_first=self._head_first,
            preempted=preempted,
            lost=[(base[i].lost, head[i].lost) for i in preempted],
            own=(owns[0], owns[1]) if len(owns) == 2 else None,
        )
        return Outcome(
            job=self._job,
            round=round_,
            troubles=self._troubles,
            notes=sorted(self._notes),
            cost=self._cost,
        )


def _log_ratio(pair: list[Sample]) -> float:
    """Of the first side to the second; for a side alone, the log of its value."""
    logs = [math.log(max(sample.value, sys.float_info.min)) for sample in pair]
    return logs[0] - sum(logs[1:]) if logs else 0.0


@contextlib.contextmanager
def _running(process: Process) -> Iterator[None]:
    process.resume()
    try:
        yield
    finally:
        process.pause()
