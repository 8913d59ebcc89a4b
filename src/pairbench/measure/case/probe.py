"""Step 1: see how a case behaves. Its calls are also the first round's warm-up and control."""

import msgspec
from msgspec.structs import replace

from pairbench.measure.case.choose import (
    may_repeat,
    needs_new_processes,
    needs_profile,
    repeats_alike,
    sharing_hides_a_change,
)
from pairbench.measure.case.samples import Calls, FirstCall, Observation
from pairbench.measure.case.sides import Sides
from pairbench.measure.engine import Job, SideName

# After a slow setup one call is all that was seen, and one run of django-asv in five took four
# times as long for it. Another look costs one setup, where to give up sharing costs dozens.
_LOOKS = 3


def probe(sides: Sides, job: Job, shortcuts: bool) -> dict[SideName, Observation]:
    """The sides were opened as watched. Without `shortcuts`, no setup is shared on trial."""
    seen = {side: Observation(limits=limits) for side, limits in sides.limits.items()}
    if any(limits.untried for limits in sides.limits.values()):
        tried = sides.ask_all("watching.calls.try_twice", "warmup", lambda _: {"seed": sides.seed})
        for side, reply in tried.items():
            seen[side] = replace(seen[side], only_first=msgspec.convert(reply, FirstCall))
    if not sides.cold and not needs_new_processes(seen):
        for side, first in sides.first_calls().items():
            fresh, filled = sides.settled(side)
            seen[side] = replace(seen[side], first=first, fresh=fresh, filling_calls=filled)
        repeat = shortcuts and may_repeat(seen, job)
        if repeat or needs_profile(seen):
            _inspect(sides, seen, repeat)
        if all(map(repeats_alike, seen.values())):
            _repeat(sides, seen)
    return {side: replace(seen[side], outside=each) for side, each in sides.outside().items()}


def _inspect(sides: Sides, seen: dict[SideName, Observation], repeat: bool) -> None:
    request = {"seed": sides.seed, "repeat": repeat}
    for side, calls in sides.ask_all("watching.calls.inspect", "setup", lambda _: request).items():
        seen[side] = replace(seen[side], calls=msgspec.convert(calls, Calls))


def _repeat(sides: Sides, seen: dict[SideName, Observation]) -> None:
    tried = dict(seen)
    for look in range(_LOOKS):
        for side in sides.names if look else ():
            tried[side] = replace(tried[side], fresh=[*tried[side].fresh, *sides.alone(side)])
        sides.share_setup(True)
        for side in sides.names:
            repeated, filled = sides.settled(side)
            filled = max(filled, tried[side].filling_calls)
            tried[side] = replace(tried[side], repeated=repeated, filling_calls=filled)
        if all(map(repeats_alike, tried.values())) and not sharing_hides_a_change(tried):
            seen |= tried
            return
        sides.share_setup(False)
