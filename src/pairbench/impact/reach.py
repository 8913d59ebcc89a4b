"""Which differences a traced case reaches."""

from pairbench.impact.delta import Delta
from pairbench.impact.inventory import SUITE, Contents
from pairbench.impact.outline import Piece
from pairbench.impact.program import Program, Thing
from pairbench.impact.spread import CALLS, MEMORY, STATE, Marks, spread
from pairbench.records.impact import READ, SYMBOL, Difference, Place, Trace

#: How far calls are followed from a function that may take another branch in a later call.
_UNTAKEN_DEPTH = 2


class Reach:
    """For traces that were taken on the build `taken`, and that hold for the delta's new side."""

    def __init__(self, delta: Delta, taken: Contents) -> None:
        self._delta, self._taken = delta, taken
        self._places: dict[tuple[Place, bool], list[Thing]] = {}
        self._spreads: dict[object, tuple[Program, Marks]] = {}

    def of(self, trace: Trace, whole_process: bool = False) -> set[Difference]:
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
        program, marks = self._spread(trace)
        met = {thing for at in loading.direct | running.direct for thing in self._locate(at, False)}
        ran = {thing for thing in met if isinstance(thing, Piece)}
        if marks["code"] or marks["name"]:
            met |= program.callees((piece for piece in ran if piece.facts.fickle), _UNTAKEN_DEPTH)
        if marks["name"] or marks["object"]:
            met.update(*[piece.facts.reads for piece in met if isinstance(piece, Piece)])
            met.update(*(o.unread for o in {p.outline for p in ran} if o.file.startswith(SUITE)))
        parts: set[Thing] = {STATE, MEMORY} if whole_process else {STATE}
        for mark, causes in marks.items():
            reached = causes.keys() & (parts if mark == "process" else met)
            found.update(*(causes[thing] for thing in reached))
        return found

    def is_unproven(self, trace: Trace) -> bool:
        """No trace shows what an import does to objects, or which files compiled code opens."""
        if not self._delta.files:
            return False
        return bool(self._delta.assets) or CALLS in self._spread(trace)[1]["process"]

    def _spread(self, trace: Trace) -> tuple[Program, Marks]:
        loading, running = trace.loading, trace.running
        key = loading.imports, loading.modules, running.imports, running.modules
        if key not in self._spreads:
            loaded, imports = loading.modules | running.modules, loading.imports | running.imports
            program = Program(self._delta, loaded, imports, self._locate)
            self._spreads[key] = program, spread(program)
        return self._spreads[key]

    def _locate(self, place: Place, importing: bool) -> list[Thing]:
        """What stood at a place when it was traced, as pieces of the new side."""
        file, line = place
        if line in (READ, SYMBOL) or not file.endswith(".py"):
            return [file]
        if (place, importing) not in self._places:
            then = self._delta.outlines.of(file, self._taken.files.get(file, ""))
            pieces, now = then.at(line, importing), self._delta.outline(file)
            if then is not now:
                wanted = set(map(_identity, pieces))
                pieces = [piece for piece in now.pieces if _identity(piece) in wanted]
            self._places[place, importing] = [*pieces]
        return self._places[place, importing]


def _identity(piece: Piece) -> tuple[str, str]:
    return piece.role, piece.name if piece.binds else piece.digest
