"""Commits at which many cases moved together, and whether the code or the machine did it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Flags, Floats
from pairbench.stats.steps.jumps import FEW, Jumps, jumps_at, wrongly_removed
from pairbench.stats.steps.records import FAR, LASTING, NEARBY, STILL, Step, Track, Z, around
from pairbench.stats.steps.scatter import median, noise_scale, present
from pairbench.stats.steps.shared_noise import QUORUM

#: `code`: some cases stayed put. `machine`: its description changed there. `recurring`: the jump
#: comes and goes. `everything`: all cases moved, and nothing says why. `both ways`: most moved,
#: some up and some down, among runners that are known to differ.
Cause = Literal["code", "machine", "recurring", "everything", "both ways"]

#: Fewer benchmarks than this may well all run through the code that one commit changed.
FEWEST_FOR_EVERYTHING = 5


class Suite(NamedTuple):
    """What is known of a suite before its levels are."""

    typical: Track
    #: The typical case's own steps.
    steps: Sequence[Step]
    sensitivity: Floats
    #: How many different benchmarks the cases belong to.
    benchmarks: int
    #: The positions at which the machine's description changed.
    machine_changes: Collection[int]
    #: The least size worth reporting.
    smallest: float


class Move(NamedTuple):
    """A lasting jump of the typical case, or a commit at which a crowd of cases parts from it."""

    step: Step
    cause: Cause
    #: How many cases were measured across it.
    cases: int
    #: Each case's jump without the machine's noise, as that was known before. NaN in gaps.
    own: Floats
    #: The part of the typical jump that had been taken for that noise, and belongs to the levels.
    returned: float
    #: The cases to which that part makes a difference, and those that have moved once it is back.
    shifted: Flags
    moved: Flags


def find_moves(
    suite: Suite, cleaned: Sequence[Track], cuts: Sequence[Sequence[int]], machine: Floats
) -> Iterator[Move]:
    """`machine` is what was taken out of the typical case to give the `cleaned` tracks."""
    places = _places(suite, cuts)
    shared = [place.position for place in places]
    edges = [[*shared, *apart(own, shared)] for own in cuts]
    machines = [suite.typical._replace(values=machine), suite.typical]
    for place in places:
        own = jumps_at(cleaned, edges, place)
        usual = jumps_at(machines, [shared, shared], place)
        if np.isfinite(own.sizes).any() and np.isfinite(usual.sizes).all():
            yield _move(suite, place, own, usual.sizes[0], usual.errors[1])


def _move(suite: Suite, place: Step, own: Jumps, removed: float, error: float) -> Move:
    """The machine's noise, which jumps by `error` by chance, was taken to jump by `removed`."""
    known = np.isfinite(own.sizes)
    jumps, sensitivity = Jumps(own.sizes[known], own.errors[known]), suite.sensitivity[known]
    stored = _with(jumps, sensitivity * removed)
    as_stored = replace(place, size=around(median(stored.sizes), Z * error))
    reading = wrongly_removed(jumps, sensitivity, removed, error)
    whole = _with(jumps, sensitivity * reading.estimate)
    as_read = replace(place, size=around(median(whole.sizes), Z * reading.error))
    cause = _cause(suite, sensitivity, (as_stored, stored), (as_read, whole))
    step, returned = (as_read, reading.estimate) if cause == "code" else (as_stored, removed)
    shifted = np.abs(suite.sensitivity * returned) > FAR * own.errors
    moved = np.abs(own.sizes + suite.sensitivity * returned) > FAR * own.errors
    return Move(step, cause, len(sensitivity), own.sizes, returned, shifted, moved)


def _with(jumps: Jumps, added: Floats) -> Jumps:
    return Jumps(jumps.sizes + added, jumps.errors)


def _stayed(step: Step, jumps: Jumps) -> Flags:
    jump, sizes = abs(step.size.estimate), jumps.sizes * np.sign(step.size.estimate)
    return np.asarray((sizes < STILL * jump) & (jump - sizes > FAR * jumps.errors))


def apart(cuts: Sequence[int], others: Sequence[int], room: int = LASTING) -> list[int]:
    """The cuts that leave room for a level between them and all `others`, which are sorted."""
    return [c for c in cuts if bisect_right(others, c - room) == bisect_left(others, c + room)]


