"""One side alone, from its setup to its teardown: for a control, or for a round that is apart."""

import time
from dataclasses import dataclass, field
from typing import Any

from pairbench.measure.engine import SideName
from pairbench.measure.rounds.pacing import (
    SAMPLE_TIME,
    SHARED_CALL,
    SLOW_SETUP,
    Pace,
    Sample,
    Settling,
    level,
    log_ratio,
    read_samples,
    settled_from,
)
from pairbench.measure.rounds.stage import Stage

# asv's own warm-up. A side that is still filling a cache then goes on, in steps, up to a limit.
_SETTLING_TIME = 0.1
_FILLING_STEP = 0.04
_MOST_FILLING = 1.0
# A round that is apart warms up, and then samples, for so long each.
_APART_TIME = 0.04
# A setup is shared only where that saves more than this part of a call's time.
_WORTH_SHARING = 0.3
# A round has a call or two of these seconds, so the checks only pay if the setup is so much longer.
_LONG_CALL, _WORTH_SHARING_LONG = 0.1, 3
# Timed singly after their setups, rich's calls of 1 µs scattered by 3 to 6% between processes.
# Such a call may take so long at first, so long after each setup, and so much longer than repeated.
_COLD_FIRST_CALL, _BRIEF_CALL, _COLD_BRIEF_CALL = 1e-3, 10e-6, 3e-6
_FRESH_CALLS = 9
# The share of a call's time that may be in function calls which the other kind does not make.
_MOST_DIFFERING_WORK = 0.02
# A fresh call may be this many times slower than a repeated one, as one sample is noisy; and slower
# again by these seconds, and these for each function that it runs, as the setup emptied the caches.
_FRESH_FACTOR = 1.35
_COLD_CALL, _COLD_FUNCTION = 50e-6, 5e-6
# A call that logs or times itself reads the clock a few times, and one that spins, thousands.
_MOST_CLOCK_READS = 8
# A longer call is not profiled for that. It spans so many time slices that its CPU time tells.
_UNPROFILED_CALL = 0.05


def patience(seconds: float) -> float:
    """How long to wait for what took so long before, where it could now hang."""
    return 5 + 20 * seconds


@dataclass
class Alone:
    """What one side gave."""

    #: Those that count: the side had settled.
    samples: list[Sample] = field(default_factory=list)
    cold: bool = False
    timed: bool = False
    #: The value of its first call.
    first: float | None = None
    settling: Settling = field(default_factory=Settling)
    setup_once: bool = False
    #: Its calls may wait for a deadline, which would come sooner in their time on a shared CPU.
    watches_clock: bool = False
    #: Files and ports that the other side could use too.
    used: list[str] = field(default_factory=list)
    seconds: float = 0.0


