"""Traces that are kept between runs, with enough of their builds to tell whether they hold."""

import contextlib
import gzip
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct

from pairbench.errors import PairbenchError
from pairbench.files import write_atomically
from pairbench.impact.inventory import Contents
from pairbench.records.impact import Footprint

#: Raise it when what a trace holds changes in meaning.
_FORMAT = 2
#: Each costs a comparison of two builds in every run. Beyond this, tracing again is cheaper.
_MOST_BATCHES = 12
#: Files in the folder, each for one environment and suite.
_MOST_FILES = 16


class Batch(Struct):
    """The traces of one run."""

    contents: Contents
    #: A digest of each variable that was read.
    variables: dict[str, str]
    loadings: list[Footprint]
    #: By the case's key: which of `loadings` is its own, and what it then ran.
    cases: dict[str, tuple[int, Footprint]]


class KeptTraces(Struct):
    format: int = _FORMAT
    #: Of the environment and the suite.
    key: str = ""
    #: No two hold the same case.
    batches: list[Batch] = msgspec.field(default_factory=list)
    #: The text of the Python files that were loaded, by digest.
    sources: dict[str, bytes] = msgspec.field(default_factory=dict)


def read_kept(folder: Path | None, key: str) -> KeptTraces:
    """Empty where the file is missing, damaged, or made for something else."""
    if folder is not None:
        with contextlib.suppress(OSError, EOFError, zlib.error, msgspec.MsgspecError):
            data = gzip.decompress((folder / f"{key}.gz").read_bytes())
            kept = msgspec.msgpack.decode(data, type=KeptTraces)
            if (kept.format, kept.key) == (_FORMAT, key):
                return kept
    return KeptTraces(key=key)


def keep(folder: Path, key: str, batch: Batch, sources: dict[str, bytes]) -> None:
    """Of two runs that write at once, one's traces may be lost, which only costs time."""
    kept = read_kept(folder, key)
    for older in kept.batches:
        older.cases = {
            case: trace for case, trace in older.cases.items() if case not in batch.cases
        }
    largest = sorted(kept.batches, key=lambda each: -len(each.cases))
    kept.batches = [each for each in (batch, *largest) if each.cases][:_MOST_BATCHES]
    needed = {digest for each in kept.batches for digest in each.contents.files.values()}
    kept.sources = {d: text for d, text in (kept.sources | sources).items() if d in needed}
    # A cache that cannot be written must not fail a gate.
    with contextlib.suppress(PairbenchError, OSError, UnicodeError):
        data = gzip.compress(msgspec.msgpack.encode(kept), compresslevel=1)
        write_atomically(folder / f"{key}.gz", data)
        for stale in sorted(folder.glob("*.gz"), key=lambda f: -f.stat().st_mtime)[_MOST_FILES:]:
            stale.unlink()
