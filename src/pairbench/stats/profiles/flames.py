"""The call tree of a flame graph, from call graphs that know only who called whom.

As in gprof, a function with several callers is taken to do the same for each of them. Each
function's own time is shared out over its frames, so the graph adds up to the list of functions.
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pairbench.records.profile import NOBODY, Frame, FunctionChange
from pairbench.stats.profiles.tables import Arc, Floats, Flow

# The paths through a call graph can be exponentially many. The widest are followed first.
_MOST_PATHS = 20_000
# Of the whole: about a pixel. A narrower frame is counted in its parent.
_NARROWEST = 0.001


class _Path(NamedTuple):
    function: int
    parent: int
    #: The share of the function's own time that is spent on this path, on base and on head.
    own: Floats


def build_frames(
    functions: Sequence[FunctionChange], base: Mapping[Arc, Flow], head: Mapping[Arc, Flow]
) -> list[Frame]:
    paths = _walk(base, head, len(functions))
    # Recursion is cut off, so a function's paths may not add up to all of it.
    reached = np.zeros((len(functions), 2))
    for path in paths:
        reached[path.function] += path.own
    own = _ratio(np.array([(f.base, f.head) for f in functions]).reshape(-1, 2), reached)
    times = [path.own * own[path.function] for path in paths]
    narrowest = _NARROWEST * sum(time.sum() for time in times)
    for position, path in reversed(list(enumerate(paths))):
        if path.parent != NOBODY:
            times[path.parent] += times[position]
    frames: list[Frame] = []
    kept: dict[int, int] = {}
    for position, (path, time) in enumerate(zip(paths, times, strict=True)):
        if time.sum() > narrowest:
            kept[position] = len(frames)
            old, new = time.tolist()
            frames.append(
                Frame(function=path.function, parent=kept.get(path.parent), base=old, head=new)
            )
    return frames


def _walk(base: Mapping[Arc, Flow], head: Mapping[Arc, Flow], count: int) -> list[_Path]:
    """Each path comes after its parent."""
    callees: dict[int, dict[int, Floats]] = defaultdict(dict)
    # For each function: its own and its total time, each on base and on head.
    incoming = np.zeros((count, 2, 2))
    for arc in sorted({*base, *head}):
        if arc.caller != arc.callee:
            old, new = base.get(arc, Flow()), head.get(arc, Flow())
            times = np.array([(old.own, new.own), (old.total, new.total)])
            callees[arc.caller][arc.callee] = times
            incoming[arc.callee] += times
    paths: list[_Path] = []
    waiting: list[tuple[float, int, int, Floats]] = []

    def branch(position: int, function: int, share: Floats) -> None:
        above = _functions_above(paths, position)
        for callee, times in callees[function].items():
            if callee not in above:
                heapq.heappush(
                    waiting, (-(share * times[1]).sum(), position, callee, share * times)
                )

    branch(NOBODY, NOBODY, np.ones(2))
    while waiting and len(paths) < _MOST_PATHS:
        _, parent, function, times = heapq.heappop(waiting)
        own, total = _ratio(times, incoming[function])
        paths.append(_Path(function, parent, own))
        branch(len(paths) - 1, function, total)
    return paths


def _functions_above(paths: Sequence[_Path], position: int) -> set[int]:
    functions = set()
    while position != NOBODY:
        functions.add(paths[position].function)
        position = paths[position].parent
    return functions


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), 0.0)
