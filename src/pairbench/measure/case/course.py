"""One case's way through the four steps, and all that it keeps from one round to the next."""

import contextlib
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol as Interface

from msgspec.structs import replace

from pairbench.measure.case.choose import choose, first_calls, for_confirmation
from pairbench.measure.case.probe import probe
from pairbench.measure.case.review import Doubt, Switch, inflation, review, step_down
from pairbench.measure.case.run_round import run_alone, run_round, warm_up
from pairbench.measure.case.samples import Sample, Samples, Taken, as_round
from pairbench.measure.case.sides import Sides, charging
from pairbench.measure.engine import SIDES, Job, Outcome, SideName
from pairbench.measure.processes.hosts import CaseProcess
from pairbench.measure.processes.process import SidesTroubled
from pairbench.records.protocol import Protocol
from pairbench.records.run import Cost
from pairbench.records.suite import Trouble

APART = "each side was measured alone, which takes more rounds, because"
_AS_ASKED = Protocol(pairing="apart", why="one_side_alive, or the run that was resumed, says so")

#: Gives a process for the case on each of these sides, which ends with the stack.
Start = Callable[[Job, Sequence[SideName], contextlib.ExitStack], dict[SideName, CaseProcess]]
#: Has the sides after their samples, and the calls in a sample. For `explain`.
Afterwards = Callable[[Job, Sides, int], None]


class Lane(Interface):
    def claim(self, cpu: int) -> int:
        """That CPU, or another if a second lane has it."""

    def whole_machine(self) -> contextlib.AbstractContextManager[None]:
        """No other lane works in the meantime."""


