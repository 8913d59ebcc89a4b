"""One side's profiles as arrays, for one call of the benchmark and less the profiler's overhead."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pairbench.records.profile import MOST_LOST, NOBODY, Function, Overhead, Profile, ProfiledRound

Floats = NDArray[np.float64]


class Table(NamedTuple):
    """One side of one round: a row for each sample, and a column for each function."""

    own: Floats
    calls: Floats
    #: What was taken off `own`.
    overhead: Floats
    #: The samples in which another process took the CPU.
    disturbed: NDArray[np.bool_]


class Arc(NamedTuple):
    caller: int
    callee: int


class Flow(NamedTuple):
    """What passes along an arc, in the terms of an Edge."""

    calls: float = 0.0
    own: float = 0.0
    total: float = 0.0


def overhead_of(round_: ProfiledRound) -> Overhead:
    """One for both sides, so that its own noise makes no difference between them."""
    return Overhead(*np.median([p.overhead for p in round_.base + round_.head], axis=0))


def tabulate(
    profiles: Sequence[Profile], columns: Mapping[Function, int], width: int, overhead: Overhead
) -> Table:
    own, calls, added = np.zeros((3, len(profiles), width))
    for row, profile in enumerate(profiles):
        if not profile.edges:
            continue
        callers, callees, counts, seconds, _ = np.array(profile.edges).T
        callers, callees = callers.astype(int), callees.astype(int)
        column = np.array([columns[function] for function in profile.functions])
        in_c = np.array([not function.file for function in profile.functions])[callees]
        counts, seconds = counts / profile.number, seconds / profile.number
        np.add.at(own[row], column[callees], seconds)
        np.add.at(calls[row], column[callees], counts)
        in_callee = counts * np.where(in_c, overhead.c_callee, overhead.callee)
        in_caller = counts * np.where(in_c, overhead.c_caller, overhead.caller)
        called = callers != NOBODY
        np.add.at(added[row], column[callees], in_callee)
        np.add.at(added[row], column[callers[called]], in_caller[called])
    lost = np.array([profile.lost for profile in profiles])
    disturbed = lost > MOST_LOST
    own[disturbed] = _without_stalls(own, lost)[disturbed]
    return Table(own - added, calls, added, disturbed)


def _without_stalls(own: Floats, lost: Floats) -> Floats:
    """A stall lands on whichever function was running, and on another in the next sample.

    So each sample keeps only its CPU time, shared out as the functions' quickest times are.
    """
    quickest = own.min(axis=0)
    return np.outer(own.sum(axis=1) * (1 - lost), quickest / (quickest.sum() or 1))


def flows(rounds: Sequence[Sequence[Profile]], columns: Mapping[Function, int]) -> dict[Arc, Flow]:
    """One side's call graph. Its times are a median, which a disturbed round does not move."""
    sums: dict[Arc, list[list[float]]] = defaultdict(lambda: [[0.0] * 3 for _ in rounds])
    for row, profiles in enumerate(rounds):
        number = sum(profile.number for profile in profiles)
        for profile in profiles:
            column = {i: columns[function] for i, function in enumerate(profile.functions)}
            for edge in profile.edges:
                flow = sums[Arc(column.get(edge.caller, NOBODY), column[edge.callee])][row]
                flow[0] += edge.calls / number
                flow[1] += edge.own / number
                flow[2] += edge.total / number
    if not sums:
        return {}
    values = np.array(list(sums.values()))
    typical = np.median(values, axis=1)
    # A arc that most rounds lack has no median.
    typical = np.where(typical > 0, typical, values.mean(axis=1))
    return dict(zip(sums, map(Flow._make, typical.tolist()), strict=True))
