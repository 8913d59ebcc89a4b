"""pyperf's files, and its description of the machine."""

import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyperf

# pyperf's public way to this, making a Run, also describes the calling interpreter. That is slower,
# holds paths, and is not the interpreter that was measured.
from pyperf._collect_metadata import collect_metadata

from pairbench.errors import UserError
from pairbench.files import write_atomically
from pairbench.store.documents import decode, read_json

Metadata = Mapping[str, str | int | float]

#: A run file's units and pyperf's. Its only other unit is "integer".
_UNITS = {"seconds": "second", "bytes": "byte"}


class PyperfRun(NamedTuple):
    """The values of one process."""

    #: Per call.
    values: list[float]
    #: Calls in each value.
    loops: int


class PyperfBenchmark(NamedTuple):
    """One side of a case."""

    #: As in a run file.
    unit: str
    processes: list[PyperfRun]


class PyperfFile(NamedTuple):
    benchmarks: dict[str, PyperfBenchmark]
    #: What all its processes share.
    metadata: Metadata


class _Marks(msgspec.Struct):
    """The keys that tell the two kinds of file apart."""

    format: Any = None
    version: Any = None
    benchmarks: msgspec.Raw = msgspec.Raw()


def machine_metadata() -> dict[str, str | int | float]:
    """What pyperf records about the system and its CPUs. It holds no paths."""
    return dict(collect_metadata(process=False))


def is_pyperf_file(path: Path) -> bool:
    """False for any other JSON object; UserError for a file that is not one."""
    return _is_pyperf(decode(read_json(path), _Marks, path, "run file or a pyperf file"))


def read_pyperf(path: Path) -> PyperfFile:
    data = read_json(path)
    if not _is_pyperf(decode(data, _Marks, path, "pyperf file")):
        raise UserError(f"{path} is not a pyperf file: it has no version and list of benchmarks")
    try:
        suite = pyperf.BenchmarkSuite.loads(data)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        # pyperf checks values but not shapes, so a wrong shape can raise any of these.
        raise UserError(f"pyperf cannot read {path}: {type(error).__name__}: {error}") from error
    units = {theirs: ours for ours, theirs in _UNITS.items()}
    found = {}
    for benchmark in suite:
        runs = [run for run in benchmark.get_runs() if run.values]
        processes = [PyperfRun(list(map(float, run.values)), run.get_total_loops()) for run in runs]
        found[str(benchmark.get_name())] = PyperfBenchmark(
            units.get(benchmark.get_unit(), "unit"), processes
        )
    shared = suite.get_metadata().items()
    return PyperfFile(found, {key: value for key, value in shared if not isinstance(value, list)})


def obstacle(benchmark: PyperfBenchmark) -> str | None:
    """Why pyperf cannot hold `benchmark`, if it cannot."""
    values = [value for process in benchmark.processes for value in process.values]
    if not values:
        return "it has no samples"
    if not all(0 < value < math.inf for value in values):
        return "pyperf holds only values above zero"
    if benchmark.unit not in _UNITS and any(value != round(value) for value in values):
        return "pyperf holds only seconds, bytes and whole numbers"
    return None


def write_pyperf(content: PyperfFile, path: Path) -> None:
    """No benchmark may have an `obstacle`, and there must be at least one."""
    try:
        benchmarks = [_benchmark(*item, content.metadata) for item in content.benchmarks.items()]
        suite = pyperf.BenchmarkSuite(benchmarks)
    except ValueError as error:
        raise UserError(f"cannot write {path}, as pyperf refuses this run: {error}") from error
    text = io.StringIO()
    suite.dump(text)
    write_atomically(path, text.getvalue())


def _benchmark(name: str, benchmark: PyperfBenchmark, metadata: Metadata) -> pyperf.Benchmark:
    shared = {**metadata, "name": name, "unit": _UNITS.get(benchmark.unit, "integer")}
    runs = [
        pyperf.Run(values, metadata={**shared, "loops": loops}, collect_metadata=False)
        for values, loops in benchmark.processes
    ]
    return pyperf.Benchmark(runs)


def _is_pyperf(marks: _Marks) -> bool:
    is_list = bytes(marks.benchmarks).startswith(b"[")
    return marks.format is None and marks.version is not None and is_list
