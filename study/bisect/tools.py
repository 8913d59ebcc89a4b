"""Running each tool as its users would, with its defaults, and reading which commit it names."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Literal

from msgspec import Struct

from pairbench.project.builds.builder import Builder
from pairbench.project.config.loading import load_project
from pairbench.project.git.revisions import Repository
from pairbench.records.changes import FORMAT, Changes
from pairbench.records.progress import Silent
from pairbench.store.documents import read_document
from study.bisect.subject import CULPRITS, benchmark_of, create

Tool = Literal["pairbench", "asv"]


class Result(Struct, kw_only=True):
    tool: Tool
    trial: int
    culprit: int
    #: Each answer's last good and first bad commit, by position.
    named: list[tuple[int, int]]
    seconds: float

    @property
    def exact(self) -> bool:
        return self.named == [(self.culprit - 1, self.culprit)]

    @property
    def blames_another(self) -> bool:
        return any(not good < self.culprit <= bad for good, bad in self.named)


class Tools:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._hashes = create(root)

    def prepare(self) -> None:
        """Make both tools' environments and pairbench's builds, so that no trial pays for them."""
        project = load_project(self._root / "asv.conf.json")
        builder = Builder(project, [], Silent())
        for commit in Repository(project).commits("main"):
            with builder.build(commit, builder.environments[0]):
                pass
        self._call("asv", "machine", "--yes")
        # It exits with 1 even where it worked. A failure shows in the first trial.
        subprocess.run([sys.executable, "-m", "asv", "setup"], cwd=self._root, capture_output=True)

    def run(self, tool: Tool, trial: int) -> Result:
        start = time.monotonic()
        named = self._bisect(trial) if tool == "pairbench" else self._find(trial)
        seconds = round(time.monotonic() - start, 2)
        return Result(tool=tool, trial=trial, culprit=CULPRITS[trial], named=named, seconds=seconds)

    def _bisect(self, trial: int) -> list[tuple[int, int]]:
        output = self._root / "found.json"
        ends = ("--good", self._hashes[0], "--bad", "main")
        self._call("pairbench", "bisect", *ends, "-b", benchmark_of(trial), "--json", str(output))
        changes = read_document(output, Changes, "list of changes", FORMAT).changes
        ranges = (change.commit_range for change in changes)
        return sorted((self._hashes.index(good), self._hashes.index(bad)) for good, bad in ranges)

    def _find(self, trial: int) -> list[tuple[int, int]]:
        # `main` takes in the good commit, which asv would leave out of `good..main`.
        printed = self._call("asv", "find", "main", benchmark_of(trial), "--skip-save")
        (short,) = re.findall(r"Greatest regression found: ([0-9a-f]+)", printed)
        return [(i - 1, i) for i, commit in enumerate(self._hashes) if commit.startswith(short)]

    def _call(self, tool: Tool, *arguments: str) -> str:
        # asv keeps its machine file in the home folder, and the user's own must stay as it is.
        home = {"HOME": str(self._root)} if tool == "asv" else {}
        done = subprocess.run(
            [sys.executable, "-m", tool, *arguments],
            cwd=self._root,
            env={**os.environ, **home},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{tool} {arguments[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout
