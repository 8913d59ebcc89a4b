"""The parts of the study, and how each tool runs them on the verdict study's project."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from pairbench.project.builds.builder import Builder
from pairbench.project.config.loading import load_project
from pairbench.project.git.revisions import Repository
from pairbench.records.progress import Silent
from pairbench.records.settings import DEFAULT_THRESHOLD
from pairbench.records.suite import Build
from study.git import git
from study.trials.records import Outcome, Result, StudyError, Tool, Trial
from study.trials.tools import Tools
from study.verdicts.parts import branches, read_pyperf
from study.verdicts.subject import PLANTED, config_of

RECORDS = Path("reports/study/suites.jsonl.gz")
#: pytest-benchmark has no default check. Noise moves the least time less than its other figures.
CHECK = f"min:{DEFAULT_THRESHOLD:.0%}"
#: With these, one build of a commit serves all tools. The project's config has pyperf.
_PLUGINS = ("pytest", "pytest-benchmark", "pytest-codspeed")
_FAILED_CHECK = re.compile(r"test_work\[(\w+)\] \(.*Field 'min' has failed")
_VERSION = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"
_WORK = """\
from subject import arrays, compiled, inputs, interpreted

KINDS = {kinds!r}
WORK = vars(arrays) | vars(compiled) | vars(interpreted)
SETUPS = dict(
    dicts=inputs.words, sorting=inputs.numbers, parsing=inputs.document, memory_bound=arrays.large
)


def arguments(kind):
    return [SETUPS[kind]()] if kind in SETUPS else []


"""
_FILES = {
    "test_work.py": f"""\
import pytest
{_WORK}@pytest.mark.parametrize("kind", KINDS)
def test_work(benchmark, kind):
    benchmark(WORK[kind], *arguments(kind))
""",
    "with_runner.py": f"""\
import pyperf
{_WORK}runner = pyperf.Runner()
for kind in KINDS:
    runner.bench_func(kind, WORK[kind], *arguments(kind))
