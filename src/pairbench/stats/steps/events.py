"""Commits at which many cases moved together, and whether the code or the machine did it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Floats
from pairbench.stats.steps.candidates import noise_scale
from pairbench.stats.steps.estimates import REACH, Noise, around, measure
from pairbench.stats.steps.records import Size, Step, Stretch, Z
from pairbench.stats.steps.segments import levels_of, median
from pairbench.stats.steps.shared_noise import QUORUM
from pairbench.stats.steps.tracks import Track, present, track_steps

#: `code`: some cases stayed put. `machine`: its description changed there. `recurring`: the jump
#: comes and goes. `everything`: all cases moved, and nothing says why. `both ways`: most moved,
#: some up and some down, among runners that are known to differ.
Cause = Literal["code", "machine", "recurring", "everything", "both ways"]

#: Cuts this near each other are taken as one.
NEAR = 2
#: Fewer benchmarks than this may well all run through the code that one commit changed.
FEWEST_FOR_EVERYTHING = 5
#: The share of cases that must clearly stay put to show that the machine did not change.
_WITNESSES = 0.04
#: The share of cases whose own cuts at one position make it worth a closer look.
_CROWD = 0.08
#: A suite-wide move is the runner's habit once moves like it have turned round this often (there,
#: back and there again), or single commits have crossed between its two levels this often.
_TURNS = 2
_SWITCHES = 8
#: In a suite-wide move, a case has stayed put if it moved by less than this share of the jump, and
#: by this many of its standard errors less. It has moved from `_MOVED` standard errors on.
_STILL_SHARE = 0.25
_SURELY_LESS = 4.0
_MOVED = 2.5
#: A jump of this many standard errors is more than the machine's noise.
_REAL = 3.0
#: The share of cases that must move by about the jump for a small one to count as everything's.
_ALIKE = 0.9
#: The share of cases that must clearly rise, and that must fall, in a move both ways.
_EACH_WAY = 0.1
#: Sensitivities: below the first a case hardly follows the machine, and below the second it says
#: nothing about the typical case's jump.
_FOLLOWS, _INFORMS = 0.5, 0.3
#: A sensitivity is known to about this share.
_SENSITIVITY_ERROR = 0.05
#: How many readings of a jump are weighed. A reading's log prior is `_PARSIMONY` times the log of
#: the share of cases that it leaves unchanged, less `_MAJORITY_COST` where those are a minority.
_READINGS = 50
_PARSIMONY, _MAJORITY_COST = 3.0, 2.0
#: Two levels are distinct if at most this share of the values lie in the middle third between them.
_BETWEEN = 0.03
#: Results that give the old level, where the typical case has no step of its own.
_RECENT = 5
#: A median's standard error over a mean's, for normal noise: the root of pi / 2.
_MEDIAN_ERROR = 1.25
_TINY = 1e-9


class Event(NamedTuple):
    """A move of the typical case."""

    step: Step
    cause: Cause
    #: The share of cases that moved with it.
    share: float
    #: How many were measured across it.
    cases: int


class Jumps(NamedTuple):
    """Each case's new level minus its old across one place, with standard errors. NaN in gaps."""

    sizes: Floats
    errors: Floats


class Split(NamedTuple):
    """A suite taken apart: each case is `sensitivity * typical` plus a track of its own."""

    typical: Floats
    sensitivity: Floats
    own: Sequence[Track]
    own_cuts: Sequence[Sequence[int]]
    #: How many different benchmarks the cases belong to.
    benchmarks: int


def find_events(split: Split, machine_changes: Collection[int], smallest: float) -> list[Event]:
    """The typical case's steps, and the places where a crowd of cases parts from it."""
    (steps,) = track_steps([Track(split.typical, smallest=smallest)])
    places = _places(split, [step for step in steps if step.confirmed], machine_changes)
    edges = [0, *(place.position for place in places), len(split.typical)]
    cuts = [
        sorted({*edges, *track.breaks, *apart(own, edges[1:-1])})
        for track, own in zip(split.own, split.own_cuts, strict=True)
    ]
    events = []
    for i, place in enumerate(places):
        if place.shape == "step":
            place = replace(place, size=_typical_jump(split.typical, *edges[i : i + 3]))
        jumps = jumps_at(split.own, cuts, place)
        if math.isfinite(place.size.estimate) and np.isfinite(jumps.sizes).any():
            events.append(
                _judge(split, place, jumps, steps, place.position in machine_changes, smallest)
            )
    # One or two cases that moved are no event; their own cuts say it all.
    return [e for e in events if e.cause != "code" or e.share > 0.5 or e.share * e.cases >= QUORUM]


