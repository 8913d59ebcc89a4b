"""What one process imported: which statement ran or read what, and which modules it loaded."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache, cached_property

from pairbench.impact.delta import Delta
from pairbench.impact.outline import Piece
from pairbench.records.impact import Place

#: A piece of code, a file's name, or one of the symbols of facts.py.
Thing = Piece | str
Imports = Set[tuple[Place, frozenset[Place]]]
#: What stood at a place of a trace. The flag is for a line that an import ran.
Locate = Callable[[Place, bool], list[Thing]]


class Program:
    """Of the delta's new side, which is the one that was traced."""

    def __init__(self, delta: Delta, loaded: Set[str], imports: Imports, locate: Locate) -> None:
        self.delta, self.loaded, self._locate = delta, loaded, locate
        self.outlines = {delta.outline(file) for file in loaded if file.endswith(".py")}
        files = (file for file in delta.files if file in loaded and delta.is_code(file))
        #: The pieces that only one side has.
        self.edits = {piece: why for file in files for piece, why in delta.pieces(file).items()}
        #: For each place that the import met, by its file, the lines that met it.
        self._met: dict[str, dict[Place, list[Place]]] = defaultdict(lambda: defaultdict(list))
        for line, places in imports:
            for place in places:
                self._met[place[0]][place].append(line)
        self.runners, self.code_of = cache(self._runners), cache(self._code_of)
        self._called_by = cache(lambda caller, near: set(self._find_called(caller, near)))

    def _runners(self, thing: Thing) -> set[Piece]:
        """The statements that were seen to run a piece, or to read a file or a symbol."""
        places = self._met.get(thing if isinstance(thing, str) else thing.outline.file, {})
        lines = (n for at in places if thing in self._locate(at, False) for n in places[at])
        return {s for line in lines for s in self._locate(line, True) if isinstance(s, Piece)}

    @cached_property
    def _ran(self) -> dict[Piece, set[Piece]]:
        ran = defaultdict(set)
        met = {t for file in self._met.values() for at in file for t in self._locate(at, False)}
        for piece in (thing for thing in met if isinstance(thing, Piece)):
            for statement in self.runners(piece):
                ran[statement].add(piece)
        return ran

    def _code_of(self, statement: Piece) -> set[Piece]:
        """A statement and all that it runs, on either side."""
        if not statement.is_statement:
            return set()
        ran = self._ran.get(statement, set())
        on_base = (old for new in ran & self.edits.keys() for old in self.delta.bodies(new, False))
        code = {statement, *ran, *on_base}
        # No trace shows what base's own code calls, or a branch that only base takes.
        untraced = [piece for piece in code if piece.outline not in self.outlines]
        branching = [piece for piece in code if piece.facts.branches or piece.guards]
        return code | self.callees(untraced) | self.callees(branching, near=True)

    @cached_property
    def readers(self) -> dict[str | tuple[str, str], list[Piece]]:
        """The statements and the functions that they ran, by each symbol or `source` in them."""
        readers = defaultdict(list)
        statements = {p for outline in self.outlines for p in outline.pieces if p.is_statement}
        for piece in statements.union(*self._ran.values()):
            for key in filter(None, (*piece.facts.reads, piece.source)):
                readers[key].append(piece)
        return readers

    def callees(self, callers: Iterable[Piece], depth: int = 3, near: bool = False) -> set[Piece]:
        """The functions that they may call, by name. `near` passes over other modules' methods."""
        found: set[Piece] = set()
        for _ in range(depth):
            callers = set().union(*(self._called_by(each, near) for each in callers)) - found
            found |= callers
        return found

    def _find_called(self, caller: Piece, near: bool) -> Iterator[Piece]:
        home, names = caller.outline, caller.facts.calls
        outlines = (each for each in self.outlines | {home} if not names.isdisjoint(each.defined))
        pieces = (*(piece for outline in outlines for piece in outline.pieces), *self.edits)
        for piece in pieces:
            if piece.called_as in names:
                is_method = piece.scope and piece.called_as in piece.binds
                if not (near and is_method and piece.outline is not home):
                    yield piece

    def loads(self, statement: Piece) -> Iterator[Piece | None]:
        """The pieces of the modules that one side may load only through this statement.

        None stands for another package, and for a module that cannot be read.
        """
        modules = {module for piece in self.code_of(statement) for module in self._imported(piece)}
        for module in modules and modules - self._always_loaded:
            if self.delta.is_code(file := self._files.get(module, "")):
                yield from (*self.delta.outline(file).pieces, *self.delta.pieces(file))
            else:
                yield None

    @cached_property
    def _always_loaded(self) -> set[str]:
        """Those to which imports lead that are the same on both sides, and have no condition."""
        imports = {p for outline in self.outlines for p in outline.pieces if p.source}
        steady = {piece for piece in imports if not piece.guards and piece not in self.edits}
        unsteady = (imports - steady).union(self.edits, *self._ran.values())
        doubtful = self._closure({m for piece in unsteady for m in self._imported(piece)}, imports)
        found = self._closure({outline.module for outline in self.outlines} - doubtful, steady)
        return found - {module for module, file in self._files.items() if file not in self.loaded}

    def _closure(self, modules: set[str], imports: Iterable[Piece]) -> set[str]:
        edges: dict[str, set[str]] = defaultdict(set)
        for piece in imports:
            edges[piece.outline.module].update(self._imported(piece))
        new = modules
        while new := set().union(*(edges[module] for module in new)) - modules:
            modules |= new
        return modules

    def _imported(self, piece: Piece) -> Iterator[str]:
        """The project's modules, less those around the piece, or else another package's name."""
        for module, name in piece.facts.imports:
            parts, home = [*module.split("."), name], f"{piece.outline.module}."
            if not piece.outline.space.is_foreign(module):
                modules = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
                yield from (m for m in modules if m in self._files and not home.startswith(f"{m}."))
            elif parts[0] not in sys.stdlib_module_names:
                yield parts[0]

    @cached_property
    def _files(self) -> dict[str, str]:
        files = (file for file in (*self.delta.files, *self.loaded) if file.endswith(".py"))
        changed = {self.delta.outline(file).module: file for file in files}
        return self.delta.outlines.inventory.modules | changed
