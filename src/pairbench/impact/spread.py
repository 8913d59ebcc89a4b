"""How far a change spreads while modules are imported: to which names, or to the whole process."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from pairbench.impact.delta import ChangedPiece, Delta
from pairbench.impact.inventory import is_library
from pairbench.impact.outline import Outline, Piece
from pairbench.impact.program import Program
from pairbench.records.impact import Difference


class Symbol(NamedTuple):
    name: str


Causes = set[Difference]
#: A piece of code that ran, or a symbol or the name of a file or folder that was read.
Step = Piece | Symbol | str
#: What each statement of an import ran and read; with files, only the statements that met one.
Runs = Callable[[Set[str] | None], Mapping[Piece, Set[Step]]]
#: Formats that Python code opens itself, so that a trace shows who reads them.
_PLAIN_DATA = (".json", ".txt", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".html", ".pickle")


class Spread:
    """What holds other values than it did, once the `loaded` files are imported."""

    def __init__(self, delta: Delta, loaded: Set[str], runs: Runs) -> None:
        """The pieces are of the new side. A file is parsed only once the change may reach it."""
        self._delta, self._loaded, self._find_runs = delta, loaded, runs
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
        #: Whether the import makes other calls than it did, or loads other modules.
        self.runs_changes = False
        self._news: deque[str] = deque()
        #: Pieces whose causes the statements that ran them have yet to get.
        self._tainted: deque[Piece] = deque()
        self._seed_files()
        for file in delta.files:
            if file in loaded and delta.is_code(file):
                for changed in delta.pieces(file):
                    self._seed(changed)
                for kind, cause in delta.texts(file):
                    self._mark(self._rebound, [kind], {cause})
        for statement, ran in runs(set(delta.files)).items():
            self._taint(statement, set().union(*(self.steps.get(step, ()) for step in ran)))
        while self._news or self._tainted:
            if self._news:
                self._follow(self._news.popleft())
            else:
                piece = self._tainted.popleft()
                self._taint_runners(piece, set(self.steps[piece]))

    def causes(self, step: Step) -> Causes:
        """The differences that bear on running a piece, or on reading a file."""
        found = set(self.steps.get(step, ()))
        if not isinstance(step, str):
            for table in filter(None, (self._rebound, self._mutated)):
                reads = step.facts.reads if isinstance(step, Piece) else {step.name}
                found.update(*(table[symbol] for symbol in reads & table.keys()))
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
            self.runs_changes = True
            if outline is None:
                self.everywhere |= causes
            for statement in outline.pieces if outline else ():
                if statement.role not in ("import", "function"):
                    self._act(statement, causes)

    def _taint(self, piece: Piece, causes: Causes, narrowly: bool = False) -> None:
        """A statement gives another result."""
        if causes <= self.steps.get(piece, set()):
            return
        self.steps[piece] |= causes
        self._tainted.append(piece)
        if piece.role == "def":
            function = piece.outline.pieces[piece.outline.pieces.index(piece) + 1]
            self.steps[function] |= causes
            self._tainted.append(function)
        else:
            self.in_memory |= causes
        self._bind(piece, piece.binds, causes, narrowly)
        self._act(piece, causes)

    def _bind(self, piece: Piece, names: Iterable[str], causes: Causes, narrowly: bool) -> None:
        """`narrowly` is for a name that unchanged code cannot have relied on."""
        module = piece.outline.module
        symbols = [f"{mark}{name}" for name in names for mark in ("!" if narrowly else "!.")]
        if not piece.scope:
            symbols += [f"{module}:{name}" for name in (*names, "__dict__")]
        elif piece.role != "def" or piece.binds[0].startswith("__") or not self._is_new(piece):
            # Python calls special methods, and libraries read fields, without naming them. Nor
            # does a trace show who would have called a method that is gone, as a visitor may.
            symbols = [s for s in symbols if not s.endswith("__")]
            symbols += [f"{module}:{piece.scope[0]}", f"!{piece.scope[0]}"]
        if piece.role == "value" and not piece.scope and piece.binds != ("__all__",):
            symbols.append(f"*{module.rpartition('.')[2]}")
        self._mark(self._rebound, symbols, causes)

    def _act(self, piece: Piece, causes: Causes) -> None:
        """What a statement does besides binding names is done differently."""
        self.runs_changes |= bool(piece.facts.calls or piece.facts.writes) and not piece.is_plain
        if self._is_new(piece) and piece.outline.file in self._loaded:
            ran = {step for step in self._runs.get(piece, ()) if isinstance(step, Piece)}
        else:
            ran = self.program.callees(piece.facts.calls)
        changing = {function.binds[0] for function in ran if function.facts.changes_self}
        for code in (piece, *ran):
            self._mark(self._mutated, code.facts.writes, causes)
            for method in changing & code.facts.receivers.keys():
                self._mark(self._mutated, code.facts.receivers[method], causes)
            # A decorator that is unchanged does to the process what it did for other functions.
            if piece.role == "value" or code in self.steps:
                self._mark(self._mutated, code.facts.handed, causes)
                self.everywhere |= causes if code.facts.loud else set()

    def _is_new(self, piece: Piece) -> bool:
        return piece.outline is self._delta.outline(piece.outline.file)

    def _mark(self, table: dict[str, Causes], symbols: Iterable[str], causes: Causes) -> None:
        for symbol in symbols if causes else ():
            if not causes <= table[symbol]:
                table[symbol] |= causes
                self._news.append(symbol)

    def _follow(self, symbol: str) -> None:
        for reader in self._readers.get(symbol, ()):
            if reader.role == "import":
                self._alias(reader, symbol)
            causes = set(self._rebound.get(symbol, ()))
            # To put one's own entry in a registry is not to depend on the others' entries.
            if symbol in self._mutated and not _writes(reader, symbol):
                causes |= self._mutated[symbol]
            if reader.role not in ("import", "function"):
                self._taint(reader, causes)
            self._taint_runners(reader, causes)
        module, _, name = symbol.partition(":")
        for table in (self._rebound, self._mutated):
            for star in self._readers.get(f"{module}:*", ()) if name and symbol in table else ():
                self._mark(table, [f"{star.outline.module}:{name}"], table[symbol])

    def _alias(self, statement: Piece, symbol: str) -> None:
        """A second name for an object is in the same state as the first."""
        name = statement.binds[0]
        names = [f"{statement.outline.module}:{name}"]
        names += [] if symbol.endswith(f":{name}") else [f".{name}"]
        for table in (self._rebound, self._mutated):
            self._mark(table, names, set(table.get(symbol, ())))

    def _taint_runners(self, step: Piece, causes: Causes) -> None:
        for statement in self._runners.get(step, ()) if causes else ():
            self._taint(statement, causes)

    @cached_property
    def _runs(self) -> Mapping[Piece, Set[Step]]:
        return self._find_runs(None)

    @cached_property
    def _runners(self) -> dict[Piece, list[Piece]]:
        """The statements that ran each piece."""
        runners = defaultdict(list)
        for statement, ran in self._runs.items():
            for step in ran:
                if isinstance(step, Piece):
                    runners[step].append(statement)
        return runners

    @cached_property
    def _readers(self) -> dict[str, list[Piece]]:
        if not all(outline.is_readable for outline in self.program.outlines):
            # Nothing is known of what such a file reads.
            self.everywhere.update(*self._rebound.values(), *self._mutated.values())
        readers = defaultdict(list)
        statements = (p for o in self.program.outlines for p in o.pieces if p.role != "function")
        for piece in {*statements, *self._runners}:
            for symbol in piece.facts.reads:
                readers[symbol].append(piece)
        for statement, ran in self._runs.items():
            for step in ran:
                if isinstance(step, Symbol):
                    readers[step.name].append(statement)
        return readers


def _writes(piece: Piece, symbol: str) -> bool:
    writes = piece.facts.writes
    return symbol in writes or any(symbol == f"~{each.rpartition(':')[2]}" for each in writes)
