"""Step 2: from what the probe saw to a protocol. No I/O."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from pairbench.measure.case.pacing import ALONE_TIME, LONG_SAMPLE, SLICE, TURN
from pairbench.measure.case.samples import (
    FirstCall,
    Observation,
    Sample,
    call_time,
    level,
    setup_time,
)
from pairbench.measure.engine import Job, SideName
from pairbench.records.protocol import Protocol

Seen = Mapping[SideName, Observation]

# Timed singly after their setups, rich's calls of 1 µs scattered by 3 to 6% between processes.
_BRIEF_CALL = 10e-6
# The share of a call's time that may be in function calls which the other kind does not make.
_MOST_DIFFERING_WORK = 0.02
# A fresh call may be this many times slower than a repeated one, as the machine drifts; and slower
# again by _BRIEF_CALL for each function that it runs, as the setup emptied the caches.
_FRESH_FACTOR = 1.5
# A call that logs or times itself reads the clock a few times, and one that spins, thousands.
_MOST_CLOCK_READS = 8
# A first call this many times slower than the rest, and longer than a new process's page faults.
_ONLY_ONCE, _LONG_FIRST_CALL = 200, 0.002
# In a fork, the first call of a trivial function took up to this long.
_COLD_START = 100e-6
# The share by which one first call may stray; and a factor that cold caches do not explain.
_FIRST_CALL_NOISE, _OTHER_WORK = 0.1, 4
_FIRST_COUNTS = "its first call differs from the rest, and the suite's own tool times it"


def choose(seen: Seen, job: Job, before: Protocol | None) -> Protocol:
    """`before` is what an attempt that went wrong has left. Its pairing stays."""
    sides = list(seen.values())
    if shared := sorted(set(sides[0].outside.used) & set(sides[1].outside.used)):
        return Protocol(pairing="apart", why=f"both sides use {shared[0]}")
    if before is not None:
        protocol = replace(before, exact=any(e.limits.cold and e.limits.counted for e in sides))
    elif why := needs_new_processes(seen):
        protocol = Protocol(pairing="turns", why=why, exact=True)
    elif _first_call_matters(seen):
        protocol = Protocol(pairing="turns", why=_FIRST_COUNTS, exact=True)
    elif why := _against_lockstep(seen):
        protocol = Protocol(pairing="turns", why=why)
    else:
        protocol = Protocol(pairing="lockstep", why="its calls use one thread and never wait")
    outside = any(each.outside.changes or each.outside.written > 0 for each in sides)
    protocol = replace(protocol, reaches_outside=outside)
    if protocol.exact or any(each.limits.cold for each in sides):
        return replace(protocol, setup_once=bool(job.setup_once))
    call = min(call_time(each.fresh) for each in sides)
    setup = max(setup_time(each.fresh) for each in sides)
    sliced = (
        before is None
        and protocol.pairing == "turns"
        and not outside
        and all(map(_can_slice, sides))
    )
    return replace(
        protocol,
        sliced=sliced,
        setup_once=bool(job.setup_once) or all(each.repeated for each in sides),
        # A shorter call would then show little but the caches that the other's setup emptied.
        setups_at_once=sliced or (call > 2 * TURN and setup > LONG_SAMPLE and not outside),
        long_calls=call + setup >= ALONE_TIME,
        warm_up_calls=max(each.filling_calls for each in sides),
    )


def for_confirmation(protocol: Protocol, job: Job) -> Protocol:
    """Setups run as under the suite's own tool, unless the user has said otherwise."""
    return replace(protocol, setup_once=bool(job.setup_once))


def needs_new_processes(seen: Seen) -> str | None:
    """Why later calls cannot stand for the first. Work that both sides do alike hides no change."""
    base, head = (each.only_first for each in seen.values())
    if not (base.repeats and head.repeats):
        return "it passes only once in a process"
    noise = (_FRESH_FACTOR - 1) * (min(base.extra, head.extra) + max(base.second, head.second))
    slower = abs(head.extra - base.extra) > noise + _LONG_FIRST_CALL
    if slower or max(_other_work(base, head), _other_work(head, base)) > _MOST_DIFFERING_WORK:
        return "the sides differ in work that it does only once in a process"
    return None


def _other_work(one: FirstCall, other: FirstCall) -> float:
    """The share of a first call that no later one repeats, and the other side does otherwise."""
    return sum(
        share
        for name, (calls, share) in one.work.items()
        if one.bodies[name] != other.bodies.get(name) or calls != other.work.get(name, (0,))[0]
    )


