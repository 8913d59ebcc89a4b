"""Reading a folder of pytest-benchmark's saved runs into a History. No file is ever written."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pairbench.errors import UserError
from pairbench.records.changes import Commit
from pairbench.records.history import Arrange, History, Series, Timeline

_NAMES_IN_A_NOTE = 5
# Saved runs begin with this key, and asv's results do not have it.
_FIRST_KEY, _FIRST_BYTES = "machine_info", 4096
_HASH = re.compile(r"[0-9a-f]{7,64}")


class _CommitInfo(msgspec.Struct):
    id: str = ""
    time: str | None = None
    author_time: str | None = None
    dirty: bool = False


class _Statistics(msgspec.Struct):
    median: float | None = None


class _SavedCase(msgspec.Struct):
    fullname: str
    stats: _Statistics
    params: dict[str, Any] | None = None


class _SavedRun(msgspec.Struct):
    machine_info: dict[str, Any]
    commit_info: _CommitInfo
    benchmarks: list[_SavedCase]
    datetime: str = ""


def holds_saved_runs(folder: Path) -> bool:
    """Whether this is pytest-benchmark's storage, or one machine's folder in it."""
    return any(map(_looks_saved, [*folder.glob("*.json"), *folder.glob("*/*.json")]))


def read_saved_runs(folder: Path, arrange: Arrange) -> History:
    """One timeline for each system and Python, with the median of each case at each commit.

    The host's name does not separate timelines, since CI gives each job a new one.
    """
    runs, notes = _read_all(folder)
    if not runs:
        raise UserError(
            " ".join([f"no usable run of pytest-benchmark in {folder}.", *notes])
            + " Save one on a commit with `pytest --benchmark-autosave`, or run `pairbench history`"
        )
    runs.sort(key=lambda run: (_date(run) or 0, run.datetime))
    dates = {run.commit_info.id: _date(run) for run in runs}
    commits = arrange([Commit(hash=commit, date=date) for commit, date in dates.items()])
    positions = {commit.hash: position for position, commit in enumerate(commits)}

    places: dict[tuple[str, str], dict[int, list[_SavedRun]]] = defaultdict(dict)
    for run in runs:
        places[_place(run)].setdefault(positions[run.commit_info.id], []).append(run)
    timelines = [
        _timeline(machine, env, dict(sorted(measured.items())))
        for (machine, env), measured in sorted(places.items())
    ]
    return History(
        commits=commits,
        timelines=timelines,
        machines={timeline.machine: timeline.params[-1] for timeline in timelines},
        notes=notes,
    )


def _looks_saved(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            start = stream.read(_FIRST_BYTES)
    except OSError:
        return False
    text = start.decode(json.detect_encoding(start), errors="replace")
    # A tool that sorts keys puts the list of benchmarks first.
    return bool(re.match(rf'\s*{{\s*("{_FIRST_KEY}"\s*:\s*{{|"benchmarks"\s*:\s*\[)', text))


def _read_all(folder: Path) -> tuple[list[_SavedRun], list[str]]:
    runs = []
    passed_over: dict[str, list[str]] = defaultdict(list)
    for path in sorted(folder.rglob("*.json")):
        found = _read(path)
        if isinstance(found, str):
            passed_over[found].append(str(path.relative_to(folder)))
        else:
            runs.append(found)
    return runs, [f"Passed over {_some(names)}: {why}." for why, names in passed_over.items()]


def _read(path: Path) -> _SavedRun | str:
    """The run, or why it cannot be used."""
    try:
        # Only `json` takes the bare Infinity and NaN that parameters are saved as.
        run = msgspec.convert(json.loads(path.read_bytes()), _SavedRun)
    except OSError as error:
        return error.strerror or "cannot be read"
    except msgspec.ValidationError:
        return "not a run of pytest-benchmark"
    except (ValueError, RecursionError):
        return "not valid JSON"
    if not _HASH.fullmatch(run.commit_info.id):
        return "saved without a commit"
    if run.commit_info.dirty:
        return "saved with uncommitted changes"
    return run if run.benchmarks else "holds no benchmark"


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_NAMES_IN_A_NOTE])
    more = len(names) - _NAMES_IN_A_NOTE
    return f"{shown} and {more} more" if more > 0 else shown


def _date(run: _SavedRun) -> int | None:
    for text in (run.commit_info.author_time, run.commit_info.time, run.datetime):
        try:
            return int(datetime.fromisoformat(text or "").timestamp() * 1000)
        except ValueError:
            continue
    return None


def _place(run: _SavedRun) -> tuple[str, str]:
    info = run.machine_info
    version = ".".join(str(info.get("python_version", "")).split(".")[:2])
    machine = "-".join(str(info[key]) for key in ("system", "machine") if info.get(key))
    return machine or "unknown", f"{info.get('python_implementation', 'Python')}-{version}"


def _machine_fields(run: _SavedRun) -> dict[str, str]:
    """Under asv's names, which the search for a change of runner reads."""
    info = run.machine_info
    cpu = info["cpu"] if isinstance(info.get("cpu"), dict) else {}
    fields = {
        "arch": info.get("machine"),
        "cpu": cpu.get("brand_raw") or cpu.get("brand") or info.get("processor"),
        "num_cpu": cpu.get("count"),
        "os": f"{info.get('system', '')} {info.get('release', '')}".strip(),
        "python": info.get("python_version"),
    }
    return {name: str(value) for name, value in fields.items() if value}


def _timeline(machine: str, env: str, measured: dict[int, list[_SavedRun]]) -> Timeline:
    series: dict[str, Series] = {}
    for column, runs in enumerate(measured.values()):
        # One commit's runs may each hold a part of the suite. For a case, the latest counts.
        for case in (case for run in runs for case in run.benchmarks):
            if case.fullname not in series:
                series[case.fullname] = _empty_series(case, len(measured))
            median = case.stats.median
            if median is not None and math.isfinite(median):
                series[case.fullname].values[column] = median
    return Timeline(
        machine=machine,
        env=env,
        commits=np.array(list(measured), dtype=np.intp),
        params=[_machine_fields(runs[-1]) for runs in measured.values()],
        series=sorted(series.values(), key=lambda each: each.name),
    )


def _empty_series(case: _SavedCase, length: int) -> Series:
    path, separator, test = case.fullname.partition("::")
    return Series(
        id=case.fullname,
        name=path + separator + test.partition("[")[0],
        params={name: _label(value) for name, value in (case.params or {}).items()},
        values=np.full(length, np.nan),
        # The saved spread is that of one process, and says nothing of the next day's.
        low=np.full(length, np.nan),
        high=np.full(length, np.nan),
        failed=np.zeros(length, dtype=bool),
    )


def _label(value: object) -> str:
    """What JSON could not hold was saved as `UNSERIALIZABLE[<its repr>]`."""
    if isinstance(value, str) and (match := re.fullmatch(r"UNSERIALIZABLE\[(.*)\]", value, re.S)):
        return re.sub(r" at 0x[0-9a-fA-F]+", "", match[1])
    return repr(value)
