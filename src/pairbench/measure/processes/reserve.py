"""Having the memory ready that long calls will ask for.

A virtual machine hands freed memory back to its host, and takes ten times as long to use it again.
That doubled every other call of pvlib's `detect_clearsky`. Linux reuses first what was freed last.
"""

import contextlib
import ctypes
import mmap
import re
from collections.abc import Iterable, Iterator
from pathlib import Path


class Reserve:
    def __init__(self, pids: Iterable[int]) -> None:
        self._folders = [Path(f"/proc/{pid}") for pid in pids]
        self._size: int | None = None

    def _peak(self) -> int:
        return sum(_freed((folder / "status").read_bytes()) for folder in self._folders)

    @contextlib.contextmanager
    def ready(self) -> Iterator[None]:
        """Use and free as much as these processes did the last time. See proc(5) for the files."""
        with contextlib.suppress(OSError):
            if size := self._peak() if self._size is None else self._size:
                _use(size)
            for folder in self._folders:
                (folder / "clear_refs").write_text("5")
        yield
        with contextlib.suppress(OSError):
            self._size = self._peak()


def _freed(status: bytes) -> int:
    sizes = [int(size) << 10 for size in re.findall(rb"Vm(?:HWM|RSS):\s*(\d+)", status)]
    return max(sizes, default=0) - min(sizes, default=0)


def _use(size: int) -> None:
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        # Unlike a slice assignment, this lets the other lanes' threads run.
        ctypes.memset(ctypes.addressof(ctypes.c_char.from_buffer(memory)), 0, size)
