"""One gate on one commit of a clone, whose working tree is moved to that commit."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Literal

from msgspec import Struct

from pairbench import Run, load_run
from study.git import git
from study.ordinary_tests.alone import long_run
from study.trials.records import StudyError

Kind = Literal["ordinary", "gain", "reversed"]


class Timed(Struct):
    id: str
    verdict: str
    ratio: float | None
    suspect: str | None
    #: For a `worse` on an ordinary commit: the interval of a long run of each side alone.
    alone: tuple[float, float] | None = None


class Gate(Struct):
    project: str
    kind: Kind
    commit: str
    #: Where its authors measured a gain.
    function: str | None
    #: Of the whole command, with its builds; and of one run of pytest, where that was timed.
    seconds: float
    pytest: float | None
    cases: list[Timed]


def run_gate(clone: Path, tests: str, kind: Kind, commit: str, function: str | None) -> Gate:
    base, head = (commit, f"{commit}~1") if kind == "reversed" else (f"{commit}~1", commit)
    git(clone, "checkout", "--detach", head)
    flags = ["--base", base, "--tests", tests, *config_flags(clone)]
    began = time.monotonic()
    run = _gate(clone, *flags)
    seconds = time.monotonic() - began
    cases = [
        Timed(c.id, c.verdict, c.ratio, c.suspect.name if c.suspect else None) for c in run.cases
    ]
    if kind == "ordinary" and (worse := [case for case in run.cases if case.verdict == "worse"]):
        alone = long_run(clone, tests, (base, head), worse)
        for case in cases:
            case.alone = alone.get(case.id)
    return Gate(clone.name, kind, commit, function, seconds, None, cases)


def config_flags(clone: Path) -> list[str]:
    """An asv config's matrix would repeat every test in several environments."""
    return ["--config", "pyproject.toml"] if any(clone.glob("*/asv.conf.json")) else []


def time_pytest(clone: Path, tests: str) -> float:
    """In the newest build, with the byte code of an earlier run."""
    pythons = clone.glob(".pairbench/envs/*/*/builds/*/*/env/bin/python")
    command = [str(max(pythons, key=lambda each: each.lstat().st_mtime)), "-m", "pytest", tests]
    for _ in range(2):
        began = time.monotonic()
        subprocess.run(command, cwd=clone, capture_output=True)
    return time.monotonic() - began


def _gate(clone: Path, *flags: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "run.json")
        command = [sys.executable, "-P", "-m", "pairbench", "gate", *flags, "--json", str(file)]
        done = subprocess.run(command, cwd=clone, capture_output=True, text=True)
        if done.returncode > 1:
            raise StudyError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        return load_run(file)
