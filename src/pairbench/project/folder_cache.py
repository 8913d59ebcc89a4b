"""A cache of folders that several processes share, and that a kill never leaves half valid."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pairbench.files import locked, write_atomically

#: Names the attempt that finished. Its time is that of the entry's last use.
_FINISHED = "finished"


class FolderCache:
    """Folders under `root`, by key, of which the `keep` most recently used stay."""

    def __init__(self, root: Path, keep: int) -> None:
        self._root = root
        self._keep = keep

    @contextmanager
    def hold(
        self, key: str, fill: Callable[[Path], object], on_wait: Callable[[], None] = lambda: None
    ) -> Iterator[Path]:
        """Give the folder for `key`, filled first if need be, and keep it from eviction."""
        self._root.mkdir(parents=True, exist_ok=True)
        try:
            with locked(self._root / f"{key}.lock", shared=True):
                folder = self.find(key) or self._fill(key, fill, on_wait)
                os.utime(self._root / key / _FINISHED)
                yield folder
        finally:
            # What was held beyond the limit goes as soon as it is let go.
            self._evict()

    def find(self, key: str) -> Path | None:
        """The finished folder for `key`, if there is one."""
        try:
            attempt = (self._root / key / _FINISHED).read_text()
        except FileNotFoundError:
            return None
        folder = self._root / key / attempt
        return folder if attempt and folder.is_dir() else None

    def _fill(self, key: str, fill: Callable[[Path], object], on_wait: Callable[[], None]) -> Path:
        entry = self._root / key
        entry.mkdir(exist_ok=True)
        with locked(entry / "filling.lock", on_wait=on_wait):
            if folder := self.find(key):
                return folder
            for leftover in entry.glob("*/"):
                shutil.rmtree(leftover, ignore_errors=True)
            # A new name for each attempt: the children of a killed one may still be writing.
            folder = entry / os.urandom(2).hex()
            folder.mkdir(exist_ok=True)
            try:
                fill(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            write_atomically(entry / _FINISHED, folder.name)
        self._evict()
        return folder

    def _evict(self) -> None:
        used = {lock: _last_use(lock.with_suffix("")) for lock in self._root.glob("*.lock")}
        for rank, lock in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
            if rank >= self._keep or not used[lock]:
                with suppress(BlockingIOError), locked(lock, wait=False):
                    entry = lock.with_suffix("")
                    # Another process may have used or finished it since.
                    if _last_use(entry) == used[lock]:
                        (entry / _FINISHED).unlink(missing_ok=True)
                        shutil.rmtree(entry, ignore_errors=True)
                        lock.unlink()


def _last_use(entry: Path) -> int:
    try:
        return (entry / _FINISHED).stat().st_mtime_ns
    except FileNotFoundError:
        return 0
