"""Traces that are kept between runs, with enough of their builds to tell whether they hold."""

from pathlib import Path

import msgspec
from msgspec import Struct

from pairbench.impact.cache_file import read_cache, write_cache
from pairbench.impact.inventory import Contents
from pairbench.records.impact import Footprint

#: Raise it when what a trace holds changes in meaning.
_FORMAT = 3
#: Each costs a comparison of two builds in every run. Beyond this, tracing again is cheaper.
_MOST_BATCHES = 12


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
    kept = folder and read_cache(folder / f"{key}.gz", KeptTraces)
    return kept if kept and (kept.format, kept.key) == (_FORMAT, key) else KeptTraces(key=key)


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
    write_cache(folder / f"{key}.gz", kept)
