"""What each test was last seen to run, which is kept between runs."""

from pathlib import Path

import msgspec
from msgspec import Struct

from pairbench.impact.cache_file import read_cache, write_cache
from pairbench.impact.inventory import Inventory, fingerprint
from pairbench.records.impact import Attempt


class _Entry(Struct, array_like=True):
    #: Of the test's own code.
    version: str | None
    #: Of the suite and the files that it ran, as they were then.
    stamp: str
    attempt: Attempt


class KeptAttempts:
    """By id. An attempt on older code still tells which tests are worth a new one."""

    def __init__(self, folder: Path | None, head: Inventory, suite: str) -> None:
        """`suite` is a hash of its files."""
        self._head, self._suite = head, suite
        key = fingerprint(msgspec.json.encode(head.build.environment))
        self._file = folder and folder / f"attempts-{key}.gz"
        self._entries = (self._file and read_cache(self._file, dict[str, _Entry])) or {}

    def get(self, id_: str, version: str | None) -> Attempt | None:
        entry = self._entries.get(id_)
        return entry.attempt if entry and entry.version == version else None

    def is_current(self, id_: str) -> bool:
        entry = self._entries[id_]
        return entry.stamp == self._stamp(entry.attempt)

    def learn(self, id_: str, version: str | None, attempt: Attempt) -> None:
        """Only of a test that passed. Any other may pass by the next run."""
        self._entries[id_] = _Entry(version, self._stamp(attempt), attempt)

    def save(self) -> None:
        if self._file:
            write_cache(self._file, self._entries)

    def _stamp(self, attempt: Attempt) -> str:
        digests = (self._head.files.get(file, "") for file in sorted(attempt.shares))
        return fingerprint("".join([self._suite, *digests]).encode())
