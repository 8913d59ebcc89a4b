"""How far a change spreads while modules are imported: to which names, or to the whole process."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from pathlib import PurePosixPath

from pairbench.impact.delta import ChangedPiece, Delta
from pairbench.impact.inventory import is_library
from pairbench.impact.outline import Outline, Piece
from pairbench.impact.program import Program
from pairbench.records.impact import Difference

Causes = set[Difference]
#: A piece of code that ran, or the name of a file or folder that was read.
Step = Piece | str
#: Formats that Python code opens itself, so that a trace shows who reads them.
_PLAIN_DATA = (".json", ".txt", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".html", ".pickle")


class Spread:
    """What holds other values than it did, once the `loaded` files are imported."""

    def __init__(self, delta: Delta, loaded: Set[str], runs: Mapping[Piece, Set[Step]]) -> None:
        """`runs` has what each statement ran and read. The pieces are of the new side."""
        self._delta, self._loaded, self._runs = delta, loaded, runs
        self.program = Program(delta, loaded)
        #: Pieces that are changed, or were made from what is; and files that are changed.
        self.steps: dict[Step, Causes] = defaultdict(set)
        #: Symbols that are bound to something else, and those whose object was changed in place.
        self._rebound: dict[str, Causes] = defaultdict(set)
        self._mutated: dict[str, Causes] = defaultdict(set)
        #: What reaches every case of the process.
        self.everywhere: Causes = set()
        #: What changes the memory that the import takes.
        self.in_memory: Causes = set()
        self._news: deque[str] = deque()
        self._seed_files()
        for file in delta.files:
            if file in loaded and delta.is_code(file):
                for changed in delta.pieces(file):
                    self._seed(changed)
        for statement in runs:
            self._revisit(statement)
        while self._news:
            self._follow(self._news.popleft())

    def causes(self, step: Step, importing: bool = False) -> Causes:
        """The differences that bear on running a piece, or on reading a file."""
        found = set(self.steps.get(step, ()))
        if isinstance(step, Piece) and (self._rebound or self._mutated):
            reads = step.facts.reads
            found |= self.of_symbols(reads & self._rebound.keys())
            # To put one's own entry in a registry is not to depend on the others' entries.
            own = step.facts.writes if importing else set()
            own = own | {f"~{symbol.rpartition(':')[2]}" for symbol in own}
            found.update(*(self._mutated[s] for s in (reads & self._mutated.keys()) - own))
        return found

    def of_symbols(self, symbols: Iterable[str]) -> Causes:
        return set().union(*(self._rebound.get(symbol, ()) for symbol in symbols))

    def _seed_files(self) -> None:
        delta = self._delta
        for file in delta.files:
            self.steps[file].add(cause := delta.whole(file))
            if file in self._loaded and not delta.is_code(file):
                self.everywhere.add(cause)
            elif cause.how != "edited" and cause.kind != "data":
                # An import of it, which may be guarded, goes another way.
                module = delta.outlines.inventory.module_of(file).removesuffix(".__init__")
                package, _, name = module.rpartition(".")
                if file not in self._loaded:
                    symbols = [f"{package}:{name}", f"{module}:", f"!{name}"]
                    self._mark(self._rebound, symbols, {cause})
        for file in delta.assets:
            cause, path = delta.whole(file), PurePosixPath(file)
            if cause.kind == "extension" and not any(t in file for t in (".cpython-", ".abi3.")):
                self.everywhere.add(cause)  # It is loaded by another library, or through ctypes.
            elif cause.kind == "data":
                # Compiled code opens files unseen, but Python has to name them.
                words = [path.name]
                if path.suffix not in _PLAIN_DATA:
                    words += [path.stem, path.suffix[1:]]
                self._mark(self._rebound, [f"!{word}" for word in words if word], {cause})
                # The project's own compiled code may know the name too.
                native = "tests" not in path.parts and any(map(is_library, delta.new.files))
                if native or path.suffix == ".pth":
                    self.everywhere.add(cause)

    def _seed(self, changed: ChangedPiece) -> None:
        piece, causes = changed.piece, {changed.difference}
        here = self._delta.outline(piece.outline.file)
        if piece.role in ("def", "function"):
            for function in here.pieces:
                if function.role == "function" and function.name == piece.name:
                    self.steps[function] |= causes
        if piece.role == "function":
            return
        on_one_side = changed.difference.how != "edited"
        if piece.role == "import":
            self._seed_import(changed, on_one_side)
        elif piece.is_plain and not (on_one_side or self._is_rebound(piece, here)):
            self._act(piece, causes)
        else:
            self._taint(piece, causes, narrowly=on_one_side and (changed.is_new or not piece.scope))

    def _is_rebound(self, piece: Piece, here: Outline) -> bool:
        """Whether a name that is a plain function on one side is something else on the other."""
        sides = (here, self._delta.outline(here.file, new=False))
        return any(p.name == piece.name and not p.is_plain for s in sides for p in s.pieces)

    def _seed_import(self, changed: ChangedPiece, on_one_side: bool) -> None:
        piece, causes = changed.piece, {changed.difference}
        names = set(piece.binds)
        if piece.source and piece.source[1] == "*":
            names = self.program.exported(piece.source[0], changed.is_new)
            self.everywhere |= set() if names else causes
        self._bind(piece, names, causes, narrowly=on_one_side or piece.source is None)
        self.in_memory |= causes
        for outline in self.program.imported_only_by(changed):
            if outline is None:
                self.everywhere |= causes
            for statement in outline.pieces if outline else ():
                if statement.role not in ("import", "function"):
                    self._act(statement, causes)

    def _taint(self, piece: Piece, causes: Causes, narrowly: bool = False) -> None:
        """A statement gives another result."""
        if causes <= self.steps[piece]:
            return
        self.steps[piece] |= causes
        if piece.role == "def":
            self.steps[piece.outline.pieces[piece.outline.pieces.index(piece) + 1]] |= causes
        else:
            self.in_memory |= causes
        self._bind(piece, piece.binds, causes, narrowly)
        self._act(piece, causes)

    def _bind(self, piece: Piece, names: Iterable[str], causes: Causes, narrowly: bool) -> None:
        """`narrowly` is for a name that unchanged code cannot have relied on."""
        module = piece.outline.module
        symbols = [f"{mark}{name}" for name in names for mark in ("!" if narrowly else "!.")]
        if not piece.scope:
            symbols += [f"{module}:{name}" for name in names]
        elif piece.role != "def" or piece.binds[0].startswith("__"):
            # Python calls special methods, and libraries read fields, without naming them.
            symbols = [s for s in symbols if not s.endswith("__")]
            symbols += [f"{module}:{piece.scope[0]}", f"!{piece.scope[0]}"]
        if piece.role == "value" and not piece.scope and piece.binds != ("__all__",):
            symbols.append(f"*{module.rpartition('.')[2]}")
        self._mark(self._rebound, symbols, causes)

    def _act(self, piece: Piece, causes: Causes) -> None:
        """What a statement does besides binding names is done differently."""
        known = piece.outline is self._delta.outline(piece.outline.file)
        if known and piece.outline.file in self._loaded:
            ran = {step for step in self._runs.get(piece, ()) if isinstance(step, Piece)}
        else:
            ran = self.program.callees(piece.facts.calls)
        changing = {function.binds[0] for function in ran if function.facts.changes_self}
        for code in (piece, *ran):
            self._mark(self._mutated, code.facts.writes, causes)
            for method in changing & code.facts.receivers.keys():
                self._mark(self._mutated, code.facts.receivers[method], causes)
            # A decorator that is unchanged does to the process what it did for other functions.
            if code.facts.loud and (piece.role == "value" or code in self.steps):
                self.everywhere |= causes

    def _mark(self, table: dict[str, Causes], symbols: Iterable[str], causes: Causes) -> None:
        for symbol in symbols:
            if not causes <= table[symbol]:
                table[symbol] |= causes
                self._news.append(symbol)

    def _follow(self, symbol: str) -> None:
        for statement in self._readers.get(symbol, ()):
            self._revisit(statement)
        module, _, name = symbol.partition(":")
        for table in (self._rebound, self._mutated):
            for star in self._readers.get(f"{module}:*", ()) if name and symbol in table else ():
                self._mark(table, [f"{star.outline.module}:{name}"], table[symbol])

    def _revisit(self, statement: Piece) -> None:
        steps = [*self._runs.get(statement, ())]
        if statement.role != "import":
            steps.append(statement)
        else:
            # A second name for an object is in the same state as the first.
            name = statement.binds[0]
            alias = f"{statement.outline.module}:{name}"
            for table in (self._rebound, self._mutated):
                for symbol in statement.facts.reads & table.keys():
                    attribute = [] if symbol.endswith(f":{name}") else [f".{name}"]
                    self._mark(table, [alias, *attribute], set(table[symbol]))
        self._taint(statement, set().union(*(self.causes(s, importing=True) for s in steps)))

    @cached_property
    def _readers(self) -> dict[str, list[Piece]]:
        if not all(outline.is_readable for outline in self.program.outlines):
            # Nothing is known of what such a file reads.
            self.everywhere.update(*self._rebound.values(), *self._mutated.values())
        readers = defaultdict(list)
        for piece in (p for o in self.program.outlines for p in o.pieces if p.role != "function"):
            ran = (step for step in self._runs.get(piece, ()) if isinstance(step, Piece))
            for symbol in piece.facts.reads.union(*(step.facts.reads for step in ran)):
                readers[symbol].append(piece)
        return readers
