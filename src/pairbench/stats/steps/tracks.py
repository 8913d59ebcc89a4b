"""Series with gaps and breaks: each stretch between two breaks is searched on its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Floats, Indices
from pairbench.stats.steps.records import Step, Stretch
from pairbench.stats.steps.segments import find_cuts, median
from pairbench.stats.steps.series import describe


class Track(NamedTuple):
    """One series, with a value or NaN for each position."""

    values: Floats
    #: Positions from which values may not be compared with the earlier ones.
    breaks: Sequence[int] = ()
    #: Each value's standard error, where it can be trusted. Infinite where it is unknown.
    errors: Floats | None = None
    #: The least size worth reporting.
    smallest: float = 0.0


class _Piece(NamedTuple):
    track: int
    positions: Indices
    stretch: Stretch
    cuts: list[int]


def track_cuts(tracks: Sequence[Track]) -> list[list[int]]:
    """For each track, the positions at which a new level starts."""
    found: list[list[int]] = [[] for _ in tracks]
    for piece in _cut_pieces(tracks):
        found[piece.track] += piece.positions[piece.cuts].tolist()
    return found


def track_steps(tracks: Sequence[Track]) -> list[list[Step]]:
    """For each track, its steps and drifts in order."""
    found: list[list[Step]] = [[] for _ in tracks]
    for piece in _cut_pieces(tracks):
        track, at = tracks[piece.track], piece.positions
        newest = not np.isfinite(track.values[at[-1] + 1 :]).any()
        for step in describe(piece.stretch, piece.cuts, track.smallest):
            if step.confirmed or newest:
                position, old, new = at[[step.position, step.last_old, step.first_new]].tolist()
                found[piece.track].append(
                    replace(step, position=position, last_old=old, first_new=new)
                )
    return found


def track_levels(values: Floats, cuts: Iterable[int]) -> Floats:
    """The median of each position's segment, or NaN where that has no value."""
    levels = np.full(len(values), np.nan)
    for start, end in pairwise(sorted({0, *cuts, len(values)})):
        if len(known := present(values[start:end])):
            levels[start:end] = median(known)
    return levels


def present(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _cut_pieces(tracks: Sequence[Track]) -> Iterator[_Piece]:
    pieces = []
    for i, (values, breaks, errors, _) in enumerate(tracks):
        for start, end in pairwise(sorted({0, *breaks, len(values)})):
            at = start + np.flatnonzero(np.isfinite(values[start:end]))
            if len(at) > 1:
                pieces.append((i, at, Stretch(values[at], None if errors is None else errors[at])))
    for piece, cuts in zip(pieces, find_cuts([piece[2] for piece in pieces]), strict=True):
        yield _Piece(*piece, cuts)
