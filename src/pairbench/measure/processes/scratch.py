"""The folders that workers see: their own copies of the suite, and working directories."""

import itertools
import os
import tempfile
import threading
from pathlib import Path

from pairbench.measure.engine import SideName
from pairbench.measure.processes.copying import copy_folder
from pairbench.measure.processes.view import View
from pairbench.records.suite import Build, Suite


class Scratch:
    """Each side, and within it each group, gets a copy of the suite.

    Suites write beside their own files, and both sides are alive at once. The folders above a copy
    are rebuilt from links, so that a relative path which leaves the suite still finds its file.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._copies: dict[tuple[Suite, SideName, str | None, str | None], Path] = {}
        self._locks: dict[object, threading.Lock] = {}
        self._numbers = itertools.count()

    def copy_of(self, suite: Suite, build: Build, side: SideName, group: str | None = None) -> Path:
        """The copy of the suite's folder that belongs to a side, or to one group on it."""
        # A view of the checkout holds one build's code.
        key = suite, side, group, build.executable if _runs_in_checkout(suite) else None
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._copies:
                # Numbers of one width, as the length of a path can move what is allocated after it.
                self._copies[key] = _mirror(suite, build, self.root / f"{next(self._numbers):05}")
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


def _mirror(suite: Suite, build: Build, root: Path) -> Path:
    top, folder = _top(suite), suite.folder.resolve()
    if not _runs_in_checkout(suite):
        copy = _link_around(folder, top, root)
        copy_folder(folder, copy, {each.resolve() for each in suite.not_suite})
        return copy
    # A source may lie beside the project's folder, elsewhere in its repository.
    files = [os.path.normpath(folder / source.path) for source in suite.sources]
    holder = Path(os.path.commonpath([folder, *files]))
    View(suite, build, top).make(holder, _link_around(holder, top, root))
    return root / folder.relative_to(top)


def _runs_in_checkout(suite: Suite) -> bool:
    return any(source.adapter in ("pytest", "pyperf") for source in suite.sources)


def _link_around(folder: Path, source: Path, copy: Path) -> Path:
    """Rebuild the folders from `source` down to `folder`, and return where that one belongs."""
    for name in folder.relative_to(source).parts:
        copy.mkdir()
        for entry in source.iterdir():
            if entry.name != name:
                (copy / entry.name).symlink_to(entry)
        source, copy = source / name, copy / name
    return copy
