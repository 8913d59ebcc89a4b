"""The files that one process loaded: who imports whom, and which function a name may call."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache, cached_property

from pairbench.impact.delta import ChangedPiece, Delta
from pairbench.impact.outline import Outline, Piece

#: How far calls are followed by name, where no trace shows them.
_CALL_DEPTH = 3
_CONSTRUCTORS = ("__new__", "__init__", "__call__", "__init_subclass__")


class Program:
    def __init__(self, delta: Delta, loaded: Set[str]) -> None:
        self._delta, self._loaded = delta, loaded
        self._functions = cache(self._find_functions)

    @cached_property
    def outlines(self) -> list[Outline]:
        return [self._delta.outline(file) for file in self._loaded if file.endswith(".py")]

    def callees(self, names: Iterable[str], depth: int = _CALL_DEPTH) -> set[Piece]:
        """The functions that calls of these names may lead to."""
        found: set[Piece] = set()
        for _ in range(depth):
            new = {piece for name in names for piece in self._functions(name)} - found
            found |= new
            names = {name for piece in new for name in piece.facts.calls}
        return found

    def imported_only_by(self, changed: ChangedPiece) -> Iterator[Outline | None]:
        """The modules that one side loads only through this import. None is another package."""
        home = changed.piece.outline.module
        waiting, seen = [changed.piece], {home}
        while waiting:
            for module in self._imported_by(waiting.pop()):
                others = self._importers.get(module, set())
                if module in seen or home in others or others - seen - {module}:
                    continue
                seen.add(module)
                if (outline := self._outline_of(module, changed.is_new)) is not None:
                    waiting += outline.pieces
                    yield outline
                elif module not in sys.stdlib_module_names:
                    yield None

    def exported(self, module: str, new: bool, seen: Set[str] = frozenset()) -> set[str]:
        """What `from module import *` binds. Empty where that is not known."""
        if module in seen or (outline := self._outline_of(module, new)) is None:
            return set()
        stars = (p.source[0] for p in outline.pieces if p.source and p.source[1] == "*")
        defined = {n for p in outline.pieces if not p.scope for n in p.binds}
        listed = {p.binds[0] for p in outline.pieces if p.role == "import" and not p.source}
        return listed or defined.union(*(self.exported(s, new, seen | {module}) for s in stars))

    def _find_functions(self, name: str) -> list[Piece]:
        """Those that are called under this name."""
        outlines = map(self._delta.outline, self._definers.get(name, ()))
        functions = (p for o in outlines for p in o.pieces if p.role == "function")
        return [piece for piece in functions if _called_as(piece) == name]

    @cached_property
    def _definers(self) -> dict[str, list[str]]:
        """The files that may define each name."""
        definers = defaultdict(list)
        for file in (file for file in self._loaded if file.endswith(".py")):
            for name in self._delta.outlines.defined(file, self._delta.new.files.get(file, "")):
                definers[name].append(file)
        return definers

    @cached_property
    def _importers(self) -> dict[str, set[str]]:
        """For each module, those that import it on both sides."""
        importers = defaultdict(set)
        for outline in self.outlines:
            changed = {each.piece for each in self._delta.pieces(outline.file)}
            for piece in outline.pieces:
                if piece.source and piece not in changed:
                    for module in self._imported_by(piece):
                        importers[module].add(outline.module)
        return importers

    def _imported_by(self, piece: Piece) -> Iterator[str]:
        """The project's modules that an import loads, or else the other package's name."""
        if piece.source is None:
            return
        parts = [*piece.source[0].split("."), *filter(None, piece.source[1:])]
        if piece.outline.space.is_foreign(piece.source[0]):
            yield parts[0]
            return
        modules = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
        yield from (m for m in modules if m in self._modules)

    @cached_property
    def _modules(self) -> dict[str, str]:
        inventory = self._delta.outlines.inventory
        files = (file for file in (*self._delta.files, *self._loaded) if file.endswith(".py"))
        changed = {inventory.module_of(file).removesuffix(".__init__"): file for file in files}
        return inventory.modules | changed

    def _outline_of(self, module: str, new: bool) -> Outline | None:
        file = self._modules.get(module, "")
        outline = self._delta.outline(file, new) if file.endswith(".py") else None
        return outline if outline and outline.is_readable else None


def _called_as(function: Piece) -> str:
    special = function.scope and function.binds[0] in _CONSTRUCTORS
    return function.scope[-1] if special else function.binds[0]
