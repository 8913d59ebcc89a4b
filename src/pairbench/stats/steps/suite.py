"""The steps of timings that one machine took together: levels and machine, each given the other."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Floats
from pairbench.stats.steps.as_stored import with_stored_sizes
from pairbench.stats.steps.jumps import FEW, jumps_at
from pairbench.stats.steps.moves import (
    FEWEST_FOR_EVERYTHING,
    Move,
    Suite,
    apart,
    find_moves,
)
from pairbench.stats.steps.records import FAR, LASTING, STILL, Size, Step, Track, Z, around
from pairbench.stats.steps.scatter import median, noise_scale, present
from pairbench.stats.steps.shared_noise import FITS, QUORUM, shared_noise
from pairbench.stats.steps.tracks import lasting_levels, track_cuts, track_levels, track_steps
from pairbench.stats.steps.typical import medians, sensitivities, typical_case

#: At a change of runner, a case is reported where it lies this many deviations from the others.
#: Processors differ widely, so it is well beyond `FAR`. A judgement, not a fit.
_STANDS_OUT = 5.0


class SuiteSteps(NamedTuple):
    """What a suite's history holds."""

    #: For each track.
    steps: list[list[Step]]
    moves: list[Move]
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
    values, typical = np.array([track.values for track in tracks]), typical_case(tracks)
    (own,) = track_steps([typical])
    suite = Suite(
        typical, own, sensitivities(values, typical.values), benchmarks, machine_changes, smallest
    )
    noise, moves = _fit(suite, tracks)
    breaks = [move.step for move in moves if _is_break(move, smallest)]
    cleaned = _cleaned(suite, tracks, noise, moves)
    positions = [step.position for step in breaks]
    broken = [track._replace(breaks=[*track.breaks, *positions]) for track in cleaned]
    steps = track_steps(broken)
    for move in moves:
        if move.cause == "code" and move.moved.sum() > move.cases / 2:
            steps = [[_shared(step, move) for step in own] for own in steps]
    stored = _with_values(broken, values)
    steps = [list(with_stored_sizes(*each)) for each in zip(stored, noise, steps, strict=True)]
    shared = noise.any()
    if benchmarks >= FEWEST_FOR_EVERYTHING:
        _add_exceptions(cleaned, noise, steps, breaks)
    if not shared:
        return SuiteSteps(steps, moves, noise)
    newest = next((step.size.estimate for step in suite.steps if not step.confirmed), None)
    return SuiteSteps(steps, moves, noise, noise_scale(present(typical.values)), newest)


def _fit(suite: Suite, tracks: Sequence[Track]) -> tuple[Floats, list[Move]]:
    """The machine's part of each value, and the moves that last and so are no part of it."""
    values, machine = np.array([track.values for track in tracks]), suite.typical.values
    noise = suite.sensitivity[:, None] * np.nan_to_num(machine)
    moves: list[Move] = []
    for _ in range(FITS):
        cleaned = _cleaned(suite, tracks, noise, moves)
        # Tiny cuts in all cases would keep a slow error of the typical case alive.
        cuts = track_cuts(cleaned, suite.smallest / FAR)
        moves = list(find_moves(suite, cleaned, cuts, machine))
        if len(tracks) < QUORUM:
            return np.zeros_like(values), moves
        lasting = [m for m in moves if m.cause == "code" or _is_break(m, suite.smallest)]
        for move in lasting:
            noise -= np.outer(suite.sensitivity, move.returned * _ramp(move.step, len(machine)))
        cuts = [[*t.breaks, *_own(i, cuts[i], moves, lasting)] for i, t in enumerate(tracks)]
        # The first levels come from values that the new cuts have not helped to clean.
        for _ in range(2):
            residuals = values - list(map(track_levels, values - noise, cuts))
            # Centred on its own commits alone, a case would step where others join or leave.
            whole = np.where(np.isnan(residuals) & np.isfinite(machine), noise, residuals)
            noise = shared_noise(residuals - np.nanmean(whole, axis=1, keepdims=True))
        machine = np.where(np.isnan(machine), np.nan, _usual(noise, values))
        # It takes a quorum of related cases and one of others to tell the two kinds of noise apart.
        if len(tracks) >= 2 * QUORUM and not any(move.cause == "recurring" for move in moves):
            common = np.outer(suite.sensitivity, np.nan_to_num(machine))
            noise = common + list(map(_passing, values - common, noise - common))
    return noise, moves


def _usual(noise: Floats, values: Floats) -> Floats:
    """The median case's noise. A case says nothing of a commit at which it was not measured."""
    return medians(np.where(np.isfinite(values), noise, np.nan))


def _cleaned(
    suite: Suite, tracks: Sequence[Track], noise: Floats, moves: Sequence[Move]
) -> list[Track]:
    """The tracks without the `noise`, but with its strays wherever the suite moves.

    Otherwise a kind of result is noise wherever it comes singly, and a leap where it comes twice.
    """
    usual = _usual(noise, np.array([track.values for track in tracks]))
    related = noise - np.outer(suite.sensitivity, usual)
    positions = [move.step.position for move in moves]
    cleaned = []
    for track, every, own in zip(tracks, noise, related, strict=True):
        known = own[np.isfinite(track.values)]
        strays = dict.fromkeys(positions, known - median(known))
        cleaned.append(track._replace(values=track.values - every, strays=strays))
    return cleaned


