"""What each test was last seen to run, which is kept between runs."""

import contextlib
import gzip
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct

from pairbench.errors import PairbenchError
from pairbench.files import write_atomically
from pairbench.impact.inventory import Inventory, fingerprint
from pairbench.records.impact import Attempt


class _Entry(Struct, array_like=True):
    #: Of the test's own code.
    version: str | None
    #: Of the files that it ran, as they were then.
    stamp: str
    attempt: Attempt


class KeptAttempts:
    """By id. An attempt on older code still tells which tests are worth a new one."""

    def __init__(self, folder: Path | None, head: Inventory) -> None:
        self._head, self._entries = head, dict[str, _Entry]()
        key = fingerprint(msgspec.json.encode(head.build.environment))
        self._file = folder and folder / f"tests-{key}.gz"
        if self._file:
            with contextlib.suppress(OSError, EOFError, zlib.error, msgspec.MsgspecError):
                data = gzip.decompress(self._file.read_bytes())
                self._entries = msgspec.msgpack.decode(data, type=dict[str, _Entry])

    def get(self, id_: str, version: str | None) -> Attempt | None:
        """None also for one that failed, as it may pass by now."""
        entry = self._entries.get(id_)
        if entry is None or entry.version != version:
            return None
        return entry.attempt if entry.attempt.trouble is None or entry.attempt.skipped else None

    def is_current(self, id_: str) -> bool:
        entry = self._entries[id_]
        return entry.stamp == self._stamp(entry.attempt)

    def learn(self, id_: str, version: str | None, attempt: Attempt) -> None:
        self._entries[id_] = _Entry(version, self._stamp(attempt), attempt)

    def save(self) -> None:
        """A cache that cannot be written must not fail a gate."""
        with contextlib.suppress(PairbenchError, OSError, UnicodeError):
            if self._file:
                data = msgspec.msgpack.encode(self._entries)
                write_atomically(self._file, gzip.compress(data, compresslevel=1))

    def _stamp(self, attempt: Attempt) -> str:
        digests = (self._head.files.get(file, "") for file in sorted(attempt.shares))
        return fingerprint("".join(digests).encode())
