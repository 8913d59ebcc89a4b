"""What a worker prints, of which only the end is kept."""

import fcntl
import os
import tempfile

# More than this is dropped, so that a flood cannot fill the disk.
_MOST_BYTES = 1 << 20
_TAIL = 2000


class Output:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (the Process closes it)
        # Appending, so that the worker's writes go on from the start after it is emptied.
        fcntl.fcntl(self.file, fcntl.F_SETFL, os.O_APPEND)
        self._dropped = 0
        self._tail = b""

    @property
    def flooded(self) -> bool:
        return self._dropped > 0

    @property
    def written(self) -> int:
        return self._dropped + self._size()

    def tail(self) -> str:
        return self._read_tail().decode(errors="replace").strip()

    def trim(self) -> None:
        if (size := self._size()) > _MOST_BYTES:
            self._tail = self._read_tail()
            self._dropped += size
            self.file.truncate(0)

    def _size(self) -> int:
        return os.fstat(self.file.fileno()).st_size

    def _read_tail(self) -> bytes:
        if self.file.closed:
            return self._tail
        end = os.pread(self.file.fileno(), _TAIL, max(0, self._size() - _TAIL))
        return (self._tail + end)[-_TAIL:]