""",
}


class Part(NamedTuple):
    file: str
    tools: tuple[Tool, ...]
    changes: list[str]


RUNNERS: dict[str, tuple[str, tuple[Tool, ...]]] = {
    "pytest": ("test_work.py", ("pairbench", "pytest-benchmark", "pytest-codspeed")),
    "pyperf": ("with_runner.py", ("pairbench", "pyperf")),
}
PARTS = {
    f"{runner}-{family}": Part(file, tools, branches(family))
    for runner, (file, tools) in RUNNERS.items()
    for family in ("clean", "five")
}


class Suites:
    """The same kinds of work as pytest tests and as a pyperf script."""

    def __init__(self, root: Path, kinds: Sequence[str]) -> None:
        self._root = root
        self._kinds = kinds
        self._config = config_of(root, "benchmarks")
        # The other tools run on a copy, as the checkout holds the package unbuilt.
        self._apart = root.with_name("apart")
        for folder in root / "speed", self._apart:
            folder.mkdir(exist_ok=True)
            for name, text in _FILES.items():
                (folder / name).write_text(text.format(kinds=list(kinds)))
        (self._apart / "pytest.ini").write_text("[pytest]\n")

    def build(self, trial: Trial) -> None:
        if trial.tool == "pairbench":
            self._tools(trial).build(trial, *self._sides(trial))
            return
        for commit in self._sides(trial):
            self._python(commit, "-c", "")

    def run(self, trial: Trial) -> Result:
        base, head = self._sides(trial)
        if trial.tool == "pairbench":
            result = self._tools(trial).gate(trial, "--base", base, "--head", head)
            result.cases = {re.findall(r"\w+", id)[-1]: each for id, each in result.cases.items()}
        else:
            rivals = {
                "pytest-benchmark": self._pytest_benchmark,
                "pytest-codspeed": self._codspeed,
                "pyperf": self._pyperf,
            }
            cases, seconds = rivals[trial.tool](base, head)
            version = self._python(base, "-c", _VERSION, trial.tool)[0].strip()
            result = Result(trial=trial, seconds=seconds, cases=cases, version=version)
        for kind, outcome in result.cases.items():
            outcome.truth = 1 + PLANTED[trial.change].get(kind, 0) / 100
        return result

    def _sides(self, trial: Trial) -> tuple[str, str]:
        base, head = git(self._root, "rev-parse", "main", trial.change).split()
        return base, head

    def _tools(self, trial: Trial) -> Tools:
        flags = [f"--with={name}" for name in _PLUGINS]
        return Tools(self._config, [f"--suite=speed/{PARTS[trial.part].file}", *flags])

    def _built(self, commit: str) -> AbstractContextManager[Build]:
        suite = [self._root / "speed/test_work.py"]
        project = load_project(self._config, suite=suite, requirements=_PLUGINS)
        builder = Builder(project, [], Silent())
        return builder.build(Repository(project).resolve(commit), builder.environments[0])

    def _python(self, commit: str, *arguments: str | Path) -> tuple[str, float]:
        """What the commit's interpreter prints, and the seconds that it takes."""
        with self._built(commit) as build:
            start = time.monotonic()
            command = [build.executable, *arguments]
            done = subprocess.run(command, cwd=self._apart, capture_output=True, text=True)
            seconds = time.monotonic() - start
        output = done.stdout + done.stderr
        if done.returncode and not _FAILED_CHECK.search(output):
            raise StudyError(f"python {' '.join(map(str, arguments))} failed:\n{output}")
        return output, seconds

    def _pytest_benchmark(self, base: str, head: str) -> tuple[dict[str, Outcome], float]:
        shutil.rmtree(self._apart / ".benchmarks", ignore_errors=True)
        pytest = ["-m", "pytest", "-p", "no:codspeed", "test_work.py"]
        _, first = self._python(base, *pytest, "--benchmark-save=base")
        compare = ["--benchmark-compare", f"--benchmark-compare-fail={CHECK}"]
        output, second = self._python(head, *pytest, *compare)
        if "Comparing against benchmarks from" not in output:
            raise StudyError(f"pytest-benchmark compared nothing:\n{output}")
        return self._outcomes(_FAILED_CHECK.findall(output)), first + second

    def _codspeed(self, base: str, head: str) -> tuple[dict[str, Outcome], float]:
        """Its verdicts come from a service, so its least times get pytest-benchmark's check."""
        folder = self._apart / ".codspeed"
        pytest = ["-m", "pytest", "test_work.py", "--codspeed", "--codspeed-mode=walltime"]
        least, seconds = [], 0.0
        for commit in base, head:
            shutil.rmtree(folder, ignore_errors=True)
            seconds += self._python(commit, *pytest)[1]
            [file] = folder.glob("results_*.json")
            found = json.loads(file.read_bytes())["benchmarks"]
            least.append({each["name"]: each["stats"]["min_ns"] for each in found})
        worse = [
            kind
            for kind in self._kinds
            for name in [f"test_work[{kind}]"]
            if least[1][name] > least[0][name] * (1 + DEFAULT_THRESHOLD)
        ]
        return self._outcomes(worse), seconds

    def _pyperf(self, base: str, head: str) -> tuple[dict[str, Outcome], float]:
        files, seconds = [self._apart / "base.json", self._apart / "head.json"], 0.0
        for commit, file in zip((base, head), files, strict=True):
            file.unlink(missing_ok=True)
            seconds += self._python(commit, "with_runner.py", "-o", file)[1]
        output, _ = self._python(head, "-m", "pyperf", "compare_to", *files)
        # Its rows have no names where there is only one benchmark.
        named = f"{self._kinds[0]}: {output}" if len(self._kinds) == 1 else output
        return read_pyperf(named, self._kinds), seconds

    def _outcomes(self, worse: Sequence[str]) -> dict[str, Outcome]:
        return {kind: Outcome(verdict="worse" if kind in worse else "same") for kind in self._kinds}
