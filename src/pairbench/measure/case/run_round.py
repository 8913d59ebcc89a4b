"""Step 3: take one round's samples, as the protocol says."""

import contextlib
import random
import time

from pairbench.measure.case import pacing
from pairbench.measure.case.samples import Estimate, Sample, Samples, setup_time
from pairbench.measure.case.sides import Sides
from pairbench.measure.engine import Job, SideName
from pairbench.records.protocol import Protocol


def warm_up(sides: Sides, protocol: Protocol, control: bool) -> Samples:
    """Each side's samples alone. Long calls make none, unless a `control` is wanted."""
    if protocol.setup_once:
        sides.share_setup()
    if sides.cold:
        return {}
    sides.first_calls(protocol.warm_up_calls)
    if protocol.long_calls and not protocol.setup_once and not control:
        return {}
    return {side: sides.alone(side) for side in sides.names}


def run_round(
    sides: Sides, protocol: Protocol, job: Job, alone: Samples, overhead: float
) -> Samples:
    """The pairs of two sides that are warm, and wait on one CPU."""
    lockstep = protocol.pairing == "lockstep"
    # Calls between setups are timed one by one, and a sum of them would hold every outlier.
    long = lockstep and not any(map(setup_time, alone.values()))
    if lockstep:
        sides.give_baton(pacing.TURN if long else pacing.turn_for_single_calls(alone))
    numbers = pacing.numbers(alone, sides.limits, pacing.LONG_SAMPLE if long else pacing.TURN)
    leads = not long and pacing.needs_lead(alone)
    pairs: dict[SideName, list[Sample]] = {side: [] for side in sides.names}
    spent, slow = 0.0, protocol.long_calls
    for count in range(min(map(pacing.most_samples, sides.limits.values()))):
        seed = sides.seed + count + 1
        if pacing.sets_up_at_once(protocol):
            began = time.monotonic()
            sides.ask_all("reset", "setup")
            spent += time.monotonic() - began
        requests = {s: _request(numbers[s], sides.limits[s].step, leads, seed) for s in sides.names}
        with sides.reserve.ready() if slow else contextlib.nullcontext():
            if lockstep:
                taken = _in_lockstep(sides, requests)
            elif protocol.sliced:
                taken = sides.in_slices(seed)
            else:
                taken = {side: _turn(sides, side, requests[side]) for side in sides.names}
        slow = all(own[-1].wall > pacing.ALONE_TIME for own in taken.values())
        if pacing.alternates(protocol):
            sides.names.reverse()
        for side, samples in taken.items():
            pairs[side].append(samples[-1])
            spent += sum(each.wall + each.hooks for each in samples)
        found = Estimate.of(pairs, pacing.alternates(protocol))
        screening = job.stage == "screen"
        if not pacing.wants_pair(found, job.threshold, spent, overhead, screening, sides.cold):
            break
    return pairs


def _request(number: int, step: int, leads: bool, seed: int) -> dict[str, int]:
    # Turns of one length could miss a cost that comes every so many calls.
    lead = number + random.Random(seed).randrange(0, number + 1, step)
    return {"number": number, "seed": seed, "lead": lead * leads}


def _in_lockstep(
    sides: Sides, requests: dict[SideName, dict[str, int]]
) -> dict[SideName, list[Sample]]:
    replies = sides.ask_all(
        "sample_in_lockstep", "samples", lambda s: requests[s] | {"first": s == sides.names[0]}
    )
    return {side: sides.samples(reply, "samples") for side, reply in replies.items()}


def _turn(sides: Sides, side: SideName, request: dict[str, int]) -> list[Sample]:
    return sides.samples(sides.ask(side, "sample", "samples", **request), "samples")


def run_alone(sides: Sides, setup_once: bool, once: bool) -> list[Sample]:
    """The samples of the only side that is alive. With `once`, it makes just one call."""
    [(side, limits)] = sides.limits.items()
    if setup_once:
        sides.share_setup()
    if not once and not limits.cold:
        sides.first_calls()
        sides.settled(side)
        return sides.alone(side, pacing.ROUND_TIME / 2)[-pacing.most_samples(limits) :]
    samples: list[Sample] = []
    while len(samples) < (1 if once else pacing.most_samples(limits)):
        reply = sides.ask(side, "sample", "samples", number=limits.step, seed=sides.seed)
        samples += sides.samples(reply, "samples")
        if sum(each.wall + each.hooks for each in samples) > pacing.ROUND_TIME / 2:
            break
    return samples
