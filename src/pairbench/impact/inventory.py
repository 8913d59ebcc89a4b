"""The files and dependencies of one build, under names that are the same in every build."""

import csv
import hashlib
import os
import re
import struct
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec import Struct

from pairbench.records.suite import Build, Suite

#: A name starts with one of these, unless the file lies in site-packages.
SUITE, CHECKOUT, PREFIX = "<suite>/", "<checkout>/", "<prefix>/"
_LIBRARY = re.compile(r"\.(so(\.\d+)*|dylib)$")
_NOT_CODE = re.compile(r"test|bench|^(setup|noxfile|docs?|examples?)$")
_RECORDS = (".dist-info", ".egg-info")
# From elf(5), for a 64-bit little-endian file.
_ELF = b"\x7fELF\x02\x01"
_SECTION = struct.Struct("<IIQQQQ")
_SHT_NOTE, _SHT_NOBITS, _SHF_ALLOC = 7, 8, 2


class Dependency(Struct, frozen=True):
    version: str
    digest: str
    #: The names under which it is imported. Empty where it can act without being imported.
    packages: tuple[str, ...] = ()


class Contents(Struct, frozen=True):
    """A build in digests. It outlives the build in a kept trace."""

    files: dict[str, str]
    dependencies: dict[str, Dependency]


def fingerprint(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=10).hexdigest()


def can_be_read(build: Build) -> bool:
    """Whether pairbench installed it, and so knows where its files are."""
    return build.install_root is not None and build.executable.startswith(build.install_root)


def is_library(name: str) -> bool:
    return bool(_LIBRARY.search(name))


class Inventory:
    """Reads a build that pairbench installed, and the suite that runs on it."""

    def __init__(self, build: Build, suite: Suite) -> None:
        assert build.install_root is not None
        self.build = build
        self.suite = suite
        self._root = Path(build.install_root).resolve()
        prefix = Path(build.executable).parents[1].resolve()
        self._site = next(prefix.glob("lib/*/site-packages")).resolve()
        self._folders = {
            "": self._site,
            PREFIX: prefix,
            CHECKOUT: Path(build.checkout or self._root / "project").resolve(),
            SUITE: suite.folder.resolve(),
        }
        self.dependencies: dict[str, Dependency] = {}
        self._foreign: set[str] = set()
        self._outlying: set[Path] = set()
        self._read_records(prefix)

    @cached_property
    def files(self) -> dict[str, str]:
        """The digest of each file that the project installed."""
        tops = [*self._tops, *self._in_checkout()]
        paths = {path for top in tops for path in _walk(top)} | self._outlying
        names = filter(None, (self.name_of(str(path)) for path in paths))
        return {name: self.digest(name) for name in names}

    @property
    def watched(self) -> list[str]:
        """The files and folders of the build that are the project's own."""
        return list(map(str, [*self._tops, *self._outlying, self._folders[CHECKOUT]]))

    @cached_property
    def _tops(self) -> list[Path]:
        return [entry for entry in self._site.iterdir() if entry.name not in self._foreign]

    def contents(self, others: Iterable[str] = ()) -> Contents:
        """With `others` that were not installed: folders, and files of the suite."""
        digests = {name: self.digest(name) for name in others if name not in self.files}
        return Contents(self.files | {n: d for n, d in digests.items() if d}, self.dependencies)

    @cached_property
    def interpreter(self) -> str:
        real = Path(self.build.executable).resolve()
        return self.portable(f"{self.build.environment.python} {real} {real.stat().st_size}")

    def variable(self, name: str) -> str:
        """A digest, since the value may be a secret."""
        value = self.build.variables.get(name)
        return fingerprint(ascii(value and self.portable(value)).encode())

    def portable(self, text: str) -> str:
        return text.replace(str(self.build.install_root), "").replace(str(self._root), "")

    def name_of(self, path: str) -> str | None:
        """None for a file of a dependency, of Python, or of the machine."""
        for start, folder in self._folders.items():
            if f"{path}/".startswith(f"{folder}/"):
                name = path[len(str(folder)) + 1 :]
                top = name.partition("/")[0]
                if start == "" and (not top or top in self._foreign or top.endswith(_RECORDS)):
                    return None
                if start == PREFIX and Path(path) not in self._outlying:
                    return None
                return start + name
        return None

    def path_of(self, name: str) -> Path:
        start = next((s for s in (SUITE, CHECKOUT, PREFIX) if name.startswith(s)), "")
        return self._folders[start] / name.removeprefix(start)

    def content(self, name: str) -> bytes | None:
        return _read(self.path_of(name))

    def digest(self, name: str) -> str:
        """Of a file's content, or of a folder's list of names. Empty for what is not there."""
        path = self.path_of(name)
        if (content := _read(path)) is None:
            if not path.is_dir():
                return ""
            names = sorted(n for n in os.listdir(path) if not n.startswith((".", "__pycache__")))
            return fingerprint(os.fsencode("/".join(names)))
        if content.startswith(_ELF):
            content = _loaded_sections(content)
        return fingerprint(content.replace(os.fsencode(self._root), b""))

    def module_of(self, name: str) -> str:
        """The dotted name under which a file is imported, with `__init__` left on."""
        if name.startswith((SUITE, CHECKOUT, PREFIX)):
            path = self.path_of(name)
            top = next(up for up in path.parents if not (up / "__init__.py").exists())
            name = str(path.relative_to(top))
        *packages, last = name.split("/")
        return ".".join([*packages, last.partition(".")[0]])

    @cached_property
    def modules(self) -> dict[str, str]:
        """The project's modules and packages, with their files."""
        code = (name for name in self.files if name.endswith(".py") or is_library(name))
        return {self.module_of(name).removesuffix(".__init__"): name for name in code}

    def _read_records(self, prefix: Path) -> None:
        own = {package.partition(".")[0] for package in self.build.packages}
        shared: set[str] = set()
        for record in self._site.glob("*.dist-info/RECORD"):
            tops, outlying, digest = _listed(record.read_bytes(), record.parent.name)
            name, _, version = record.parent.stem.partition("-")
            if own & {top.partition(".")[0] for top in tops} or self._was_built_here(record):
                shared |= tops
                self._outlying |= {Path(os.path.normpath(self._site / n)) for n in outlying}
                if (points := record.with_name("entry_points.txt")).exists():
                    digest = fingerprint(points.read_bytes())
                    self.dependencies[f"{name}'s entry points"] = Dependency("", digest)
                continue
            self._foreign |= tops
            hooks = any(top.endswith((".pth", ".libs")) for top in tops)
            packages = () if hooks else tuple(sorted({top.partition(".")[0] for top in tops}))
            self.dependencies[name.lower()] = Dependency(version, digest, packages)
        self._foreign -= shared
        for entry in prefix.glob("conda-meta/*-*-*.json"):
            name, version, variant = entry.stem.rsplit("-", 2)
            self.dependencies[f"{name} (conda)"] = Dependency(version, f"{version}-{variant}")

    def _was_built_here(self, record: Path) -> bool:
        origin = record.with_name("direct_url.json")
        return origin.exists() and "/".join(self._root.parts[-2:]) in origin.read_text()

    def _in_checkout(self) -> Iterator[Path]:
        """The parts of the checkout that a case may run."""
        checkout = self._folders[CHECKOUT]
        if self._runs_from_checkout():
            yield checkout
        elif self.suite.runs_in_checkout:
            # Its cases run in a view of it, where they can import code that was not installed.
            installed = {top.name for top in self._tops}
            for root in (checkout, checkout / "src"):
                packages = (path.parent for path in root.glob("*/__init__.py"))
                for path in (*root.glob("*.py"), *packages):
                    if path.name not in installed and not _NOT_CODE.search(path.stem):
                        yield path

    def _runs_from_checkout(self) -> bool:
        """After an install in place, or where the suite asks where the checkout is."""
        tops = {package.partition(".")[0] for package in self.build.packages}
        if not tops or not tops <= {entry.name.partition(".")[0] for entry in self._site.iterdir()}:
            return True
        skipped = {path.resolve() for path in self.suite.not_suite}
        sources = (p for file in self.suite.files for p in _walk(file.resolve(), skipped))
        return any(p.suffix == ".py" and b"ASV_BUILD_DIR" in p.read_bytes() for p in sources)