def _typical_jump(typical: Floats, start: int, cut: int, end: int) -> Size:
    old, new = present(typical[start:cut]), present(typical[cut:end])
    if not len(old) or not len(new):
        return around(math.nan, math.nan)
    values = np.concatenate([old, new])
    noise = Noise(values - levels_of(values, [len(old)]), noise_scale(values))
    return measure(Stretch(values), noise, 0, len(old), len(values))[1]


def apart(cuts: Sequence[int], others: Sequence[int]) -> list[int]:
    """The cuts that lie near none of `others`, which are sorted."""
    return [c for c in cuts if bisect_left(others, c - NEAR) == bisect_right(others, c + NEAR)]


def jumps_at(tracks: Sequence[Track], cuts: Sequence[Sequence[int]], place: Step) -> Jumps:
    """Compare the segments on either side of `place`. Each list of cuts has both ends in it."""
    drift = place.shape == "drift"
    first, last = place.position, place.first_new if drift else place.position
    sizes, errors = np.full((2, len(tracks)), np.nan)
    for i, (track, edges) in enumerate(zip(tracks, cuts, strict=True)):
        start = max(edges[bisect_left(edges, first) - 1], first - REACH)
        end = min(edges[bisect_right(edges, last)], last + REACH)
        old, new = present(track.values[start:first]), present(track.values[last:end])
        if len(old) and len(new) and not any(first <= at <= last for at in track.breaks):
            before, after = median(old), median(new)
            scale = noise_scale(np.concatenate([old - before, new - after]))
            sizes[i], errors[i] = (
                after - before,
                _MEDIAN_ERROR * scale * math.hypot(len(old) ** -0.5, len(new) ** -0.5),
            )
    return Jumps(sizes, errors)


def _places(split: Split, steps: Sequence[Step], machine_changes: Collection[int]) -> list[Step]:
    """The cases' own cuts and the machine's description place a step better than its noise does."""
    count = len(split.typical)
    votes = np.bincount([cut for cuts in split.own_cuts for cut in cuts], minlength=count)
    nearby = np.convolve(votes, np.ones(3))[1:-1]
    crowded = np.flatnonzero((nearby >= _CROWD * len(split.own)) & (votes > 0))
    crowds: list[int] = []
    for position in sorted(crowded.tolist(), key=lambda at: -votes[at]):
        if apart([position], sorted(crowds)):
            crowds.append(position)
    places = {}
    for step in steps:
        # A range that is not down to one commit misses the truth now and then, but never by much.
        slack = step.first_new - step.last_old > 1
        inside = range(step.last_old + 1 - slack, step.first_new + 1 + slack)
        if step.shape == "drift":
            crowds = [at for at in crowds if at not in inside]
        elif better := [at for at in (*machine_changes, *crowds) if at in inside]:
            step = replace(step, position=better[0], last_old=better[0] - 1, first_new=better[0])
        places[step.position] = step
    for at in apart(crowds, sorted(places)):
        places[at] = Step(position=at, last_old=at - 1, first_new=at, before=0, size=around(0, 0))
    return [places[at] for at in sorted(places)]