def _first_call_matters(seen: Seen) -> bool:
    """Whether the calls that the suite's own tool times could give another ratio than warm ones."""
    if not all(each.limits.counted and each.first is not None for each in seen.values()):
        return False
    warm = [each.limits.counted * level(each.fresh) for each in seen.values()]
    extra = [(each.first or 0) - level(each.fresh) for each in seen.values()]
    if any(more > _COLD_START + _OTHER_WORK * own for more, own in zip(extra, warm, strict=True)):
        return True
    return _extra_differs(warm, extra)


def _extra_differs(warm: Sequence[float], extra: Sequence[float]) -> bool:
    """Whether a first call's extra time changed in another way than the later calls did."""
    unexplained = abs(extra[1] - extra[0] * (warm[1] / warm[0] if warm[0] > 0 else 1))
    return unexplained > _COLD_START + _FIRST_CALL_NOISE * (warm[1] + extra[1])


def _against_lockstep(seen: Seen) -> str | None:
    for each in seen.values():
        if each.limits.cold:
            return "every call is a sample"
        if not each.limits.wall_clock:
            return "it has a timer of its own"
        if not each.limits.counts_cpu:
            return "this system cannot time a short call by its CPU time"
        if each.outside.gpu:
            return "it uses a GPU, which would work on during the other side's turn"
        if _waits(each.fresh):
            return "its calls wait, or use other threads or processes"
        if each.calls.clock_reads > _MOST_CLOCK_READS:
            return "its calls watch the clock"
    return None


def _waits(samples: Sequence[Sample]) -> bool:
    """A rare wait is left to the review, as the kernel too makes a process wait now and then."""
    return 2 * sum(sample.unseen > 0 for sample in samples) >= len(samples)


def _can_slice(seen: Observation) -> bool:
    """A long call that keeps its own threads busy, and so waits for nothing that would go on."""
    limits, samples = seen.limits, seen.fresh
    single = limits.wall_clock and limits.counts_cpu and limits.step == limits.inner_loops == 1
    busy = 2 * sum(each.cpu for each in samples) > sum(each.wall for each in samples)
    return single and busy and call_time(samples) > 5 * SLICE and not seen.outside.gpu


def needs_profile(seen: Seen) -> bool:
    """To count its readings of the clock. A long call that spins shows in the review instead."""
    short = any(call_time(each.fresh) < 2 * ALONE_TIME for each in seen.values())
    return short and not _against_lockstep(seen)


def may_repeat(seen: Seen, job: Job) -> bool:
    """Whether the screen would gain by one setup for all calls, if that is for it to find out."""
    if job.stage != "screen" or job.setup_once is not None:
        return False
    sides = [each.fresh for each in seen.values() if each.limits.resets]
    return any(setup_time(own) > call_time(own) or call_time(own) < _BRIEF_CALL for own in sides)


def repeats_alike(seen: Observation) -> bool:
    """By its profiles; and by its times once they are known, as compiled code may skip work too."""
    if seen.calls.differing > _MOST_DIFFERING_WORK or not seen.repeated:
        return seen.calls.differing <= _MOST_DIFFERING_WORK
    # The machine only ever adds time, and most of all to a call that needs new memory.
    fresh = min(each.wall / each.number for each in seen.fresh)
    cold = _BRIEF_CALL * (1 + seen.calls.functions)
    return fresh <= _FRESH_FACTOR * call_time(seen.repeated) + cold


def sharing_hides_a_change(seen: Seen) -> bool:
    """Compiled code may do work after each setup that no profile and no object shows."""
    warm = [level(each.repeated) for each in seen.values()]
    fresh = [min(sample.net for sample in each.fresh) for each in seen.values()]
    return _extra_differs(warm, [first - later for first, later in zip(fresh, warm, strict=True)])


def first_calls(seen: Seen) -> tuple[float, float] | None:
    """Base's and head's, where one took so much longer than the rest that those may hit a cache."""
    base, head = seen["base"], seen["head"]
    if base.first is None or head.first is None:
        return None
    sides = (base.first, base.fresh), (head.first, head.fresh)
    once = any(first > max(_LONG_FIRST_CALL, _ONLY_ONCE * level(later)) for first, later in sides)
    return (base.first, head.first) if once else None
