"""The steps of timings that one machine took together, with the machine's part taken out."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Floats
from pairbench.stats.steps.as_stored import held_against_stored
from pairbench.stats.steps.candidates import noise_scale
from pairbench.stats.steps.estimates import around
from pairbench.stats.steps.events import (
    FEWEST_FOR_EVERYTHING,
    NEAR,
    Event,
    Split,
    apart,
    find_events,
    jumps_at,
)
from pairbench.stats.steps.records import Size, Step, Z
from pairbench.stats.steps.segments import median
from pairbench.stats.steps.shared_noise import (
    QUORUM,
    SharedNoise,
    follow,
    sensitivities,
    shared_noise,
    typical_case,
)
from pairbench.stats.steps.tracks import Track, present, track_cuts, track_levels, track_steps

#: At a change of runner, a case is reported where it lies this many deviations from the others.
_STANDS_OUT = 5.0
#: Levels and loadings are each fitted given the other, this many times.
_ALTERNATIONS = 2
#: From this many cases on, no single one has much say in the noise of the others.
_SMALL_SUITE = 8
#: An echo is weak, so its cut may lie this many commits from the step.
_ECHO_REACH = 10


class SuiteSteps(NamedTuple):
    """What a suite's history holds."""

    #: For each track.
    steps: list[list[Step]]
    events: list[Event]
    #: What was taken out of each track.
    noise: Floats
    #: The typical case's scatter between commits, where it is more than chance and was removed.
    shared_scatter: float = 0.0
    #: The typical case's jump at the newest commit, where that stands out alone.
    newest: float | None = None


def search_suite(
    tracks: Sequence[Track], benchmarks: int, machine_changes: Collection[int], smallest: float
) -> SuiteSteps:
    """`machine_changes` are the positions at which the machine's description changed."""
    split = _split(tracks, benchmarks)
    events = find_events(split, machine_changes, smallest)
    # Below the threshold nothing is reported, so the jump may go as noise and spare a break.
    breaks = [
        event.step
        for event in events
        if event.step.shape == "step"
        and (
            event.cause in ("machine", "both ways")
            or (event.cause == "everything" and abs(event.step.size.estimate) >= smallest)
        )
    ]
    noise = _noise(tracks, split, events, breaks)
    shared, positions = noise.any(), [step.position for step in breaks]
    cleaned = [t._replace(values=t.values - row) for t, row in zip(tracks, noise, strict=True)]
    steps = track_steps([t._replace(breaks=[*t.breaks, *positions]) for t in cleaned])
    for event in events:
        if event.cause == "code" and event.share > 0.5:
            widened = ([_with_event(step, event) for step in own] for own in steps)
            steps = [[s for s in own if s.size.low * s.size.high > 0] for own in widened]
    broken = (track._replace(breaks=[*track.breaks, *positions]) for track in tracks)
    steps = [list(held_against_stored(*each)) for each in zip(broken, noise, steps, strict=True)]
    if benchmarks >= FEWEST_FOR_EVERYTHING:
        _add_exceptions(cleaned, noise, steps, breaks)
    if not shared:
        return SuiteSteps(steps, events, noise)
    (typical,) = track_steps([Track(split.typical, smallest=smallest)])
    newest = next((step.size.estimate for step in typical if not step.confirmed), None)
    return SuiteSteps(steps, events, noise, noise_scale(present(split.typical)), newest)


def _split(tracks: Sequence[Track], benchmarks: int) -> Split:
    typical = typical_case(tracks)
    sensitivity = sensitivities(np.array([track.values for track in tracks]), typical)
    own = [
        track._replace(values=track.values - slope * np.nan_to_num(typical))
        for track, slope in zip(tracks, sensitivity, strict=True)
    ]
    return Split(typical, sensitivity, own, track_cuts(own), benchmarks)


def _noise(
    tracks: Sequence[Track], split: Split, events: Sequence[Event], breaks: Sequence[Step]
) -> Floats:
    """Learn the noise from what is left around the levels, so that it holds no lasting change."""
    values = np.array([track.values for track in tracks])
    if len(tracks) < QUORUM:
        return np.zeros_like(values)
    lasting = [*breaks, *(event.step for event in events if event.cause == "code")]
    path = sum((_path(step, values.shape[1]) for step in lasting), np.zeros(values.shape[1]))
    path[np.isnan(split.typical)] = 0
    values -= split.sensitivity[:, None] * path
    shared = [step.position for step in lasting if step.shape == "step"]

    def learn(cleaned: Sequence[Track], cuts: Sequence[Sequence[int]]) -> SharedNoise:
        if len(tracks) < _SMALL_SUITE:
            cuts = _without_echoes(cleaned, cuts)
        residuals = values - [
            track_levels(track.values, [*_own(found, events), *shared, *track.breaks])
            for track, found in zip(cleaned, cuts, strict=True)
        ]
        return shared_noise(residuals - np.nanmean(residuals, axis=1, keepdims=True))

    noise, factors = learn(split.own, split.own_cuts)
    if not len(factors):
        return noise
    # A cut that was found before the factors were known may be only their doing. So such a case
    # takes its loadings from its other moves, and is cut again.
    moves = np.diff(values)
    for row, track, own in zip(moves, tracks, split.own_cuts, strict=True):
        row[[at - 1 for at in (*own, *shared, *track.breaks) if at]] = np.nan
    doubted = [i for i, cuts in enumerate(split.own_cuts) if cuts]
    if doubted:
        noise[doubted] = follow(moves[doubted], np.diff(factors), leeway=1.0) @ factors
    cleaned = [t._replace(values=row) for t, row in zip(tracks, values - noise, strict=True)]
    cuts = track_cuts(cleaned)
    for _ in range(_ALTERNATIONS):
        noise = learn(cleaned, cuts).noise
        cleaned = [t._replace(values=row) for t, row in zip(tracks, values - noise, strict=True)]
    return noise


