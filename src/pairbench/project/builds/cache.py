"""A cache of folders that several processes share, and that a kill never leaves half valid."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from pairbench.files import write_atomically

#: Names the attempt that finished. Its time is that of the slot's last use.
_FINISHED = "finished"


def digest(*parts: object) -> str:
    """A key for `parts`. All keys are equally long, and so are the paths made from them."""
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:12]


class Slots:
    """Folders under `root`, by key, of which the `keep` most recently used stay."""

    def __init__(self, root: Path, keep: int) -> None:
        self._root = root
        self._keep = keep

    @contextmanager
    def hold(
        self, key: str, fill: Callable[[Path], None], on_wait: Callable[[], None] = lambda: None
    ) -> Iterator[Path]:
        """Give the folder for `key`, filled first if need be, and keep it from eviction."""
        self._root.mkdir(parents=True, exist_ok=True)
        try:
            with locked(self._root / f"{key}.lock", fcntl.LOCK_SH):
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

    def _fill(self, key: str, fill: Callable[[Path], None], on_wait: Callable[[], None]) -> Path:
        slot = self._root / key
        slot.mkdir(exist_ok=True)
        with locked(slot / "filling.lock", fcntl.LOCK_EX, on_wait):
            if folder := self.find(key):
                return folder
            for leftover in slot.glob("*/"):
                shutil.rmtree(leftover, ignore_errors=True)
            # A new name for each attempt: the children of a killed one may still be writing.
            folder = slot / os.urandom(2).hex()
            folder.mkdir(exist_ok=True)
            try:
                fill(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            write_atomically(slot / _FINISHED, folder.name)
        self._evict()
        return folder

    def _evict(self) -> None:
        used = {lock: _last_use(lock.with_suffix("")) for lock in self._root.glob("*.lock")}
        for rank, lock in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
            if rank >= self._keep or not used[lock]:
                with suppress(BlockingIOError), locked(lock, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    slot = lock.with_suffix("")
                    # Another process may have used or finished it since.
                    if _last_use(slot) == used[lock]:
                        (slot / _FINISHED).unlink(missing_ok=True)
                        shutil.rmtree(slot, ignore_errors=True)
                        lock.unlink()


def _last_use(slot: Path) -> int:
    try:
        return (slot / _FINISHED).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


@contextmanager
def locked(path: Path, mode: int, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a lock that ends with the process. `filelock` has no shared mode, which readers need."""
    while True:
        with path.open("a") as stream:
            try:
                fcntl.flock(stream, mode | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(stream, mode)
            # An eviction may have removed the file meanwhile, and a lock on it would guard nothing.
            if os.fstat(stream.fileno()).st_nlink:
                yield
                return