@lru_cache(maxsize=512)
def _listed(record: bytes, home: str) -> tuple[frozenset[str], tuple[str, ...], str]:
    """A RECORD's entries in site-packages, its files outside, and a digest of the former."""
    lines = record.decode(errors="replace").splitlines()
    rows = [row for row in csv.reader(lines) if row and not row[0].endswith(".pyc")]
    tops = frozenset(row[0].partition("/")[0] for row in rows) - {"..", home}
    code = sorted(row[:2] for row in rows if row[0].partition("/")[0] in tops)
    outlying = tuple(row[0] for row in rows if row[0].startswith("../"))
    return tops, outlying, fingerprint(repr(code).encode())


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def _walk(top: Path, skipped: set[Path] | None = None) -> Iterator[Path]:
    if top.is_file():
        yield top
    elif top.is_dir() and top.name not in ("__pycache__", ".git") and top not in (skipped or ()):
        for entry in top.iterdir():
            if not (entry.is_symlink() and entry.is_dir()):
                yield from _walk(entry, skipped)


def _loaded_sections(content: bytes) -> bytes:
    """Debugging tables and the build's id differ between two builds of the same code."""
    try:
        (start,) = struct.unpack_from("<Q", content, 0x28)
        step, count = struct.unpack_from("<HH", content, 0x3A)
        headers = [_SECTION.unpack_from(content, start + step * n) for n in range(count)]
    except struct.error:
        return content
    sections = [
        b"%d" % size if kind == _SHT_NOBITS else content[offset : offset + size]
        for _, kind, flags, _, offset, size in headers
        if flags & _SHF_ALLOC and kind != _SHT_NOTE
    ]
    return b"".join(sections) or content
