"""The folders that workers see: their own copies of the suite, and working directories."""

import itertools
import shutil
import tempfile
from pathlib import Path

from pairbench.measure.engine import SideName, Workload

# Larger files are data that is only read, and are linked instead of copied.
_LARGEST_COPY = 8 << 20


class Scratch:
    """Each side, and within it each `setup_cache`, gets a copy of the suite.

    Suites write beside their own files, and both sides are alive at once. The folders above a copy
    are rebuilt from links, so that a relative path which leaves the suite still finds its file.
    """

    def __init__(self, root: Path, workload: Workload) -> None:
        self.root = root
        self._suite = workload.suite_dir.resolve()
        self._not_suite = {folder.resolve() for folder in workload.not_suite}
        self._top = next(
            (folder for folder in self._suite.parents if (folder / ".git").exists()),
            self._suite.parent,
        )
        self._copies: dict[tuple[SideName, str | None], Path] = {}
        self._numbers = itertools.count()

    def suite(self, side: SideName, owner: str | None = None) -> Path:
        """The copy that belongs to a side, or to one `setup_cache` on it."""
        if (side, owner) not in self._copies:
            # Numbers of one width, as the length of a path can move what is allocated after it.
            self._copies[side, owner] = self._mirror(self.root / f"{next(self._numbers):05}")
        return self._copies[side, owner]

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def origin(self, suite: Path) -> tuple[Path, Path]:
        """The top of the mirror that holds this copy of the suite, and the folder it mirrors."""
        return self.root / suite.relative_to(self.root).parts[0], self._top

    def restore_paths(self, text: str) -> str:
        """Name the user's own files, rather than their copies."""
        for copy in list(self._copies.values()):
            text = text.replace(str(copy), str(self._suite))
        return text

    def _mirror(self, copy: Path) -> Path:
        source = self._top
        for name in self._suite.relative_to(self._top).parts:
            copy.mkdir()
            for entry in source.iterdir():
                if entry.name != name:
                    (copy / entry.name).symlink_to(entry)
            source, copy = source / name, copy / name
        self._copy(source, copy)
        return copy

    def _copy(self, source: Path, copy: Path) -> None:
        copy.mkdir()
        for entry in source.iterdir():
            if entry.name == "__pycache__":
                continue
            if self._is_linked(entry):
                (copy / entry.name).symlink_to(entry)
            elif entry.is_dir():
                self._copy(entry, copy / entry.name)
            else:
                shutil.copy2(entry, copy / entry.name)

    def _is_linked(self, entry: Path) -> bool:
        if entry.is_symlink() or entry in self._not_suite:
            return True
        if entry.is_dir():
            return entry.name.startswith(".") or (entry / "pyvenv.cfg").exists()
        return not entry.is_file() or entry.stat().st_size > _LARGEST_COPY
