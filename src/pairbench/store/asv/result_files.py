"""Reading one of asv's result files, in either format, without changing it."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from asv.results import Results

from pairbench.records.history import PAIRED_KEY, PAIRED_VALUE, Flags, Floats, Indices

#: The columns that a history needs, in the order that `_read_rows` unpacks them.
_COLUMNS = (
    "result",
    "params",
    "version",
    "started_at",
    "stats_ci_99_a",
    "stats_ci_99_b",
    "stats_number",
)
#: What a result may be. A `track_` benchmark can return any JSON value.
_PLAIN = frozenset({float, int, bool, type(None)})
NO_VERSION = -1


class Unreadable(Exception):
    """A file that holds no results. The message says why, in a few words."""


class CaseKey(NamedTuple):
    """A benchmark and the labels of its parameter values."""

    name: str
    labels: tuple[str, ...]


class Catalog:
    """Numbers the cases and version hashes that the files share, so that a file is only arrays."""

    def __init__(self) -> None:
        self.cases: dict[CaseKey, int] = {}
        self.versions: dict[str, int] = {}
        #: How often each benchmark had a row that made no sense, or a value that is no number.
        self.malformed: Counter[str] = Counter()
        self._latest: dict[str, tuple[Any, list[int]]] = {}

    def cases_of(self, name: str, axes: Any) -> list[int]:
        latest = self._latest.get(name)
        if latest is None or latest[0] != axes:
            keys = [CaseKey(name, tuple(map(str, labels))) for labels in itertools.product(*axes)]
            latest = (axes, [self.cases.setdefault(key, len(self.cases)) for key in keys])
            self._latest[name] = latest
        return latest[1]

    def version_of(self, version: object) -> int:
        if version is None:
            return NO_VERSION
        return self.versions.setdefault(str(version), len(self.versions))


class Rows(NamedTuple):
    """One entry for each case in a file."""

    cases: Indices
    values: Floats
    low: Floats
    high: Floats
    numbers: Floats
    versions: Indices
    failed: Flags
    #: When the file's last benchmark started, in milliseconds.
    started: float


class ResultFile(NamedTuple):
    """One commit's results in one environment."""

    commit: str
    date: int | None
    env: str
    params: dict[str, str]
    rows: Rows

    @property
    def paired(self) -> bool:
        return self.params.get(PAIRED_KEY) == PAIRED_VALUE


class _Document(msgspec.Struct):
    commit_hash: str
    env_name: str
    result_columns: list[str]
    results: dict[str, Any]
    date: float | None = None
    params: dict[str, Any] = msgspec.field(default_factory=dict)


def load_object(path: Path) -> dict[str, Any]:
    """The JSON object in a file."""
    try:
        content = path.read_bytes()
        if not content.strip():
            raise Unreadable("empty")
        data = _parse(content)
    except OSError as error:
        raise Unreadable(error.strerror) from error
    except (ValueError, RecursionError) as error:
        raise Unreadable("not valid JSON") from error
    if not isinstance(data, dict):
        raise Unreadable("not an asv file")
    return data


def _parse(content: bytes) -> object:
    """Parsing is most of the time. msgspec is faster, but only `json` takes asv's bare NaN."""
    try:
        return msgspec.json.decode(content)
    except msgspec.DecodeError:
        return json.loads(content)


def read_result_file(path: Path, catalog: Catalog) -> ResultFile:
    """Raises Unreadable unless the file is a result in asv's format 1 or 2."""
    document = _as_format_2(load_object(path))
    date = document.date
    return ResultFile(
        commit=document.commit_hash,
        date=int(date) if date is not None and math.isfinite(date) else None,
        env=document.env_name,
        params={key: str(value) for key, value in document.params.items()},
        rows=_read_rows(document, catalog),
    )


def _as_format_2(data: dict[str, Any]) -> _Document:
    if "commit_hash" not in data or "results" not in data:
        raise Unreadable("not an asv result")
    if data.get("version") not in (1, 2):
        raise Unreadable(f"unknown format {data.get('version')!r}")
    if data["version"] == 1:
        try:
            data = Results.update_to_2(data)
        except Exception as error:  # asv's converter fails in many ways on a damaged file
            raise Unreadable("a damaged result in format 1") from error
    try:
        return msgspec.convert(data, _Document)
    except msgspec.ValidationError as error:
        raise Unreadable(f"a damaged result: {error}") from error


def _read_rows(document: _Document, catalog: Catalog) -> Rows:
    names = document.result_columns
    # An absent column points past the end of the row, where the padding is None.
    pick = itemgetter(*(names.index(name) if name in names else len(names) for name in _COLUMNS))
    padding = [None] * (len(names) + 1)
    cases: list[int] = []
    versions: list[int] = []
    starts: list[Any] = []
    values: list[Any] = []
    lows, highs, numbers = values.copy(), values.copy(), values.copy()
    for name, row in document.results.items():
        try:
            result, axes, version, started, low, high, number = pick((row or []) + padding)
            own = catalog.cases_of(name, axes or [])
            count = len(own)
            result = _one_per_case(result, count)
        except TypeError:
            result = None
        if result is None:
            catalog.malformed[name] += 1
            continue
        if not _PLAIN.issuperset(map(type, result)):
            catalog.malformed[name] += 1
            result = [value if type(value) in _PLAIN else math.nan for value in result]
        cases += own
        versions += [catalog.version_of(version)] * count
        starts.append(started)
        values += result
        lows += _one_per_case(low, count) or [None] * count
        highs += _one_per_case(high, count) or [None] * count
        numbers += _one_per_case(number, count) or [None] * count
    return Rows(
        cases=np.array(cases, dtype=np.intp),
        values=_floats(values),
        low=_floats(lows),
        high=_floats(highs),
        numbers=_floats(numbers),
        versions=np.array(versions, dtype=np.intp),
        failed=np.array([value is None for value in values], dtype=bool),
        started=float(np.nan_to_num(_floats(starts)).max(initial=0)),
    )


def _one_per_case(entries: Any, count: int) -> list[Any] | None:
    """None where the entries cannot be matched to the cases. asv stores all-null as one null."""
    if isinstance(entries, list):
        return entries if len(entries) == count else None
    return [entries] * count if entries is None or count == 1 else None


def _floats(entries: list[Any]) -> Floats:
    try:
        array = np.array(entries, dtype=float).reshape(len(entries))
    except (TypeError, ValueError, OverflowError):
        array = np.array([_float(entry) for entry in entries], dtype=float)
    array[np.isinf(array)] = np.nan
    return array


def _float(entry: Any) -> float:
    try:
        return float(entry)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def commits_with_results(folder: Path, warn: Callable[[str], None]) -> set[str]:
    hashes = set()
    for path in folder.glob("*/*-*.json"):
        try:
            hashes.add(str(load_object(path)["commit_hash"]))
        except (Unreadable, KeyError):
            warn(f"Passed over {path}: not an asv result")
    return hashes
