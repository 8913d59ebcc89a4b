"""Which differences a traced case reaches."""

from collections import defaultdict
from collections.abc import Iterable, Set
from functools import partial

from pairbench.impact.delta import Delta
from pairbench.impact.inventory import SUITE, Contents
from pairbench.impact.outline import Piece
from pairbench.impact.spread import Causes, Spread, Step, Symbol
from pairbench.records.impact import READ, SYMBOL, Footprint, Place, Trace

#: How far calls are followed from a function that may take another branch in a later call.
_UNTAKEN_DEPTH = 2


class Reach:
    """For traces that were taken on the build `taken`, and that hold for the delta's new side."""

    def __init__(self, delta: Delta, taken: Contents) -> None:
        self._delta, self._taken = delta, taken
        self._steps: dict[tuple[Place, bool], list[Step]] = {}
        self._spreads: dict[object, Spread] = {}

    def of(self, trace: Trace, whole_process: bool = False) -> Causes:
        """`whole_process` is for a figure to which every import adds, as to peak memory."""
        loading, running = trace.loading, trace.running
        imported = loading.packages | running.packages
        found = {
            dependency
            for dependency, packages in self._delta.dependencies.items()
            if not packages or not imported.isdisjoint(packages)
        }
        if not self._delta.files:
            return found
        spread = self._spread(loading, running)
        found |= spread.everywhere | (spread.in_memory if whole_process else set())
        steps = self._resolve(loading.direct | running.direct)
        pieces = {step for step in steps if isinstance(step, Piece)}
        found.update(*map(spread.causes, steps))
        for outline in {piece.outline for piece in pieces}:
            if outline.file.startswith(SUITE):
                found |= spread.of_symbols(outline.unread)
        untaken = {name for piece in pieces if piece.facts.fickle for name in piece.facts.calls}
        if untaken and any(isinstance(step, Piece) for step in spread.steps):
            found.update(
                *(spread.steps.get(p, ()) for p in spread.program.callees(untaken, _UNTAKEN_DEPTH))
            )
        return found

    def is_unproven(self, trace: Trace) -> bool:
        """No trace shows what an import does to objects, or which files compiled code opens."""
        if not self._delta.files:
            return False
        return bool(self._delta.assets) or self._spread(trace.loading, trace.running).runs_changes

    def _spread(self, loading: Footprint, running: Footprint) -> Spread:
        key = loading.imports, loading.modules, running.imports, running.modules
        if key not in self._spreads:
            runs = partial(self._runs, loading.imports | running.imports)
            self._spreads[key] = Spread(self._delta, loading.modules | running.modules, runs)
        return self._spreads[key]

    def _runs(
        self, imports: Iterable[tuple[Place, frozenset[Place]]], files: Set[str] | None
    ) -> dict[Piece, set[Step]]:
        runs: dict[Piece, set[Step]] = defaultdict(set)
        for place, ran in imports:
            if files is None or any(file in files for file, _ in ran):
                for statement in self._at(place, importing=True):
                    if isinstance(statement, Piece):
                        runs[statement] |= self._resolve(ran)
        return runs

    def _resolve(self, places: Iterable[Place]) -> set[Step]:
        return {step for place in places for step in self._at(place, importing=False)}

    def _at(self, place: Place, importing: bool) -> list[Step]:
        """What stood at a place when it was traced, as pieces of the new side."""
        file, line = place
        if line == SYMBOL:
            return [Symbol(file)]
        if line == READ or not file.endswith(".py"):
            return [file]
        if (place, importing) not in self._steps:
            then = self._delta.outlines.of(file, self._taken.files.get(file, ""))
            pieces, now = then.at(line, importing), self._delta.outline(file)
            if then is not now:
                wanted = set(map(_identity, pieces))
                pieces = [piece for piece in now.pieces if _identity(piece) in wanted]
            self._steps[place, importing] = [*pieces]
        return self._steps[place, importing]


def _identity(piece: Piece) -> tuple[str, str]:
    return piece.role, piece.name if piece.binds else piece.digest