def _judge(
    split: Split, place: Step, own: Jumps, steps: Sequence[Step], described: bool, smallest: float
) -> Event:
    known = np.isfinite(own.sizes)
    own, sensitivity = Jumps(own.sizes[known], own.errors[known]), split.sensitivity[known]
    step = _anchored(place, own, sensitivity)
    jump = abs(step.size.estimate)
    # Each case's whole move, in the direction of the typical one's.
    moves = (own.sizes + sensitivity * step.size.estimate) * math.copysign(1, step.size.estimate)
    stayed = (moves < _STILL_SHARE * jump) & (jump - moves > _SURELY_LESS * own.errors)
    share = float(np.mean(np.abs(moves) > np.maximum(_MOVED * own.errors, _STILL_SHARE * jump)))
    witnessed = stayed.mean() >= _WITNESSES
    real = jump > _REAL * step.size.error
    cause: Cause = "code"
    if described and share > 0.5:
        cause = "machine"
    elif (
        real
        and jump >= smallest
        and split.benchmarks >= QUORUM
        and _recurs(split.typical, steps, step)
    ):
        # Staying put means nothing in cases that never follow the machine, such as a sleep.
        if not witnessed or median(sensitivity[stayed]) < _FOLLOWS:
            cause = "recurring"
    elif real and not witnessed and split.benchmarks >= FEWEST_FOR_EVERYTHING:
        alike = np.mean(np.abs(moves - jump) < np.maximum(jump / 2, _REAL * own.errors)) > _ALIKE
        if jump >= smallest or (alike and jump > smallest / 2):
            cause = "everything"
    # Where the typical case's jump is lost in its noise, only how the cases parted is known.
    parted = moves if abs(place.size.estimate) > _REAL * place.size.error else own.sizes
    if cause == "code" and share > 0.5 and _both_ways(split, parted, own.errors, smallest):
        cause = "both ways"
    return Event(step, cause, share, len(moves))


def _both_ways(split: Split, moves: Floats, errors: Floats, smallest: float) -> bool:
    """Another processor is quicker at some cases and slower at others. Code seldom does that."""
    if split.benchmarks < FEWEST_FOR_EVERYTHING or noise_scale(present(split.typical)) < smallest:
        return False
    clear = np.maximum(_MOVED * errors, smallest / 2)
    return bool(min(np.mean(moves > clear), np.mean(moves < -clear)) >= _EACH_WAY)


def _anchored(place: Step, own: Jumps, sensitivity: Floats) -> Step:
    """The typical case's jump, taking the cases that probably stayed put as the zero.

    How far groups of cases parted is known precisely, but the machine's noise blurs which group
    moved. So weigh each reading by the typical case's own jump, and by how many cases it leaves
    unchanged.
    """
    seen, error = place.size.estimate, max(place.size.error, _TINY)
    follows = sensitivity > _INFORMS
    zeros = -own.sizes[follows] / sensitivity[follows]
    if not len(zeros):
        return place
    blur = np.hypot(own.errors[follows] / sensitivity[follows], _SENSITIVITY_ERROR * zeros) + _TINY
    readings = np.quantile(zeros, np.linspace(0, 1, _READINGS), method="nearest")
    fits = np.abs(zeros - readings[:, None]) < _MOVED * blur
    unchanged = fits.mean(axis=1)
    # Most commits leave most cases alone, so a reading in which most moved needs more evidence.
    prior = _PARSIMONY * np.log(unchanged) - _MAJORITY_COST * (unchanged < 0.5)
    scores = prior - ((readings - seen) / error) ** 2 / 2
    if scores.max() < _PARSIMONY * math.log(_WITNESSES) - _MAJORITY_COST:
        return place
    group = fits[scores.argmax()]
    precision = _MEDIAN_ERROR * median(blur[group]) / math.sqrt(group.sum())
    weight = error**2 / (error**2 + precision**2)
    jump = weight * median(zeros[group]) + (1 - weight) * seen
    return replace(place, size=around(jump, Z * precision * math.sqrt(weight)))


def _recurs(typical: Floats, steps: Sequence[Step], step: Step) -> bool:
    """Whether the typical case crosses between this step's two levels again and again."""
    values = present(typical)
    position = int(np.isfinite(typical[: step.position]).sum())
    if step.shape == "drift" or not position:
        return False
    jump = step.size.estimate
    own = [
        other for other in steps if other.last_old - NEAR < step.position <= other.first_new + NEAR
    ]
    middle = (
        own[0].before if own else median(values[max(position - _RECENT, 0) : position])
    ) + jump / 2

    large = [s.size.estimate for s in steps if s.confirmed and abs(s.size.estimate) > abs(jump) / 2]
    turns = np.count_nonzero(np.diff(np.sign(large)))
    # Crossings count only where the levels are distinct: plain noise crosses all the time.
    distinct = np.mean(np.abs(values - middle) < abs(jump) / 6) < _BETWEEN
    switches = np.count_nonzero(np.diff(values > middle))
    return bool(turns >= _TURNS or (distinct and switches >= _SWITCHES))