def _places(suite: Suite, cuts: Sequence[Sequence[int]]) -> list[Step]:
    """The cases' own cuts and the machine's description place a step better than its noise does."""
    votes = np.bincount([cut for own in cuts for cut in own], minlength=len(suite.typical.values))
    # The last result of a method alone cannot show that a move lasts.
    votes[[end - 1 for end in (*suite.typical.breaks, len(votes))]] = 0
    nearby = np.convolve(votes, np.ones(3))[1:-1]
    crowded = np.flatnonzero((nearby > FEW * len(cuts)) & (votes > 0))
    crowds: list[int] = []
    for position in sorted(crowded.tolist(), key=lambda at: -votes[at]):
        # One case's cut may be the blurred echo of another's.
        if apart([position], sorted(crowds), NEARBY if votes[position] == 1 else LASTING):
            crowds.append(position)
    places = {}
    for step in (step for step in suite.steps if step.confirmed):
        # A range that is not down to one commit misses the truth now and then, but never by much.
        slack = step.first_new - step.last_old > 1
        inside = range(step.last_old + 1 - slack, step.first_new + 1 + slack)
        if step.shape == "drift":
            crowds = [at for at in crowds if at not in inside]
        elif better := [at for at in (*suite.machine_changes, *crowds) if at in inside]:
            step = replace(step, position=better[0], last_old=better[0] - 1, first_new=better[0])
        places[step.position] = step
    for at in apart(crowds, sorted(places)):
        places[at] = Step(position=at, last_old=at - 1, first_new=at, before=0, size=around(0, 0))
    return [places[at] for at in sorted(places)]


def _cause(
    suite: Suite, sensitivity: Floats, stored: tuple[Step, Jumps], read: tuple[Step, Jumps]
) -> Cause:
    """From the jumps as they are `stored`, and as they are `read` without the machine's noise."""
    step, jumps = read
    clear = np.maximum(Z * jumps.errors, STILL * max(abs(step.size.estimate), suite.smallest))
    most = np.mean(np.abs(jumps.sizes) > clear) > 0.5
    # A new kernel that barely moves the suite must not excuse the cases that moved far.
    large = median(np.abs(stored[1].sizes)) >= suite.smallest
    if most and large and step.position in suite.machine_changes:
        return "machine"
    # Staying put means nothing in cases that never follow the machine, such as a sleep.
    if _recurs(suite, stored[0]) and np.mean(_stayed(*stored) & (sensitivity > 0.5)) < FEW:
        return "recurring"
    if suite.benchmarks < FEWEST_FOR_EVERYTHING:
        return "code"
    # In a tiny jump no case can be seen to stay put, whatever some others did there.
    if (most or large) and _is_real(step) and _stayed(*read).mean() < FEW:
        return "everything"
    # Another processor is quicker at some cases and slower at others. Code seldom does that.
    # Where the typical case's jump is lost in its noise, only how the cases parted is known.
    parted = stored[1].sizes - (0 if _is_real(stored[0]) else sensitivity * stored[0].size.estimate)
    each_way = min(np.mean(parted > clear), np.mean(parted < -clear))
    runners_differ = noise_scale(present(suite.typical.values)) >= suite.smallest
    return "both ways" if most and runners_differ and each_way >= 2 * FEW else "code"


def _is_real(step: Step) -> bool:
    return abs(step.size.estimate) > FAR * step.size.error


def _recurs(suite: Suite, step: Step) -> bool:
    """Whether the typical case crosses between this step's two levels again and again."""
    jump, earlier = step.size.estimate, present(suite.typical.values[: step.position])
    if suite.benchmarks < QUORUM or step.shape == "drift":
        return False
    if abs(jump) < suite.smallest or not _is_real(step):
        return False
    sizes = [other.size.estimate for other in suite.steps if other.confirmed]
    # There, back and there again.
    if np.count_nonzero(np.diff([size > 0 for size in sizes if abs(size) > abs(jump) / 2])) >= 2:
        return True
    # Single commits count only where the levels are distinct: plain noise crosses all the time.
    off_middle = (present(suite.typical.values) - median(earlier[-NEARBY:])) / jump - 0.5
    distinct = np.mean(np.abs(off_middle) < STILL) < FEW
    return bool(distinct and np.count_nonzero(np.diff(off_middle > 0)) > 2 * LASTING)
