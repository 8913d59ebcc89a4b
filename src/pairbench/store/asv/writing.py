"""Writing results as asv does, for `asv compare` and `asv publish` to read."""

import itertools
import json
import math
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from asv import util
from asv.benchmarks import Benchmarks
from asv.machine import Machine
from asv.results import Results, get_filename
from asv.runner import BenchmarkResult

from pairbench.errors import UserError
from pairbench.files import locked_results, write_atomically
from pairbench.records.run import Case, Run, Side
from pairbench.records.suite import Environment

#: With six samples a side, asv picks a rank test that can never reach its own p < 0.002. Without
#: the samples it compares the stored intervals, which can tell a change.
_BLIND_SAMPLE_COUNT = 6


class Measurement(NamedTuple):
    """One case at one commit."""

    name: str
    #: asv's labels, in the order of the benchmark's parameters.
    labels: tuple[str, ...]
    #: As in asv: None is a failure, and NaN a skip.
    value: float | None
    #: Where there are any, asv stores their median in place of `value`, with its statistics.
    samples: tuple[float, ...] = ()
    #: Calls in each sample.
    number: int = 1
    #: asv's statistics (`ci_99_a`, `repeat`, ...), for a value that comes without samples.
    stats: Mapping[str, float] | None = None


class Archive(NamedTuple):
    """A results folder, and what its files say about the machine and the suite."""

    folder: Path
    machine: Mapping[str, str]
    #: The entries of benchmarks.json, by name.
    benchmarks: Mapping[str, Mapping[str, Any]]
    record_samples: bool = True
    append_samples: bool = False
    #: Further entries for each result file's `params`.
    params: Mapping[str, str] = {}


def measurement_of(case: Case, side: Literal["base", "head"]) -> Measurement:
    """What asv would have stored for one side of `case`."""
    labels = tuple(case.params.values())
    if side in case.failures or (side == "head" and case.verdict == "failed"):
        return Measurement(case.name, labels, None)
    value = case.base if side == "base" else case.head
    samples = tuple(sample for round_ in case.rounds for sample in getattr(round_, side))
    if case.type != "time" or not samples:
        return Measurement(case.name, labels, math.nan if value is None else value)
    number = case.rounds[-1].number[side == "head"]
    return Measurement(case.name, labels, samples[0], samples, number)


def write_side(archive: Archive, run: Run, which: Literal["base", "head"], side: Side) -> None:
    """Store one side of `run` under the commit of `side`, in each environment."""
    known = {environment.name: environment for environment in run.environments}
    # A module that did not load has a case but is no benchmark, and a case that was never reached
    # must not replace an earlier result.
    cases = [c for c in run.cases if c.name in archive.benchmarks and c.verdict != "unmeasured"]
    for name in dict.fromkeys(case.env for case in cases):
        found = [measurement_of(case, which) for case in cases if case.env == name]
        write_results(archive, side, known.get(name, Environment(name=name, python="")), found)


def write_results(
    archive: Archive, side: Side, environment: Environment, measurements: Iterable[Measurement]
) -> Path:
    """Add to the results of one commit in one environment. Those of other cases stay."""
    if side.commit is None:
        raise ValueError(f"{side.label} is no commit, and asv stores results by commit")
    by_name: dict[str, list[Measurement]] = {}
    for measurement in measurements:
        by_name.setdefault(measurement.name, []).append(measurement)
    entries = {name: _entry(archive, name, found) for name, found in by_name.items()}
    machine = {"machine": "unknown", **archive.machine}
    relative = _file_name(machine["machine"], side.commit, environment.name)
    results = Results(
        {**machine, "python": environment.python, **environment.requirements, **archive.params},
        environment.requirements,
        side.commit,
        side.date or 0,
        environment.python,
        environment.name,
        environment.env_vars,
    )
    with locked_results(archive.folder), tempfile.TemporaryDirectory() as draft:
        try:
            results.load_data(str(archive.folder))
            index = _read_index(archive.folder)
        except (util.UserError, ValueError) as error:
            raise UserError(
                f"cannot add to the results in {archive.folder}: {error}; "
                "repair or move that file, and try again"
            ) from error
        for name, found in by_name.items():
            _add(results, entries[name], found, archive)
        # asv writes in place, so it writes a draft.
        results.save(draft)
        _write_index(archive.folder / "benchmarks.json", {**index, **archive.benchmarks, **entries})
        described = archive.folder / relative.with_name("machine.json")
        _write_index(described, machine, Machine.api_version)
        write_atomically(archive.folder / relative, (draft / relative).read_bytes())
    return archive.folder / relative


def stored_machine(folder: Path, name: str) -> dict[str, Any]:
    """The fields of the machine's machine.json, if it has one that asv can read."""
    try:
        return dict(util.load_json(str(folder / name / "machine.json"), Machine.api_version))
    except (OSError, util.UserError):
        return {}


def _file_name(machine: str, commit: str, environment: str) -> Path:
    relative = Path(get_filename(machine, commit, environment))
    if relative.parts != (machine, relative.name) or machine in ("..", "/"):
        raise UserError(
            f"asv names its files after the machine and the environment, so {machine!r} and "
            f"{environment!r} must not be paths"
        )
    return relative


def _entry(archive: Archive, name: str, found: list[Measurement]) -> dict[str, Any]:
    """The benchmark's description, with the labels that only one side has."""
    entry = {"name": name, "version": None, "param_names": [], **archive.benchmarks.get(name, {})}
    known = [list(axis) for axis in entry.get("params") or []]
    width = max(len(measurement.labels) for measurement in found)
    axes = known if known else [[] for _ in range(width)]
    for measurement in found:
        if len(measurement.labels) == len(axes):
            for axis, label in zip(axes, measurement.labels, strict=True):
                if label not in axis:
                    axis.append(label)
    return {**entry, "params": axes}


def _add(
    results: Results, entry: dict[str, Any], found: list[Measurement], archive: Archive
) -> None:
    by_labels = {measurement.labels: measurement for measurement in found}
    combinations = list(itertools.product(*entry["params"]))
    row = [by_labels.get(labels, Measurement("", labels, math.nan)) for labels in combinations]
    blind = any(len(each.samples) == _BLIND_SAMPLE_COUNT for each in row)
    results.add_result(
        entry,
        BenchmarkResult(
            result=[each.value for each in row],
            samples=[list(each.samples) or None for each in row],
            number=[each.number if each.samples else None for each in row],
            errcode=0,
            stderr="",
            profile=None,
        ),
        record_samples=archive.append_samples or archive.record_samples,
        append_samples=archive.append_samples,
        selected_idx={i for i, labels in enumerate(combinations) if labels in by_labels},
    )
    if any(each.stats for each in row):
        # `add_result` takes statistics only from samples.
        kept = results.get_result_stats(entry["name"], entry["params"])
        results._stats[entry["name"]] = [e.stats or old for e, old in zip(row, kept, strict=True)]
    if blind:
        stored = results.get_result_samples(entry["name"], entry["params"])
        places = [i for i, each in enumerate(stored) if len(each or ()) == _BLIND_SAMPLE_COUNT]
        results.remove_samples(entry["name"], places)


def _read_index(folder: Path) -> dict[str, Any]:
    path = folder / "benchmarks.json"
    return dict(util.load_json(str(path), Benchmarks.api_version)) if path.exists() else {}


def _write_index(
    path: Path, content: Mapping[str, Any], version: int = Benchmarks.api_version
) -> None:
    write_atomically(path, json.dumps({**content, "version": version}, indent=4, sort_keys=True))
