"""Reading a whole folder of asv results into a History. No file is ever written."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pairbench.errors import UserError
from pairbench.project.git.commit_order import order_commits
from pairbench.project.git.revisions import Repository
from pairbench.records.changes import Commit
from pairbench.records.history import History, Series, Timeline
from pairbench.store.asv.method_marks import number_marks, version_marks
from pairbench.store.asv.result_files import (
    NO_VERSION,
    CaseKey,
    Catalog,
    ResultFile,
    Unreadable,
    load_object,
    read_result_file,
)

_NAMES_IN_A_NOTE = 5
#: asv's type and unit by the start of a function's name, for one that benchmarks.json lacks.
_KINDS = {
    "time": ("time", "seconds"),
    "mem": ("memory", "bytes"),
    "peakmem": ("peakmemory", "bytes"),
    "track": ("track", "unit"),
}


class _Source(NamedTuple):
    machine: str
    env: str
    paired: bool


def read_history(results_dir: Path, repository: Repository | None = None) -> History:
    """All the results under `results_dir`, in the repository's order or else by date."""
    if not results_dir.is_dir():
        raise UserError(
            f"{results_dir} is not a folder. Name asv's results_dir, which holds benchmarks.json"
        )
    reader = _Reader(results_dir)
    reader.read_all()
    if not reader.files:
        raise UserError(
            " ".join([f"no asv results in {results_dir}.", *reader.notes()])
            + " Name asv's results_dir, or fill it with `pairbench history` or `asv run`"
        )
    commits = _by_date(file for files in reader.files.values() for file in files.values())
    history = History(
        commits=commits,
        timelines=[],
        benchmarks=reader.benchmarks,
        machines=reader.machines,
        notes=reader.notes(),
    )
    _order(history, repository)
    positions = {commit.hash: i for i, commit in enumerate(history.commits)}
    for source in sorted(reader.files):
        files = sorted(reader.files.pop(source).values(), key=lambda file: positions[file.commit])
        history.timelines.append(
            Timeline(
                machine=source.machine,
                env=source.env,
                paired=source.paired,
                commits=np.array([positions[file.commit] for file in files], dtype=np.intp),
                params=[file.params for file in files],
                series=_series(files, reader.catalog, reader.benchmarks),
            )
        )
    return history


