"""The parts of the study, and how each tool runs them on the throwaway project."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from study.git import git
from study.trials.records import Result, StudyError, Trial
from study.trials.rivals import read_pyperf
from study.trials.tools import Tools
from study.verdicts.subject import KINDS, PLANTED, config_of

RECORDS = Path("reports/study/verdicts.jsonl.gz")


class Part(NamedTuple):
    suite: str
    #: Each is a branch, and for the suite `many` also its number of cases.
    changes: list[str]
    flags: tuple[str, ...] = ()


def branches(family: str) -> list[str]:
    return [branch for branch in PLANTED if branch.startswith(f"{family}-")]


PARTS = {
    "clean": Part("benchmarks", branches("clean")),
    "five": Part("benchmarks", branches("five")),
    "mixed": Part("benchmarks", branches("mixed")),
    "one": Part("benchmarks", branches("one")),
    "fine": Part("benchmarks", branches("one"), ("--threshold", "0.5%")),
    "setup": Part("setups", branches("twenty")),
    "long": Part("slow", branches("clean")),
    "many": Part("many", [f"clean-0 {cases}" for cases in (100, 500, 2000)]),
}


@dataclass(frozen=True)
class Synthetic:
    root: Path

    def build(self, trial: Trial) -> None:
        if trial.tool == "pyperf" and PARTS[trial.part].suite != "benchmarks":
            raise StudyError(f"pyperf has no runs in the part {trial.part}")
        self._tools(trial).build(trial, *self._sides(trial))

    def run(self, trial: Trial) -> Result:
        branch, _, cases = trial.change.partition(" ")
        os.environ["STUDY_CASES"] = cases or "1"
        if trial.tool == "pairbench":
            result = self._gate(trial)
        elif trial.tool == "asv":
            result = self._tools(trial).continuous(trial, *self._sides(trial))
        else:
            result = self._pyperf(trial)
        result.cases = {case.rpartition("time_")[2]: each for case, each in result.cases.items()}
        for kind, outcome in result.cases.items():
            outcome.truth = 1 + PLANTED[branch].get(kind, 0) / 100
        return result

    def _tools(self, trial: Trial) -> Tools:
        return Tools(config_of(self.root, PARTS[trial.part].suite))

    def _sides(self, trial: Trial) -> tuple[str, str]:
        base, head = git(self.root, "rev-parse", "main", trial.change.split()[0]).split()
        return base, head

    def _gate(self, trial: Trial) -> Result:
        tools, (base, head) = self._tools(trial), self._sides(trial)
        flags = ["--base", base, "--head", head, *PARTS[trial.part].flags]
        return tools.gate(trial, *flags, watch_memory=trial.part == "many")

    def _pyperf(self, trial: Trial) -> Result:
        """In asv's environment, from a copy of the script: its own folder holds the sources."""
        folder = self.root / "pyperf"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        script = shutil.copy(self.root / "with_pyperf.py", folder)
        files, seconds = [folder / "base.json", folder / "head.json"], 0.0
        for commit, file in zip(self._sides(trial), files, strict=True):
            self._tools(trial).install(commit)
            [python] = self.root.glob("env/*/bin/python")
            start = time.monotonic()
            subprocess.run([python, script, "-o", file], capture_output=True, check=True)
            seconds += time.monotonic() - start
        command = [sys.executable, "-m", "pyperf", "compare_to", *map(str, files)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return Result(trial=trial, seconds=seconds, cases=read_pyperf(output, KINDS))
