"""What differs between two builds: files, the pieces of code in them, and dependencies."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal

from pairbench.impact.inventory import Contents, Inventory, is_library
from pairbench.impact.outline import Outline, Piece, Role
from pairbench.records.impact import Difference, DifferenceKind

#: Files for people, type checkers and compilers, which a running program has no use for; folders.
_INERT = re.compile(r"(\.(pyi|pyx|pxd|pxi|rst|md|c|cc|cpp|h|hpp|f90|rs)|/py\.typed|/)$")
_KINDS: dict[Role, DifferenceKind] = {
    "def": "function",
    "function": "function",
    "class": "class",
    "text": "data",
}
#: By a file's name and digest.
Parsed = dict[tuple[str, str], Outline]


@dataclass
class Outlines:
    """Reads each version of a file once."""

    inventory: Inventory
    #: The text of a Python file, by its name and digest.
    source: Callable[[str, str], bytes | None]
    parsed: Parsed

    def of(self, file: str, digest: str) -> Outline:
        if (file, digest) not in self.parsed:
            source = self.source(file, digest) if digest else b""
            module, own = self.inventory.module_of(file), self.inventory.modules
            self.parsed[file, digest] = Outline(file, module, source, own)
        return self.parsed[file, digest]


class Delta:
    def __init__(self, old: Contents, new: Contents, outlines: Outlines) -> None:
        self.old, self.new, self.outlines = old, new, outlines
        names = sorted(old.files.keys() | new.files.keys())
        self.files = [name for name in names if old.files.get(name) != new.files.get(name)]
        self._pieces: dict[str, dict[Piece, Difference]] = {}

    def outline(self, file: str, new: bool = True) -> Outline:
        contents = self.new if new else self.old
        return self.outlines.of(file, contents.files.get(file, ""))

    def pieces(self, file: str) -> dict[Piece, Difference]:
        if file not in self._pieces:
            self._pieces[file] = differing(self.outline(file, new=False), self.outline(file))
        return self._pieces[file]

    def bodies(self, piece: Piece, new: bool = True) -> list[Piece]:
        """The functions that one side has under a piece's name."""
        pieces = self.outline(piece.outline.file, new).pieces
        return [each for each in pieces if each.role == "function" and each.name == piece.name]

    def is_code(self, file: str) -> bool:
        """Whether a file can be compared piece by piece."""
        return file.endswith(".py") and all(self.outline(file, new).tree for new in (False, True))

    def whole(self, file: str) -> Difference:
        kind: DifferenceKind = "extension" if is_library(file) else "data"
        how = _how(file in self.old.files, file in self.new.files)
        kind = "module" if file.endswith(".py") else kind
        return Difference(kind=kind, name=file.rstrip("/").rpartition("/")[2], file=file, how=how)

    @cached_property
    def assets(self) -> list[str]:
        """The changed files that are no Python, and of use to a program."""
        return [f for f in self.files if not f.endswith(".py") and not _INERT.search(f)]

    @cached_property
    def dependencies(self) -> dict[Difference, tuple[str, ...]]:
        """With the import names through which each acts; with none, it reaches every case."""
        found = {}
        for name in sorted(self.old.dependencies.keys() | self.new.dependencies.keys()):
            old, new = self.old.dependencies.get(name), self.new.dependencies.get(name)
            if old is None or new is None or old.digest != new.digest:
                versions = " -> ".join(each.version for each in (old, new) if each and each.version)
                how = _how(old is not None, new is not None)
                label = f"{name} {versions}".strip()
                # Any code may ask whether a package is there, without importing it.
                both = old and new and old.packages and new.packages
                packages = (*old.packages, *new.packages) if old and new and both else ()
                found[Difference(kind="dependency", name=label, how=how)] = packages
        return found

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.dependencies)


def differing(old: Outline, new: Outline) -> dict[Piece, Difference]:
    """The pieces that only one version of a file has, each with what a reader is told of it."""
    if old is new:
        return {}
    before, after = ([*side.pieces, *side.texts] for side in (old, new))
    first, second = ([piece.digest for piece in side] for side in (before, after))
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    gone = [p for tag, a, b, _, _ in blocks if tag != "equal" for p in before[a:b]]
    come = [p for tag, _, _, a, b in blocks if tag != "equal" for p in after[a:b]]
    moved = {piece.digest for piece in gone} & {piece.digest for piece in come}
    bindings = Counter(p.name for p in after if p.is_statement and p.role != "export")
    was, now = ({_identity(piece): piece for piece in reversed(side)} for side in (before, after))
    described: dict[tuple[DifferenceKind, str], Difference] = {}
    found = {}
    for piece in (*come, *gone):
        # Order matters only to what runs code on import, and to a name that is bound twice.
        if piece.digest not in moved or piece.acts or bindings[piece.name] > 1:
            kind, name = identity = _identity(piece)
            shown = now.get(identity, piece) if piece.outline is old and piece.binds else piece
            how, line = _how(identity in was, identity in now), shown.node.lineno
            difference = Difference(kind=kind, name=name, file=new.file, line=line, how=how)
            found[piece] = described.setdefault(identity, difference)
    return found


def _identity(piece: Piece) -> tuple[DifferenceKind, str]:
    return _KINDS.get(piece.role, "class" if piece.scope else "module"), piece.name


def _how(in_old: bool, in_new: bool) -> Literal["edited", "added", "removed"]:
    return "edited" if in_old == in_new else "added" if in_new else "removed"