class Course:
    """A round is `begin`, `run_alone` on each side if it `wants_alone`, and `finish`."""

    def __init__(self, job: Job, quick: bool) -> None:
        self.job, self._quick = job, quick
        #: None until the probe has run, unless trouble or a setting came first.
        self.protocol: Protocol | None = _AS_ASKED if job.apart else None
        #: False once trouble has ruled out kept interpreters, lanes and shared setups.
        self.takes_shortcuts = True
        #: Since the last outcome.
        self.cost = Cost()
        self._probed = False
        self._inflation = 1.0
        self._first_calls: tuple[float, float] | None = None
        #: Those of this stage and this protocol.
        self._rounds: list[Taken] = []
        self._doubted = self._restarted = False

    def begin(self, job: Job, seed: int, afterwards: Afterwards | None) -> None:
        if job.stage != self.job.stage:
            self._rounds, self._doubted = [], False
            self.protocol = self.protocol and for_confirmation(self.protocol, job)
        self.job, self._afterwards = job, afterwards
        draw = random.Random(seed)
        self._seed = draw.getrandbits(30)
        self._order = [side for side in draw.sample(SIDES, 2) if side in job.targets]
        self._alone: dict[SideName, list[Sample]] = {}
        self._troubles: dict[SideName, Trouble] = {}
        self._notes: set[str] = set()
        self._timed_out = False

    @property
    def is_apart(self) -> bool:
        return self.protocol is not None and self.protocol.pairing == "apart"

    @property
    def is_paired(self) -> bool:
        return len(self.job.targets) == 2 and not self._quick and not self.is_apart

    @property
    def fits_a_lane(self) -> bool:
        """So far as is known. Its probe may show otherwise."""
        lockstep = self.protocol is None or self.protocol.pairing == "lockstep"
        return lockstep and self.is_paired and self.takes_shortcuts and self.job.stage == "screen"

    def wants_alone(self, group_reaches_outside: bool = False) -> bool:
        """For its samples, or for a control that nothing of the other side's can reach."""
        outside = group_reaches_outside or bool(self.protocol and self.protocol.reaches_outside)
        return not self.is_paired or (outside and self._wants_control)

    @property
    def _wants_control(self) -> bool:
        return self._doubted or not self._rounds

    def switch(self, protocol: Protocol) -> None:
        self._restarted |= bool(self._rounds)
        self.protocol, self._rounds, self._doubted = protocol, [], False

    def run_alone(self, start: Start, side: SideName) -> None:
        """Trouble on one side leaves the other to finish, so that both are known."""
        if not self._alone and not self._troubles and not self.is_paired:
            self._order.sort(key=side.__ne__)
        once = self._quick or len(self.job.targets) == 1
        shared = self.job.setup_once or bool(self.protocol and self.protocol.setup_once)
        with self._opened(start, [side]) as open_sides:
            sides = open_sides(False)
            self._alone[side] = run_alone(sides, shared, once)
            if self._afterwards and not self.is_paired:
                self._afterwards(self.job, sides, self._alone[side][-1].number)

    def finish(self, start: Start, lane: Lane, group_reaches_outside: bool) -> Outcome | None:
        """None where the protocol has changed, so that the case must be measured again."""
        taken, scale = Taken(self._alone, {}), 1.0
        if self.is_paired and not self._troubles:
            with self._opened(start, self._order) as open_sides:
                taken = self._paired(open_sides(not self._probed), lane)
            if self.is_apart:
                return None
        if self._troubles:
            return None if self._steps_down() else self._outcome(self._alone, scale)
        if self.protocol is not None and len(taken.pairs) == 2:
            if self.protocol.pairing == "lockstep":
                # Passing the baton takes time, so the level comes from calls that were made alone.
                self._inflation = inflation(taken) if taken.control else self._inflation
                scale /= self._inflation
            if self.protocol.reaches_outside or group_reaches_outside:
                taken = Taken(taken.pairs, self._alone)
            self._rounds.append(taken)
            verdict = review(self.protocol, self._rounds, self.job.threshold)
            if isinstance(verdict, Switch):
                self._rounds.pop()
                self.switch(verdict.protocol)
                return None
            self._doubted = isinstance(verdict, Doubt) and not self._quick
        return self._outcome(taken.pairs, scale)

    def _paired(self, sides: Sides, lane: Lane) -> Taken:
        if self._probed and self.protocol is not None:
            alone = warm_up(sides, self.protocol, self._wants_control)
        else:
            alone = self._probe(sides)
        protocol = self.protocol
        assert protocol is not None
        if self.is_apart:
            return Taken({}, {})
        in_lockstep = protocol.pairing == "lockstep"
        with contextlib.nullcontext() if in_lockstep else lane.whole_machine():
            timed = all(limits.timed for limits in sides.limits.values())
            if not (timed and sides.place(lane.claim)) and in_lockstep:
                raise SidesTroubled({"head": Trouble(reason="it cannot be tied to a CPU")})
            pairs = run_round(sides, protocol, self.job, alone, self.cost.total)
            if self._afterwards:
                self._afterwards(self.job, sides, min(own[-1].number for own in pairs.values()))
        return Taken(pairs, alone)

    def _probe(self, sides: Sides) -> Samples:
        seen = probe(sides, self.job, self.takes_shortcuts)
        self._probed, self._first_calls = True, first_calls(seen)
        self.protocol = protocol = choose(seen, self.job, self.protocol)
        if self.job.stage == "confirm":
            self.protocol = protocol = for_confirmation(protocol, self.job)
        if all(each.limits.timed for each in seen.values()):
            sides.share_setup(protocol.setup_once)
        if sides.cold:
            return {}
        if protocol.setup_once:
            return {s: each.repeated or sides.settled(s)[0] for s, each in seen.items()}
        return {side: each.fresh for side, each in seen.items()}

    @contextlib.contextmanager
    def _opened(self, start: Start, names: list[SideName]) -> Iterator[Callable[[bool], Sides]]:
        """Gives a function that opens the sides. Their trouble ends the block, and is noted."""

        def open_sides(watched: bool) -> Sides:
            with charging(self.cost, "start"):
                sides = Sides(start(self.job, names, stack), self._seed, self.cost)
            stack.callback(lambda: self._notes.update(sides.notes))
            # Where the pairing is new, a side may wait for ever for a lock that the other holds.
            sides.impatient = not self._rounds
            stack.enter_context(sides.opened(watched))
            return sides

        try:
            with contextlib.ExitStack() as stack:
                yield open_sides
        except SidesTroubled as error:
            self._troubles |= error.troubles
            self._timed_out |= error.timed_out
            self._alone = {s: own for s, own in self._alone.items() if s not in error.troubles}

    def _steps_down(self) -> bool:
        """Trouble counts only where nothing of ours can have caused it. Else take more care."""
        troubles, protocol = self._troubles, self.protocol
        skipped = len(troubles) == len(self.job.targets) and all(
            each.skipped for each in troubles.values()
        )
        shortcuts = self.takes_shortcuts and self.job.stage == "screen"
        has_worked = bool(self._rounds) and not shortcuts
        if skipped or self.is_apart or has_worked:
            return False
        side, trouble = next(iter(troubles.items()))
        why = f"{side} gave no value beside the other ({trouble.reason})"
        protocol = protocol or Protocol(pairing="lockstep", why=why)
        # Each further try of a case that hangs would take another timeout.
        if self._timed_out or not self.is_paired:
            protocol = replace(protocol, pairing="apart", why=why, setup_once=False)
        elif shortcuts and protocol.pairing == "turns":
            protocol = replace(protocol, setup_once=False)
        else:
            protocol = step_down(protocol, why)
        self.takes_shortcuts = False
        self.switch(protocol)
        return True

    def _outcome(self, samples: Samples, scale: float) -> Outcome:
        round_, protocol = as_round(samples, scale), self.protocol
        round_.head_first = self._order[0] == "head"
        measured = bool(round_.base and round_.head) and not self._quick
        if protocol is not None and measured:
            round_.apart, round_.setup_once = self.is_apart, protocol.setup_once
            if self.is_apart and not self.job.apart:
                self._notes.add(f"{APART} {protocol.why}")
        outcome = Outcome(
            job=self.job,
            round=round_,
            troubles=self._troubles,
            notes=sorted(self._notes),
            cost=self.cost,
            protocol=protocol if measured else None,
            restart=self._restarted,
            doubted=self._doubted,
            first_call=self._first_calls,
        )
        self.cost, self._restarted = Cost(), False
        return outcome
