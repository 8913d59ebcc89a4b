"""One case's way through the four steps, and all that it keeps from one round to the next."""

import contextlib
import random
from collections.abc import Callable, Iterator, Sequence

from pairbench.measure.case.choose import choose, first_calls, for_confirmation
from pairbench.measure.case.pacing import alternates
from pairbench.measure.case.probe import probe
from pairbench.measure.case.review import Doubt, Switch, after_trouble, inflation, review
from pairbench.measure.case.run_round import run_alone, run_round, warm_up
from pairbench.measure.case.samples import Sample, Samples, Taken, as_round
from pairbench.measure.case.sides import Sides, charging
from pairbench.measure.engine import SIDES, Job, Outcome, SideName
from pairbench.measure.processes.hosts import CaseProcess
from pairbench.measure.processes.lanes import Lane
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
    def _is_exact(self) -> bool:
        """Further calls may be what caused a trouble, and sides that are apart get no probe."""
        chosen = self.protocol is not None and self.protocol.exact
        return chosen or self.is_apart or not self.takes_shortcuts

    @property
    def is_paired(self) -> bool:
        return len(self.job.targets) == 2 and not self._quick and not self.is_apart

    @property
    def fits_a_lane(self) -> bool:
        """So far as is known. Its probe may show otherwise."""
        lockstep = self.protocol is None or self.protocol.pairing == "lockstep"
        return lockstep and self.is_paired and self.takes_shortcuts and self.job.stage == "screen"

    def wants_alone(self, group_reaches_outside: bool) -> bool:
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
        # Apart there is no probe, so the first round is watched instead.
        watched = self.is_apart and not self._rounds
        with self._noting_trouble(), self._opened(start, [side], watched) as sides:
            samples = run_alone(sides, shared, once)
            if watched:
                sides.outside()
            self._alone[side] = samples
            if self._afterwards and not self.is_paired:
                self._afterwards(self.job, sides, self._alone[side][-1].number)

    def finish(self, start: Start, lane: Lane, group_reaches_outside: bool) -> Outcome | None:
        """None where the protocol has changed, so that the case must be measured again."""
        taken = Taken(self._alone, {})
        if self.is_paired and not self._troubles:
            with (
                self._noting_trouble(),
                self._opened(start, self._order, not self._probed) as sides,
            ):
                taken = self._paired(sides, lane)
            if self.is_apart or not (taken.pairs or self._troubles):
                return None
        if self._troubles:
            alive = {side: own for side, own in self._alone.items() if side not in self._troubles}
            return None if self._takes_more_care() else self._outcome(alive)
        if self.protocol is not None and self.is_paired:
            if taken.control:
                self._inflation = inflation(taken)
            if self.protocol.reaches_outside or group_reaches_outside:
                taken = Taken(taken.pairs, self._alone)
            verdict = review(self.protocol, [*self._rounds, taken], self.job.threshold)
            if isinstance(verdict, Switch):
                self.switch(verdict.protocol)
                return None
            self._doubted = isinstance(verdict, Doubt)
        self._rounds.append(taken)
        return self._outcome(taken.pairs)

    def _paired(self, sides: Sides, lane: Lane) -> Taken:
        # Its one call comes after the probe, whose watch proves that a side reads its own files.
        watched = sides.cold and not self._probed
        if self._probed and self.protocol is not None:
            protocol, alone = self.protocol, warm_up(sides, self.protocol, self._wants_control)
        else:
            protocol, alone = self._probe(sides)
        if protocol.pairing == "apart" or (protocol.exact and not sides.cold):
            return Taken({}, {})
        with lane.whole_machine() if protocol.pairing == "turns" else contextlib.nullcontext():
            sides.place(lane.claim)
            if watched:
                sides.ask_all("watching.files.watch", "start")
            pairs = run_round(sides, protocol, self.job, alone, self.cost.total)
            if watched:
                sides.outside()
            if self._afterwards:
                self._afterwards(self.job, sides, min(own[-1].number for own in pairs.values()))
        return Taken(pairs, alone)

    def _probe(self, sides: Sides) -> tuple[Protocol, Samples]:
        """Leaves the sides as `warm_up` would."""
        seen = probe(sides, self.job, self.takes_shortcuts)
        self.protocol = protocol = choose(seen, self.job, self.protocol)
        self._probed, self._first_calls = True, None if protocol.exact else first_calls(seen)
        if sides.cold or (self.job.setup_once and not protocol.exact):
            return protocol, warm_up(sides, protocol, control=True)
        return protocol, {side: each.repeated or each.fresh for side, each in seen.items()}

    @contextlib.contextmanager
    def _opened(self, start: Start, names: list[SideName], watched: bool) -> Iterator[Sides]:
        with contextlib.ExitStack() as stack:
            with charging(self.cost, "start"):
                started = start(self.job, names, stack)
            # Where the pairing is new, a side may wait for ever for a lock that the other holds.
            sides = Sides(started, self._seed, self.cost, self._notes, impatient=not self._rounds)
            with sides.opened(watched, self._is_exact):
                yield sides

    @contextlib.contextmanager
    def _noting_trouble(self) -> Iterator[None]:
        try:
            yield
        except SidesTroubled as error:
            self._troubles |= error.troubles
            self._timed_out |= error.timed_out

    def _takes_more_care(self) -> bool:
        """False where nothing of ours can have caused the trouble, so that it is the outcome."""
        skipped = sum(each.skipped for each in self._troubles.values()) == len(self.job.targets)
        shortcuts = self.takes_shortcuts and self.job.stage == "screen"
        if skipped or self.is_apart or (self._rounds and not shortcuts):
            return False
        side, trouble = next(iter(self._troubles.items()))
        why = f"{side} gave no value beside the other ({trouble.reason})"
        hopeless = self._timed_out or not self.is_paired
        self.switch(after_trouble(self.protocol, why, shortcuts, hopeless))
        self.takes_shortcuts = False
        return True

    def _outcome(self, samples: Samples) -> Outcome:
        protocol = self.protocol
        # Passing the baton takes time, so the level comes from calls that were made alone.
        paired = protocol if self.is_paired and not self._troubles else None
        scale = 1 / self._inflation if paired and paired.pairing == "lockstep" else 1.0
        round_ = as_round(samples, paired is not None and alternates(paired), scale)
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
