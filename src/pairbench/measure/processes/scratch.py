"""The folders that workers see: their own views of the checkout, and working directories."""

import itertools
import tempfile
import threading
from pathlib import Path

from pairbench.measure.engine import SideName
from pairbench.measure.processes.view import View
from pairbench.records.suite import Build, Suite


class Scratch:
    """Each side gets a view, and within it each group gets a copy of the suite.

    Suites write beside their own files, and both sides are alive at once.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._views: dict[object, View] = {}
        self._locks: dict[object, threading.Lock] = {}
        self._numbers = itertools.count()

    def copy_of(self, suite: Suite, build: Build, side: SideName, group: str | None = None) -> Path:
        """The copy of the suite's folder that belongs to a side, or to one group on it."""
        return self._view(suite, build, side, group).folder

    def _view(self, suite: Suite, build: Build, side: SideName, group: str | None) -> View:
        key = suite, side, group, build.executable, build.checkout
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._views:
                # Numbers of one width, as the length of a path can move what is allocated after it.
                view = View(suite, build, self.root / f"{next(self._numbers):05}")
                if group is None or suite.runs_in_checkout:
                    view.make()
                else:
                    view.make_beside(self._view(suite, build, side, None))
                self._views[key] = view
        return self._views[key]

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def view_around(self, path: Path) -> View | None:
        return next((v for v in list(self._views.values()) if path.is_relative_to(v.root)), None)

    def original(self, path: Path) -> Path:
        """The file that this one is a copy of, or else itself."""
        return view.original(path) if (view := self.view_around(path)) else path

    def restore_paths(self, text: str) -> str:
        """Name the user's own files, rather than their copies."""
        for view in list(self._views.values()):
            text = text.replace(str(view.top), str(view.home))
        return text