def _passing(values: Floats, noise: Floats) -> Floats:
    """Of the noise that only some cases share, what can be the machine's if runners do not last.

    Its levels are steps in related code. If it multiplies the scatter, it was fitted to outliers.
    """
    known = np.isfinite(values)
    if noise_scale((values - noise)[known]) > FAR * noise_scale(values[known]):
        return np.zeros_like(noise)
    return noise - lasting_levels(np.where(known, noise, np.nan))


def _own(case: int, cuts: list[int], moves: Sequence[Move], lasting: Sequence[Move]) -> list[int]:
    """Where a case's level may change. At a move of the suite, that move decides."""
    switches = [move for move in moves if move.cause == "recurring"]
    sizes = np.nan_to_num([abs(move.own[case]) for move in switches])
    # What a kind of runner does to a case, it does at several switches; one alone may be real.
    usual = np.sort(sizes)[-2] if len(sizes) > 1 else 0.0
    cuts = apart(cuts, [switches[i].step.position for i in np.flatnonzero(sizes <= Z * usual)])
    for move in lasting:
        span = range(move.step.position, move.step.end + 1, LASTING)
        if move.cause != "code":
            cuts = [*cuts, *span]
        elif move.moved[case] and (move.shifted[case] or move.moved.sum() >= QUORUM):
            # Without a cut, cases that moved together would pass for each other's noise. Of just
            # two, one may be the other's echo.
            cuts = [*cuts, *apart(span, sorted(cuts))]
        elif move.shifted[case]:
            cuts = apart(cuts, span)
    return cuts


def _is_break(move: Move, smallest: float) -> bool:
    """A jump below the threshold is not reported, so it may go as noise and spare a break."""
    large = move.cause == "everything" and abs(move.step.size.estimate) >= smallest
    return move.step.shape == "step" and (large or move.cause in ("machine", "both ways"))


def _with_values(tracks: Sequence[Track], values: Floats) -> list[Track]:
    return [track._replace(values=row) for track, row in zip(tracks, values, strict=True)]


def _ramp(step: Step, count: int) -> Floats:
    done = (np.arange(count) - step.position + 1) / (step.end - step.position + 1)
    return np.clip(done, 0, 1)


def _shared(step: Step, move: Move) -> Step:
    """A step that most cases share is no surer, in size or place, than the typical case's."""
    shared = move.step
    if step.shape != shared.shape or not shared.last_old < step.position <= shared.first_new:
        return step
    estimate, low, high = step.size
    below, above = (math.hypot(end - estimate, Z * shared.size.error) for end in (low, high))
    return replace(
        step,
        size=Size(estimate, estimate - below, estimate + above),
        last_old=min(step.last_old, shared.last_old),
        first_new=max(step.first_new, shared.first_new),
        suite_wide=move.cases >= FEWEST_FOR_EVERYTHING,
    )


def _add_exceptions(
    tracks: Sequence[Track], noise: Floats, steps: list[list[Step]], breaks: Sequence[Step]
) -> None:
    """Add the cases that moved at a change of runner, but quite unlike all the others.

    Such a step is net of the others' jump, which therefore joins the case's `noise`.
    """
    cuts = [[step.position for step in (*breaks, *own)] for own in steps]
    for place in breaks:
        sizes, errors = jumps_at(tracks, cuts, place)
        if len(known := present(sizes)) < FEWEST_FOR_EVERYTHING:
            continue
        usual = median(known)
        # Machines differ in more than speed, so allow some spread even where the others show none.
        spread = np.hypot(max(1.5 * median(np.abs(known - usual)), FEW * abs(usual)), errors)
        odd = (np.abs(sizes - usual) > _STANDS_OUT * spread) & (np.abs(sizes) > STILL * abs(usual))
        for i in np.flatnonzero(odd).tolist():
            if (net := _net_step(tracks[i], place, usual, breaks)) is None:
                continue
            old = track_levels(tracks[i].values, [*cuts[i], *tracks[i].breaks])[place.position - 1]
            size = around(float(sizes[i] - usual), Z * float(spread[i]))
            step = replace(place, before=float(old + usual), size=size, confirmed=net.confirmed)
            steps[i].append(replace(step, stored=sizes[i]))
            noise[i, : place.position] -= usual
            steps[i].sort(key=lambda step: step.position)


def _net_step(track: Track, place: Step, usual: float, breaks: Sequence[Step]) -> Step | None:
    """The step that the case shows at this break once the others' jump is taken out, if any."""
    net = track._replace(
        values=track.values - usual * _ramp(place, len(track.values)),
        breaks=[*track.breaks, *(other.position for other in breaks if other is not place)],
    )
    (steps,) = track_steps([net])
    near = (s for s in steps if s.last_old - LASTING < place.position <= s.first_new + LASTING)
    return max(near, key=lambda step: abs(step.size.estimate), default=None)
