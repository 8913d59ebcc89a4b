"""How each planned trial is built and run."""

import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from pairbench.errors import PairbenchError
from study.evidence import alone, pace
from study.evidence.listing import Change, Listing, Selection, cases_of_change, first_by_hash
from study.evidence.place import Place, mirror
from study.evidence.plan import CACHES
from study.git import git
from study.trials import rivals
from study.trials.clean_commit import add_unused_functions
from study.trials.records import Outcome, Result, StudyError, Trial


@dataclass(frozen=True)
class _Ready:
    place: Place
    base: str
    head: str
    cases: list[str]


@dataclass
class Evidence:
    listing: Listing
    work: Path
    entries: dict[Trial, Selection]
    _made: dict[str, _Ready] = field(default_factory=dict)

    def build(self, trial: Trial) -> None:
        """Whatever the list or the machine lacks shows here, before anything is timed."""
        ready = self._ready(trial)
        if trial.tool == "asv":
            ready.place.tools().build(trial, *self._sides(trial))
        elif trial.tool == "alone":
            for commit in ready.base, ready.head:
                ready.place.installed.python(commit, "-c", "")

    def run(self, trial: Trial) -> Result:
        try:
            return self._run(trial)
        except (StudyError, PairbenchError) as error:
            # The study is left alone for hours, so one trial must not end it.
            print(error, file=sys.stderr)
            return Result(trial=trial, seconds=0, cases={}, broke=True, version="that broke")

    def _run(self, trial: Trial) -> Result:
        ready, (base, head) = self._ready(trial), self._sides(trial)
        if trial.part in CACHES:
            return self._affected(trial, ready, base, head)
        if trial.tool == "pairbench":
            return ready.place.tools(ready.cases).gate(trial, "--base", base, "--head", head)
        if trial.tool == "asv":
            return ready.place.tools(ready.cases).continuous(trial, base, head)
        return self._alone(trial, ready) if trial.tool == "alone" else _own_tool(trial, ready)

    def _alone(self, trial: Trial, ready: _Ready) -> Result:
        start, settings = time.monotonic(), self.listing.settings
        sides = ready.base, ready.head
        with pace.serving() as socket:
            cases = alone.long_run(
                lambda side: alone.one_process(ready.place, sides[side], ready.cases, socket),
                settings.alone_seconds,
            )
        seconds = time.monotonic() - start
        return Result(trial=trial, seconds=seconds, cases=cases, version="under the plain loop")

    def _affected(self, trial: Trial, ready: _Ready, base: str, head: str) -> Result:
        place, tools = ready.place, ready.place.tools(ready.cases)

        def gate(base: str, head: str) -> Result:
            return tools.gate(trial, "--affected", "--base", base, "--head", head, time_builds=True)

        # Kept caches are those that the parent's gate left. After a stop they may hold more.
        last = place.folder / "last-gated"
        follows = last.exists() and last.read_text() == base
        last.unlink(missing_ok=True)
        if trial.part == "cold" or not follows:
            place.forget_caches()
        if trial.part == "kept" and not follows:
            gate(place.commit(f"{base}^"), base)
        result = gate(base, head)
        last.write_text(head)
        package = str(place.package_file.parent)
        result.changes_package = bool(
            git(place.checkout, "diff", "--raw", base, head, "--", package)
        )
        return result

    def _sides(self, trial: Trial) -> tuple[str, str]:
        ready = self._ready(trial)
        if trial.part in (*CACHES, "yardstick"):
            back = self.listing.settings.consecutive_commits - trial.number
            base, head = (ready.place.commit(f"{ready.head}~{n}") for n in (back, back - 1))
            return base, head
        return (ready.head, ready.base) if trial.part == "reversed" else (ready.base, ready.head)

    def _ready(self, trial: Trial) -> _Ready:
        entry = self.entries[trial]
        # A change's three trials share their builds. The other parts must share no cache.
        part = "change" if isinstance(entry, Change) else trial.part
        name = f"{part}/{entry.project}-{trial.change}"
        if name not in self._made:
            self._made[name] = self._make(self.work / name, entry, part)
        return self._made[name]

    def _make(self, folder: Path, entry: Selection, part: str) -> _Ready:
        settings, project = self.listing.settings, self.listing.projects[entry.project]
        place = Place(folder, project, entry, settings.python)
        suite_at = entry.suite_at if isinstance(entry, Change) else None
        place.create(mirror(self.work, entry.project, project.url), suite_at or entry.commit)
        head = entry.commit
        if part == "clean":
            add_unused_functions(place.checkout, place.package_file)
            head = place.commit("HEAD")
        base = place.commit(f"{head}^")
        ids = place.ids(base, head)
        if isinstance(entry, Change):
            return _Ready(place, base, head, cases_of_change(entry, ids, settings))
        count = settings.clean_cases if part == "clean" else settings.affected_cases
        return _Ready(place, base, head, first_by_hash(ids, count))


def _own_tool(trial: Trial, ready: _Ready) -> Result:
    installed, sides = ready.place.installed, (ready.base, ready.head)
    cases: dict[str, Outcome] = {}
    seconds = 0.0
    if trial.tool == "pyperf":
        for script in dict.fromkeys(case.partition("::")[0] for case in ready.cases):
            found, took = rivals.pyperf(installed, *sides, script)
            cases |= {f"{script}::{name}": outcome for name, outcome in found.items()}
            seconds += took
    elif trial.tool == "pytest-benchmark":
        # A project's own options may turn its benchmarks off.
        worse, seconds = rivals.pytest_benchmark(installed, *sides, ["-oaddopts=", *ready.cases])
        for case in ready.cases:
            cases[case] = Outcome(verdict="worse" if case.split("::")[-1] in worse else "same")
    else:
        raise StudyError(f"{trial.tool} gives no verdict of its own")
    version = installed.version(ready.base, trial.tool)
    return Result(trial=trial, seconds=seconds, cases=cases, version=version)
