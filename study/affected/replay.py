"""Consecutive commits, each against its parent, with the traces kept from one to the next."""

import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from pairbench.project.config.project import Project
from pairbench.project.git.revisions import Repository
from pairbench.records.progress import Silent
from pairbench.records.run import Case
from pairbench.records.settings import Options
from pairbench.store.runs import load_run
from pairbench.workflows.comparison.affected import SAME_BUILDS
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.gate import choose_sides, plan_gate
from study.affected.deciding import open_decider
from study.affected.records import Clocked, Replayed
from study.git import git

_TIMED_ASV = Path(__file__).parents[1] / "trials" / "timed_asv.py"


@dataclass(frozen=True)
class Replay:
    project: Project
    patterns: Sequence[str]

    def steps(self, count: int) -> list[tuple[str, str]]:
        """The last commits of the checked-out branch, oldest first, each after its parent."""
        root = Repository(self.project).path
        commits = git(root, "rev-list", "--first-parent", f"-{count + 1}", "HEAD").split()
        return list(pairwise(reversed(commits)))

    def plan(self, base: str, head: str) -> AbstractContextManager[Plan]:
        options = Options(bench=tuple(self.patterns), affected=True)
        return plan_gate(
            self.project, choose_sides(self.project, base, head), (), options, Silent()
        )

    def shares(self, count: int) -> Iterator[Replayed]:
        shutil.rmtree(self._traces, ignore_errors=True)
        steps = self.steps(count)
        with self.plan(steps[-1][1], steps[-1][1]) as last, open_decider(last, 0) as decider:
            for base, head in steps:
                with self.plan(base, head) as plan:
                    if plan.errors:
                        raise SystemExit("\n".join(plan.errors))
                    measured, traced, same = decider.decide(*plan.builds[0], self._traces)
                reached = sorted({each.name for found in measured.values() for each in found})
                print(head[:10], len(measured), *reached[:5], file=sys.stderr, flush=True)
                yield Replayed(head[:10], len(decider.jobs), len(measured), traced, same)

    def clock(self, count: int, every: int, plain_every: int, seed: int) -> Iterator[Clocked]:
        """Times the kept traces on every commit, since a few dear ones decide the mean.

        The other gates are sampled, from a random start, among the commits whose builds differ.
        """
        steps = self.steps(count)
        shutil.rmtree(self._traces, ignore_errors=True)
        # The first commit finds the traces of its parent, as it would in CI.
        self._gate(steps[-1][1], steps[0][0], "--affected", "--list")
        turn = random.Random(seed).randrange(every * plain_every)
        for base, head in steps:
            kept, affected = self._gate(base, head, "--affected")
            same = all(case.reason == SAME_BUILDS for case in affected)
            row, turn = Clocked(head[:10], len(affected), same, kept), turn + (not same)
            if not same and turn % every == 0:
                with self._without_traces():
                    row.unkept, fresh = self._gate(base, head, "--affected")
                affected += fresh
            if not same and turn % plain_every == 0:
                row.plain, row.missed = self._check(base, head, affected)
            yield row

    def asv(self, base: str, head: str) -> float:
        """Seconds of `asv continuous`, less those of installing each side as often as it does."""
        with tempfile.TemporaryDirectory() as folder:
            self._asv(folder, "machine", "--yes")
            began = time.monotonic()
            output = self._asv(folder, "continuous", *self._selection, base, head)
            seconds = time.monotonic() - began
            if "Benchmarking" not in output or re.search(r"\bfailed$", output, re.MULTILINE):
                raise SystemExit(f"asv did not measure every case:\n{output}")
            return seconds - float(Path(folder, "installing").read_text())

    def _check(self, base: str, head: str, affected: list[Case]) -> tuple[float, list[str]]:
        """The plain gate's seconds, and the untouched cases that it twice finds changed."""
        with self._without_traces():
            seconds, cases = self._gate(base, head)
            idle = {case.id for case in affected if case.verdict == "untouched"}
            missed = {found for found in _changed(cases) if found[0] in idle}
            if missed:
                missed &= _changed(self._gate(base, head)[1])
        return seconds, sorted(name for name, _ in missed)

    @contextmanager
    def _without_traces(self) -> Iterator[None]:
        aside = self._traces.with_name("traces-aside")
        shutil.rmtree(aside, ignore_errors=True)
        self._traces.mkdir(exist_ok=True)
        self._traces.rename(aside)
        try:
            yield
        finally:
            shutil.rmtree(self._traces, ignore_errors=True)
            aside.rename(self._traces)

    @property
    def _traces(self) -> Path:
        return self.project.state_dir / "traces"

    @property
    def _selection(self) -> list[str]:
        return [f"--bench={pattern}" for pattern in self.patterns]

    def _gate(self, base: str, head: str, *flags: str) -> tuple[float, list[Case]]:
        file = self.project.state_dir / "study-run.json"
        file.unlink(missing_ok=True)
        command = [sys.executable, "-m", "pairbench", "gate", f"--config={self.project.path}"]
        command += ["--base", base, "--head", head, *self._selection, *flags]
        command += [] if "--list" in flags else [f"--json={file}"]
        began = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.monotonic() - began
        if "--list" in flags and done.returncode == 0:
            return seconds, []
        if not file.exists() or "Building " in done.stdout + done.stderr:
            raise SystemExit(f"the gate failed, or had to build:\n{done.stdout}{done.stderr}")
        return seconds, load_run(file).cases

    def _asv(self, folder: str, *arguments: str) -> str:
        command = [sys.executable, "-P", str(_TIMED_ASV), folder, *arguments]
        command += [f"--config={self.project.path}"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        return done.stdout + done.stderr


def _changed(cases: list[Case]) -> set[tuple[str, str]]:
    return {(case.id, case.verdict) for case in cases if case.verdict in ("worse", "better")}
