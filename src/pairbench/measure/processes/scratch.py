"""The folders that workers see: their own copies of the suite, and working directories."""

import itertools
import shutil
import tempfile
from pathlib import Path

from pairbench.measure.engine import SideName
from pairbench.records.suite import Build, Suite

# Larger files are data that is only read, and are linked instead of copied.
_LARGEST_COPY = 8 << 20


class Scratch:
    """Each side, and within it each group, gets a copy of the suite.

    Suites write beside their own files, and both sides are alive at once. The folders above a copy
    are rebuilt from links, so that a relative path which leaves the suite still finds its file.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._copies: dict[tuple[Suite, SideName, str | None], Path] = {}
        self._numbers = itertools.count()

    def copy_of(self, suite: Suite, build: Build, side: SideName, group: str | None = None) -> Path:
        """The copy of the suite's folder that belongs to a side, or to one group on it."""
        key = suite, side, group
        if key not in self._copies:
            # Numbers of one width, as the length of a path can move what is allocated after it.
            self._copies[key] = _mirror(suite, self.root / f"{next(self._numbers):05}")
        return self._copies[key]

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def origin(self, suite: Suite, copy: Path) -> tuple[Path, Path]:
        """The top of the mirror that holds this copy of the suite, and the folder it mirrors."""
        return self.root / copy.relative_to(self.root).parts[0], _top(suite)

    def restore_paths(self, text: str) -> str:
        """Name the user's own files, rather than their copies."""
        for (suite, *_), copy in list(self._copies.items()):
            text = text.replace(str(copy), str(suite.folder.resolve()))
        return text


def _top(suite: Suite) -> Path:
    folder = suite.folder.resolve()
    return next((each for each in folder.parents if (each / ".git").exists()), folder.parent)


def _mirror(suite: Suite, copy: Path) -> Path:
    source = _top(suite)
    for name in suite.folder.resolve().relative_to(source).parts:
        copy.mkdir()
        for entry in source.iterdir():
            if entry.name != name:
                (copy / entry.name).symlink_to(entry)
        source, copy = source / name, copy / name
    _copy(source, copy, {folder.resolve() for folder in suite.not_suite})
    return copy


def _copy(source: Path, copy: Path, not_suite: set[Path]) -> None:
    copy.mkdir()
    for entry in source.iterdir():
        if entry.name == "__pycache__":
            continue
        if entry in not_suite or _is_linked(entry):
            (copy / entry.name).symlink_to(entry)
        elif entry.is_dir():
            _copy(entry, copy / entry.name, not_suite)
        else:
            shutil.copy2(entry, copy / entry.name)


def _is_linked(entry: Path) -> bool:
    if entry.is_symlink():
        return True
    if entry.is_dir():
        return entry.name.startswith(".") or (entry / "pyvenv.cfg").exists()
    return not entry.is_file() or entry.stat().st_size > _LARGEST_COPY
