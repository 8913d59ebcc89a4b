"""What differs between two builds: files, the pieces of code in them, and dependencies."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal

from pairbench.impact.inventory import Contents, Inventory, is_library
from pairbench.impact.outline import Outline, Piece
from pairbench.records.impact import Difference, DifferenceKind

#: Files for people, type checkers and compilers, which a running program has no use for; folders.
_INERT = re.compile(r"(\.(pyi|pyx|pxd|pxi|rst|md|c|cc|cpp|h|hpp|f90|rs)|/py\.typed|/)$")
# A look-ahead, so that a comment which ends in "def" does not swallow the next line's keyword.
_DEFINITIONS = [re.compile(word + rb"(?=[\s\\]+([\w\x80-\xff]+))") for word in (b"def", b"class")]
#: By a file's name and digest.
Parsed = dict[tuple[str, str], Outline]


@dataclass
class Outlines:
    """Parses each version of a file once."""

    inventory: Inventory
    #: The text of a Python file, by its name and digest.
    source: Callable[[str, str], bytes | None]
    parsed: Parsed
    _defined: dict[tuple[str, str], set[str]] = field(default_factory=dict)

    def of(self, file: str, digest: str) -> Outline:
        if (file, digest) not in self.parsed:
            # A text that is lost cannot be read, and so counts as changed throughout.
            source = self.source(file, digest) if digest else b""
            module, own = self.inventory.module_of(file), self.inventory.modules
            outline = Outline(file, module, source or b"", own)
            outline.is_readable &= source is not None
            self.parsed[file, digest] = outline
        return self.parsed[file, digest]

    def defined(self, file: str, digest: str) -> set[str]:
        """At least the names of its functions and classes, found far sooner than by parsing."""
        if (file, digest) not in self._defined:
            source = self.source(file, digest) or b""
            names = {name for word in _DEFINITIONS for name in word.findall(source)}
            if all(map(bytes.isascii, names)):
                self._defined[file, digest] = set(map(bytes.decode, names))
            else:
                # Only the parser knows the file's encoding, and how a name is normalized.
                pieces = self.of(file, digest).pieces
                self._defined[file, digest] = {name for p in pieces for name in p.binds}
        return self._defined[file, digest]


@dataclass(frozen=True)
class ChangedPiece:
    piece: Piece
    difference: Difference
    #: Whether the piece is of the new side, which is the one that was traced.
    is_new: bool


class Delta:
    def __init__(self, old: Contents, new: Contents, outlines: Outlines) -> None:
        self.old, self.new, self.outlines = old, new, outlines
        names = sorted(old.files.keys() | new.files.keys())
        self.files = [name for name in names if old.files.get(name) != new.files.get(name)]
        self._pieces: dict[str, list[ChangedPiece]] = {}

    def outline(self, file: str, new: bool = True) -> Outline:
        contents = self.new if new else self.old
        return self.outlines.of(file, contents.files.get(file, ""))

    def pieces(self, file: str) -> list[ChangedPiece]:
        """The pieces of a Python file that only one side has."""
        if file not in self._pieces:
            old, new = self.outline(file, new=False), self.outline(file)
            self._pieces[file] = [] if old is new else list(_changed_pieces(old, new))
        return self._pieces[file]

    def texts(self, file: str) -> Iterator[tuple[str, Difference]]:
        """The docstrings and annotations of a Python file that differ, each with its kind."""
        old, new = self.outline(file, new=False).texts, self.outline(file).texts
        for key in old.keys() | new.keys():
            if key not in old or key not in new or old[key].content != new[key].content:
                line, how = (old | new)[key].line, _how(key in old, key in new)
                yield (
                    key[1],
                    Difference(kind="data", name=".".join(key), file=file, line=line, how=how),
                )

    def is_code(self, file: str) -> bool:
        """Whether a file can be compared piece by piece."""
        return file.endswith(".py") and all(
            self.outline(file, n).is_readable for n in (False, True)
        )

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


def _changed_pieces(old: Outline, new: Outline) -> Iterator[ChangedPiece]:
    before, after = ([piece.digest for piece in side.pieces] for side in (old, new))
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    gone = [p for tag, a, b, _, _ in blocks if tag != "equal" for p in old.pieces[a:b]]
    come = [p for tag, _, _, a, b in blocks if tag != "equal" for p in new.pieces[a:b]]
    moved = {piece.digest for piece in gone} & {piece.digest for piece in come}
    bindings = Counter(p.name for p in new.pieces if p.role != "function")
    exported = Counter(p.name for p in new.pieces if p.role == "import" and p.source is None)

    def counts(piece: Piece) -> bool:
        """Order matters only to what runs code on import, and to a name that is bound twice."""
        rebound = bindings[piece.name] - exported[piece.name] > 1
        return piece.digest not in moved or piece.acts or rebound

    names = [{_identity(piece) for piece in side.pieces} for side in (old, new)]
    described: dict[tuple[DifferenceKind, str], Difference] = {}
    for piece in filter(counts, [*come, *gone]):
        kind, name = identity = _identity(piece)
        how = _how(identity in names[0], identity in names[1])
        line = getattr(piece.node, "lineno", piece.first)
        if piece.outline is old and kind == "function" and how == "edited":
            line = next(
                getattr(p.node, "lineno", 0) for p in new.pieces if _identity(p) == identity
            )
        difference = Difference(kind=kind, name=name, file=new.file, line=line, how=how)
        yield ChangedPiece(piece, described.setdefault(identity, difference), piece.outline is new)


def _identity(piece: Piece) -> tuple[DifferenceKind, str]:
    if piece.role in ("def", "function"):
        return "function", piece.name
    return "class" if piece.scope or piece.role == "class" else "module", piece.name


def _how(in_old: bool, in_new: bool) -> Literal["edited", "added", "removed"]:
    return "edited" if in_old == in_new else "added" if in_new else "removed"
