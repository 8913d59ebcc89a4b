"""A folder that is put together from copies and links, and is never written through a link."""

import itertools
import os
import shutil
from collections.abc import Container
from pathlib import Path

from pairbench.suite_files import walk


class Allowance:
    """How much may still be copied of files that no commit holds, which can be of any size."""

    def __init__(self) -> None:
        # Each takes about a tenth of a second to copy.
        self._files, self._bytes = 2000, 128 << 20

    def take(self, top: Path, name: str, skipped: Container[str]) -> list[str] | None:
        """The files at or below `name`, or None if they are too many or too large."""
        names = list(itertools.islice(walk(top, name, skipped), self._files + 1))
        if len(names) > self._files:
            return None
        size = sum(os.lstat(top / each).st_size for each in names)
        if size > self._bytes:
            return None
        self._files, self._bytes = self._files - len(names), self._bytes - size
        return names


class Collage:
    """All names are relative to `top`, which must be there."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._folders = {"", "."}

    def has(self, name: str) -> bool:
        return os.path.lexists(self.top / name)

    def copy(self, source: Path, name: str) -> None:
        """A file or a link, from the same name below `source`. Nothing may be in its place."""
        self.make_folder(os.path.dirname(name))
        shutil.copy2(f"{source}/{name}", f"{self.top}/{name}", follow_symlinks=False)

    def link(self, name: str, target: Path) -> None:
        self.remove(name)
        (self.top / name).symlink_to(target)

    def remove(self, name: str) -> None:
        self.make_folder(os.path.dirname(name))
        path = self.top / name
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
            self._folders = {each for each in self._folders if (self.top / each).is_dir()}
        else:
            path.unlink(missing_ok=True)

    def make_folder(self, name: str) -> None:
        """A link to a folder becomes a folder of links."""
        if name in self._folders:
            return
        self.make_folder(os.path.dirname(name))
        path = self.top / name
        if path.is_symlink() or path.is_file():
            entries = list(path.resolve().iterdir()) if path.is_dir() else []
            path.unlink()
            path.mkdir()
            for entry in entries:
                if entry.name != "__pycache__":
                    (path / entry.name).symlink_to(entry)
        else:
            path.mkdir(exist_ok=True)
        self._folders.add(name)
