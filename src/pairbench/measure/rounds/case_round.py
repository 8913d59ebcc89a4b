"""One round of one case: its control where one is due, and then the samples that count."""

import random
import time
from collections.abc import Mapping, Sequence

from pairbench.measure.engine import SIDES, Outcome, SideName
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import SidesTroubled
from pairbench.measure.rounds.alone import Alone, AloneSide, patience
from pairbench.measure.rounds.groups import Groups
from pairbench.measure.rounds.hosts import Hosts
from pairbench.measure.rounds.method import Method
from pairbench.measure.rounds.pacing import Sample
from pairbench.measure.rounds.paired import PairedRound
from pairbench.measure.rounds.stage import Probe, Stage
from pairbench.records.run import Cost, Round
from pairbench.records.suite import Trouble

APART = "each side was measured alone, which takes more rounds, because"


class CaseRound:
    def __init__(
        self, launcher: Launcher, hosts: Hosts, method: Method, seed: int, probe: Probe | None
    ) -> None:
        self._launcher, self._hosts, self._probe = launcher, hosts, probe
        self.method, self.job = method, method.job
        draw = random.Random(seed)
        self._seed = draw.getrandbits(30)
        self._head_first = draw.random() < 0.5
        self._quick = launcher.workload.quick
        self._is_control = not self._quick and method.needs_control
        self._alone: dict[SideName, Alone] = {}
        self._troubles: dict[SideName, Trouble] = {}
        self._notes: set[str] = set()

    @property
    def _order(self) -> list[SideName]:
        return [
            side for side in SIDES[:: -1 if self._head_first else 1] if side in self.job.targets
        ]

    @property
    def runs_alone(self) -> bool:
        return self._quick or self._is_control or self.method.apart

    def run_alone(self, side: SideName) -> None:
        """Trouble on one side leaves the other to finish, so that both are known."""
        if side not in self.job.targets or side in self._alone or side in self._troubles:
            return
        if not self._alone and not self._troubles and self.method.apart:
            self._head_first = side == "head"
        method, driver = self.method, None
        began = time.monotonic()
        stage = Stage(self.job, self._seed, method.cost, self._notes)
        first = self._is_control and method.pace is None
        try:
            with stage.opened(self._hosts, [side], watched=first):
                driver = AloneSide(stage, side, "warmup" if self._is_control else "samples")
                alone = self._drive(driver, stage, side)
        except SidesTroubled as error:
            if driver is not None and driver.ventured:
                method.careful = True
                self.run_alone(side)
            else:
                self._troubles |= error.troubles
            return
        alone.seconds = time.monotonic() - began
        self._alone[side] = alone

    def _drive(self, driver: AloneSide, stage: Stage, side: SideName) -> Alone:
        method = self.method
        if method.pace is None and self._is_control:
            # Where the other side cannot share its setup, this one need not try.
            shares = all(other.setup_once for other in self._alone.values()) and not self._troubles
            wanted = method.setup_once if shares and len(self.job.targets) == 2 else False
            alone = driver.control(wanted, method.careful)
            own = [str(self._launcher.scratch.root), self.job.targets[side].build.install_root]
            since, folders = self._launcher.began, list(filter(None, own))
            alone.used = stage.ask(side, "sharing.used", "warmup", since=since, own=folders)
            if not alone.cold:  # Otherwise its imports are part of what it measures.
                late = stage.ask(side, "imports.watched", "warmup", scratch=own[0])
                self._hosts.modules.learn_late(self.job, side, late)
            return alone
        if method.pace is None:
            alone = driver.once()
        else:
            alone = driver.round(method.pace, bool(method.setup_once))
        if not self._is_control:
            stage.probe(self._probe, alone.samples[-1].number)
        return alone

    def finish(self, groups: Groups, overhead: float) -> Outcome | None:
        """None where the method has changed, so that the case must be measured again."""
        method = self.method
        if self.runs_alone:
            for side in self._order:
                self.run_alone(side)
            if self._troubles and method.apart and self._blames_setup_once():
                return None
            if self._is_control and len(self._alone) == 2:
                if not self._take_control(groups):
                    return None
                if self._alone["head"].timed or method.was_paired:
                    return None if method.apart else self._paired(groups, overhead)
            if len(self._alone) == 2 and not self._is_control and not self._quick:
                method.take_apart(self._alone)
            return self._outcome({side: alone.samples for side, alone in self._alone.items()})
        return self._paired(groups, overhead)

    def _take_control(self, groups: Groups) -> bool:
        """False where it must be made again, or the sides must not be paired."""
        method, (one, other) = self.method, self._alone.values()
        if one.setup_once != other.setup_once:
            method.setup_once = False
            return False
        method.take_control(self._alone)
        if shared := sorted(set(one.used) & set(other.used)):
            self._go_apart(f"both sides use {shared[0]}", groups)
        elif why := groups.conflict(self.job):
            self._go_apart(why, groups)
        return not method.apart

    def _go_apart(self, why: str, groups: Groups | None) -> None:
        self.method.go_apart(why)
        if groups is not None:
            groups.keep_apart(self.job, why)

    def _blames_setup_once(self) -> bool:
        method = self.method
        if method.pace is None or not method.setup_once or self.job.setup_once:
            return False
        method.stop_sharing_setup()
        return True

    def _paired(self, groups: Groups, overhead: float) -> Outcome | None:
        method = self.method
        assert method.pace is not None
        stage = Stage(self.job, self._seed, method.cost, self._notes)
        first, is_open = not method.was_paired, False
        # A side may wait for ever for a lock or a server that the other holds.
        wait = patience(method.seconds) if first else None
        try:
            overhead -= method.cost.total
            with stage.opened(self._hosts, self._order, patience=wait):
                is_open = True
                round_ = PairedRound(stage, method.pace, bool(method.setup_once))
                paired = round_.run(overhead, first, method.plainly_changed)
                stage.probe(self._probe, min(method.pace.numbers.values()))
        except SidesTroubled as error:
            if is_open and self._blames_setup_once():
                return None
            if first:
                side, trouble = next(iter(error.troubles.items()))
                why = f"{side} gave no value beside the other ({trouble.reason})"
                self._go_apart(why, groups)
                return None
            self._troubles = error.troubles
            return self._outcome({})
        method.take_paired(paired)
        if why_apart := method.pairing_misleads():
            if method.pace.shares_cpu:
                method.stop_sharing_cpu()
                return None
            self._go_apart(why_apart, groups if method.doubts_group else None)
            return None
        if method.sharing_setup_misleads():
            method.stop_sharing_setup()
            return None
        return self._outcome(paired.samples)

    def _outcome(self, samples: Mapping[SideName, Sequence[Sample]]) -> Outcome:
        method = self.method
        if method.why_apart:
            self._notes.add(f"{APART} {method.why_apart}")
        round_ = _as_round(samples.get("base", ()), samples.get("head", ()))
        round_.head_first, round_.apart = self._head_first, method.apart
        round_.setup_once = bool(method.setup_once and method.pace)
        return Outcome(
            job=self.job,
            round=round_,
            troubles=self._troubles,
            notes=sorted(self._notes),
            cost=Cost(),
            first_call=method.first_call,
        )


def _as_round(base: Sequence[Sample], head: Sequence[Sample]) -> Round:
    pairs = list(zip(base, head, strict=False))
    if pairs:  # Sides that were not alive together may differ in their count.
        base, head = base[: len(pairs)], head[: len(pairs)]
    preempted = [i for i, pair in enumerate(pairs) if any(each.disturbed for each in pair)]
    owns = [sample.own for sample in (pairs[0] if pairs else ()) if sample.own is not None]
    return Round(
        base=[sample.value for sample in base],
        head=[sample.value for sample in head],
        number=(base[-1].number if base else 1, head[-1].number if head else 1),
        preempted=preempted,
        lost=[(base[i].lost, head[i].lost) for i in preempted],
        own=(owns[0], owns[1]) if len(owns) == 2 else None,
    )