class AloneSide:
    """Drives the only side of an open stage."""

    def __init__(self, stage: Stage, side: SideName, account: str) -> None:
        self._stage, self._side, self._account = stage, side, account
        self._limits = stage.limits[side]
        self._began = time.monotonic()
        #: It has gone beyond what the suite's own tool would do, so trouble may be our fault.
        self.ventured = False

    def once(self) -> Alone:
        return Alone([self._sample(1)])

    def round(self, pace: Pace, setup_once: bool) -> Alone:
        """Warm up as the control found necessary, and take samples one right after the other."""
        limits = self._limits
        if not limits.timed:
            return self.once()
        number = pace.number(self._side, limits)
        if setup_once:
            self._ask("share_setup", shared=True)
        if not limits.cold:
            seconds = limits.warmup_time or _APART_TIME
            self._series(number, seconds=seconds, calls=pace.settling.calls)
        samples, _ = self._series(
            number, seconds=_APART_TIME, calls=pace.least_calls, most=limits.most_pairs
        )
        return Alone(samples)

    def control(self, setup_once: bool | None, careful: bool) -> Alone:
        """Run until it has settled. `setup_once` is None where that is to be found out."""
        limits = self._limits
        if limits.cold:
            return Alone([self._sample(limits.step)], cold=True, timed=limits.timed)
        tries = setup_once is None and limits.resets and not careful
        if tries:
            self._ask("state.remember")
        first = self._sample(limits.step)
        found = Alone(timed=True, first=first.net, setup_once=bool(setup_once) and limits.resets)
        samples: list[Sample] = []
        if tries:
            samples, found.setup_once = self._try_sharing(first, self._ask("state.has_changed"))
        elif found.setup_once:
            self._ask("share_setup", shared=True)
        if not samples:
            samples = self._settle(careful)
        # The last third is surely as warm as it will get.
        final = level(samples[-max(1, len(samples) // 3) :])
        start = settled_from(samples, final)
        found.samples = samples[start:]
        if SHARED_CALL <= final < _UNPROFILED_CALL and limits.wall_clock and samples[-1].plain:
            reads = self._ask("repeating.clock_reads", seed=self._stage.seed)
            found.watches_clock = reads > _MOST_CLOCK_READS
        if start:
            early = samples[:start]
            found.settling = Settling(
                calls=sum(each.number for each in samples[: start + 2]),
                seconds=sum(each.wall + each.hooks for each in early),
                side=self._side,
                step=log_ratio(final, level(early)),
            )
        return found

    def _try_sharing(self, first: Sample, changed: bool) -> tuple[list[Sample], bool]:
        """Samples, if any were taken, and whether repeated calls behave as fresh ones do."""
        setup = self._stage.ask(self._side, "reset", "setup")
        slow = setup >= min(_SETTLING_TIME, max(SLOW_SETUP, _WORTH_SHARING * first.wall))
        if first.wall > _LONG_CALL and setup < _WORTH_SHARING_LONG * first.wall:
            # Or only its first call is long.
            first = self._sample(self._limits.step)
            if first.wall > _LONG_CALL:
                return [first], False
            return self._try_sharing(first, changed=True)
        if not slow:
            return self._try_sharing_quick_setup(first)
        fresh = first
        if changed:  # Only the first call of a process may have done that.
            self._ask("state.remember")
            fresh = self._sample(self._limits.step)
            if self._ask("state.has_changed"):
                return [fresh] * (setup > _SETTLING_TIME / 2), False
        self._venture()
        self._stage.ask(self._side, "reset", "setup")
        differing, functions = self._ask("repeating.differing_work", seed=self._stage.seed)
        if differing <= _MOST_DIFFERING_WORK:
            repeated = self._settle(careful=False)
            usual = level(repeated[len(repeated) // 2 :])
            most = _FRESH_FACTOR * usual + _COLD_CALL + _COLD_FUNCTION * functions
            if not usual / _FRESH_FACTOR <= fresh.net <= most:
                self._ask("share_setup", shared=False)
                fresh = self._sample(self._limits.step)
            if usual / _FRESH_FACTOR <= fresh.net <= most:
                return repeated, True
        self._ask("share_setup", shared=False)
        return [fresh] * (fresh is not first and setup > _SETTLING_TIME / 2), False

    def _try_sharing_quick_setup(self, first: Sample) -> tuple[list[Sample], bool]:
        """Only for a call so brief that, timed singly, it would show little but cold caches."""
        limits = self._limits
        if not limits.wall_clock or first.wall > _COLD_FIRST_CALL:
            return [], False
        fresh = level(self._series(limits.step, seconds=0, calls=_FRESH_CALLS)[0])
        if fresh > _BRIEF_CALL:
            return [], False
        self._ask("reset")
        self._ask("state.remember")
        self._sample(limits.step)
        if self._ask("state.has_changed"):
            return [], False
        self._venture()
        if self._ask("repeating.differing_work", seed=self._stage.seed)[0] <= _MOST_DIFFERING_WORK:
            repeated = self._settle(careful=False)
            if fresh <= _FRESH_FACTOR * level(repeated) + _COLD_BRIEF_CALL:
                return repeated, True
        self._ask("share_setup", shared=False)
        return [], False

    def _settle(self, careful: bool) -> list[Sample]:
        limits = self._limits
        seconds = _SETTLING_TIME + (limits.warmup_time or 0)
        samples, filling = self._series(limits.step, seconds=seconds, sample_time=SAMPLE_TIME)
        deadline = time.monotonic() + _MOST_FILLING
        if careful or not filling:
            return samples
        self._venture()
        entries = self._ask("state.entries")
        more, _ = self._series(samples[-1].number, seconds=_FILLING_STEP)
        samples += more
        if 2 * (self._ask("state.entries") - entries) < max(2, sum(each.number for each in more)):
            return samples
        while filling and time.monotonic() < deadline:
            more, filling = self._series(samples[-1].number, seconds=_FILLING_STEP)
            samples += more
        if not filling:  # So that the last third is all of the filled cache.
            count = len(samples) // 2
            samples += self._series(samples[-1].number, seconds=_MOST_FILLING, most=count)[0]
        return samples

    def _venture(self) -> None:
        self.ventured = True
        self._stage.wait_at_most(patience(time.monotonic() - self._began))

    def _ask(self, request: str, **arguments: Any) -> Any:
        return self._stage.ask(self._side, request, self._account, **arguments)

    def _sample(self, number: int) -> Sample:
        samples = read_samples(self._ask("sample", number=number, seed=self._stage.seed))
        self._stage.charge_hooks(samples, self._account)
        return samples[-1]

    def _series(self, number: int, **request: Any) -> tuple[list[Sample], bool]:
        """Also whether the calls still keep objects, as those that fill a cache do."""
        reply = self._ask("series", number=number, **request)
        samples = read_samples(reply["samples"])
        self._stage.charge_hooks(samples, self._account)
        objects, calls = reply["grown"]
        return samples, calls >= 3 and objects >= max(3, calls / 2)