class _Reader:
    """Walks the folder, and remembers what it had to pass over."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.catalog = Catalog()
        self.files: dict[_Source, dict[str, ResultFile]] = defaultdict(dict)
        self.benchmarks: dict[str, dict[str, Any]] = {}
        self.machines: dict[str, dict[str, str]] = {}
        self._passed_over: dict[str, list[str]] = defaultdict(list)

    def read_all(self) -> None:
        paths = sorted(self.root.rglob("*.json"))
        if (self.root / "machine.json").is_file():
            # One machine's folder was named, and asv keeps the suite's description above it.
            paths += self.root.resolve().parent.glob("benchmarks.json")
        for path in paths:
            try:
                self._read(path)
            except Unreadable as reason:
                self._pass_over(path, str(reason))

    def notes(self) -> list[str]:
        notes = [
            f"Passed over {_some(names)}: {reason}." for reason, names in self._passed_over.items()
        ]
        if self.catalog.malformed:
            notes.append(
                f"Passed over results of {_some(sorted(self.catalog.malformed))}: "
                "not one number for each case."
            )
        return notes

    def _read(self, path: Path) -> None:
        if path.name == "benchmarks.json":
            entries = load_object(path).items()
            self.benchmarks |= {name: entry for name, entry in entries if isinstance(entry, dict)}
        elif path.name == "machine.json":
            fields = {key: str(value) for key, value in load_object(path).items()}
            fields.pop("version", None)
            self.machines[fields.get("machine", path.parent.name)] = fields
        else:
            self._add(path, read_result_file(path, self.catalog))

    def _add(self, path: Path, file: ResultFile) -> None:
        machine = file.params.get("machine", path.parent.name)
        files = self.files[_Source(machine, file.env, file.paired)]
        earlier = files.setdefault(file.commit, file)
        if earlier is not file:
            files[file.commit] = max(earlier, file, key=lambda each: each.rows.started)
            self._passed_over["measured again later"].append(f"a result of {file.commit[:8]}")

    def _pass_over(self, path: Path, reason: str) -> None:
        shown = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        self._passed_over[reason].append(str(shown))


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_NAMES_IN_A_NOTE])
    more = len(names) - _NAMES_IN_A_NOTE
    return f"{shown} and {more} more" if more > 0 else shown


def _by_date(files: Iterable[ResultFile]) -> list[Commit]:
    """Commits of the same second keep the order in which they were measured."""
    ordered = sorted(
        files,
        key=lambda file: (file.rows.started if file.date is None else file.date, file.rows.started),
    )
    dates = {file.commit: file.date for file in ordered}
    return [Commit(hash=commit, date=date) for commit, date in dates.items()]


def _order(history: History, repository: Repository | None) -> None:
    why = "the results came without their repository"
    if repository is not None:
        try:
            commits, unknown = order_commits(history.commits, repository)
        except UserError as error:
            why = f"the repository could not be read ({error})"
        else:
            why = "the repository holds none of them"
            if unknown < len(commits):
                history.commits, history.ordered_by = commits, "repository"
                if unknown:
                    history.notes.append(
                        f"The repository lacks {unknown} of the commits, which are placed by date. "
                        "`git fetch` may bring them."
                    )
                return
    history.notes.append(
        f"Commits are ordered by author date, as {why}. A rebased commit may be out of place."
    )


def _series(
    files: Sequence[ResultFile], catalog: Catalog, benchmarks: dict[str, dict[str, Any]]
) -> list[Series]:
    seen = np.zeros(len(catalog.cases), dtype=bool)
    for file in files:
        seen[file.rows.cases] = True
    row_of = np.cumsum(seen) - 1
    shape = (int(seen.sum()), len(files))
    values, low, high, numbers = (np.full(shape, np.nan) for _ in range(4))
    versions = np.full(shape, NO_VERSION, dtype=np.intp)
    failed = np.zeros(shape, dtype=bool)
    for column, file in enumerate(files):
        rows, at = file.rows, (row_of[file.rows.cases], column)
        values[at], low[at], high[at] = rows.values, rows.low, rows.high
        numbers[at], versions[at], failed[at] = rows.numbers, rows.versions, rows.failed

    keys = [key for key, index in catalog.cases.items() if seen[index]]
    hashes = list(catalog.versions)
    found = []
    for row, key in enumerate(keys):
        marks = version_marks(values[row], versions[row], hashes)
        if not files[0].paired:
            # Against an anchor, both sides are sampled alike whatever the number.
            marks += number_marks(values[row], numbers[row], marks)
        entry = benchmarks.get(key.name, {})
        kind, unit = _kind(key.name)
        found.append(
            Series(
                id=f"{key.name}({', '.join(key.labels)})" if key.labels else key.name,
                name=key.name,
                params=_named_labels(key, entry.get("param_names")),
                unit=str(entry.get("unit", unit)),
                type=str(entry.get("type", kind)),
                values=values[row],
                low=low[row],
                high=high[row],
                failed=failed[row],
                marks=sorted(marks, key=lambda mark: mark.position),
            )
        )
    return sorted(found, key=lambda series: series.name)


def _kind(name: str) -> tuple[str, str]:
    function = name.rpartition(".")[2].lower()
    matches = (kind for prefix, kind in _KINDS.items() if function.startswith(prefix))
    return next(matches, _KINDS["time"])


def _named_labels(key: CaseKey, names: object) -> dict[str, str]:
    """benchmarks.json describes today's suite, so older results may have other parameters."""
    if not isinstance(names, list) or len(names) != len(key.labels):
        names = [f"param{i + 1}" for i in range(len(key.labels))]
    return dict(zip(map(str, names), key.labels, strict=True))
