"""A file of traces. One that is damaged, or cannot be written, must not fail a gate."""

import contextlib
import gzip
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec

from pairbench.errors import PairbenchError
from pairbench.files import write_atomically

#: Files in the folder, each for one environment and suite.
_MOST_FILES = 16

T = TypeVar("T")


def read_cache(file: Path, kind: type[T]) -> T | None:
    with contextlib.suppress(OSError, EOFError, zlib.error, msgspec.MsgspecError):
        return msgspec.msgpack.decode(gzip.decompress(file.read_bytes()), type=kind)
    return None


def write_cache(file: Path, content: object) -> None:
    with contextlib.suppress(PairbenchError, OSError, UnicodeError):
        write_atomically(file, gzip.compress(msgspec.msgpack.encode(content), compresslevel=1))
        newest_first = sorted(file.parent.glob("*.gz"), key=lambda each: -each.stat().st_mtime)
        for stale in newest_first[_MOST_FILES:]:
            stale.unlink()
