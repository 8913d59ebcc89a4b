"""The parts of the study, and how each tool runs them on the verdict study's project."""

import json
import re
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pairbench.project.config.loading import load_project
from pairbench.records.settings import DEFAULT_THRESHOLD
from study.git import git
from study.trials.installed import Installed
from study.trials.records import Outcome, Result, Tool, Trial
from study.trials.rivals import pyperf, pytest_benchmark
from study.trials.tools import Tools
from study.verdicts.parts import branches
from study.verdicts.subject import PLANTED, config_of

RECORDS = Path("reports/study/suites.jsonl.gz")
#: With these, one build of a commit serves all tools. The project's config has pyperf.
_PLUGINS = ("pytest", "pytest-benchmark", "pytest-codspeed")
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
            self._installed.python(commit, "-c", "")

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
            version = self._installed.version(base, trial.tool)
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

    @cached_property
    def _installed(self) -> Installed:
        suite = [self._root / "speed/test_work.py"]
        project = load_project(self._config, suite=suite, requirements=_PLUGINS)
        return Installed(project, self._apart)

    def _pytest_benchmark(self, base: str, head: str) -> tuple[dict[str, Outcome], float]:
        worse, seconds = pytest_benchmark(self._installed, base, head, ["test_work.py"])
        return self._outcomes([k for k in self._kinds if f"test_work[{k}]" in worse]), seconds

    def _codspeed(self, base: str, head: str) -> tuple[dict[str, Outcome], float]:
        """Its verdicts come from a service, so its least times get pytest-benchmark's check."""
        folder = self._apart / ".codspeed"
        pytest = ["-m", "pytest", "test_work.py", "--codspeed", "--codspeed-mode=walltime"]
        least, seconds = [], 0.0
        for commit in base, head:
            shutil.rmtree(folder, ignore_errors=True)
            seconds += self._installed.python(commit, *pytest)[1]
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
        return pyperf(self._installed, base, head, "with_runner.py")

    def _outcomes(self, worse: Sequence[str]) -> dict[str, Outcome]:
        return {kind: Outcome(verdict="worse" if kind in worse else "same") for kind in self._kinds}