def _without_echoes(tracks: Sequence[Track], cuts: Sequence[Sequence[int]]) -> list[list[int]]:
    """In a small suite, one case's step shows in the others as a smaller one the other way."""
    jumps = []
    for track, own in zip(tracks, cuts, strict=True):
        levels = track_levels(track.values, [*own, *track.breaks])
        jumps.append({cut: levels[cut] - levels[cut - 1] for cut in own})

    def echoes(case: int, cut: int) -> bool:
        return any(
            abs(at - cut) <= _ECHO_REACH and -jump * jumps[case][cut] > jumps[case][cut] ** 2
            for other, own in enumerate(jumps)
            if other != case
            for at, jump in own.items()
        )

    return [[cut for cut in own if not echoes(case, cut)] for case, own in enumerate(cuts)]


def _own(cuts: Sequence[int], events: Sequence[Event]) -> list[int]:
    """The cuts that no event accounts for, and no drift of the machine."""
    steps = [e.step.position for e in events if e.step.shape == "step" and e.cause != "recurring"]
    switches = [event.step.position for event in events if event.cause == "recurring"]
    # What a kind of runner does to a case, it does at several switches; one alone may be real.
    if len(elsewhere := apart(cuts, switches)) < len(cuts) - 1:
        cuts = elsewhere
    drifts = [e.step for e in events if e.step.shape == "drift" and e.cause != "code"]
    return [c for c in apart(cuts, steps) if not any(d.last_old < c <= d.first_new for d in drifts)]


def _path(step: Step, count: int) -> Floats:
    end = step.first_new if step.shape == "drift" else step.position
    done = (np.arange(count) - step.position + 1) / (end - step.position + 1)
    return step.size.estimate * np.clip(done, 0, 1)


def _with_event(step: Step, event: Event) -> Step:
    """A step that most cases share is no surer, in size or place, than the typical case's."""
    shared = event.step
    if not shared.last_old - NEAR < step.position <= shared.first_new + NEAR:
        return step
    estimate, low, high = step.size
    below, above = (math.hypot(end - estimate, Z * shared.size.error) for end in (low, high))
    return replace(
        step,
        size=Size(estimate, estimate - below, estimate + above),
        last_old=min(step.last_old, shared.last_old),
        first_new=max(step.first_new, shared.first_new),
        suite_wide=event.cases >= FEWEST_FOR_EVERYTHING,
    )


def _add_exceptions(
    tracks: Sequence[Track], noise: Floats, steps: list[list[Step]], breaks: Sequence[Step]
) -> None:
    """Add the cases that moved at a change of runner, but quite unlike all the others.

    Such a step is net of the others' jump, which therefore joins the case's `noise`.
    """
    edges = {0, len(tracks[0].values), *(step.position for step in breaks)}
    cuts = [
        sorted({*edges, *track.breaks, *(step.position for step in own)})
        for track, own in zip(tracks, steps, strict=True)
    ]
    for place in breaks:
        sizes, errors = jumps_at(tracks, cuts, place)
        if len(known := present(sizes)) < FEWEST_FOR_EVERYTHING:
            continue
        usual = median(known)
        # Machines differ in more than speed, so allow some spread even where the others show none.
        spread = np.hypot(max(1.5 * median(np.abs(known - usual)), 0.03 * abs(usual)), errors)
        odd = (np.abs(sizes - usual) > _STANDS_OUT * spread) & (np.abs(sizes) > 0.25 * abs(usual))
        for i in np.flatnonzero(odd).tolist():
            old = track_levels(tracks[i].values, cuts[i])[place.position - 1]
            size = around(float(sizes[i] - usual), Z * float(spread[i]))
            steps[i].append(replace(place, before=float(old + usual), size=size, stored=sizes[i]))
            noise[i, : place.position] -= usual
            steps[i].sort(key=lambda step: step.position)
