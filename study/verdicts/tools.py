"""Running each tool as its users would, and reading what it says."""

import contextlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from pairbench.project.builds.builder import Builder
from pairbench.project.config.project import load_project
from pairbench.project.git.revisions import Repository
from pairbench.records.progress import Silent
from pairbench.stats.verdict.evidence import weigh
from pairbench.store.runs import load_run
from study.verdicts.subject import KINDS, config_of
from study.verdicts.trials import Finding, Result, Trial

_ASV_ROW = re.compile(r"^\| ([+-]) .*\| \S*?time_(\S+) *\|$", re.MULTILINE)
_PYPERF_ROW = re.compile(r"^(\w+): Mean .*x (slower|faster)$", re.MULTILINE)


class Tools:
    def __init__(self, root: Path) -> None:
        self._root = root

    def build(self, trials: Sequence[Trial]) -> None:
        """Fill both tools' build caches, so that no trial pays for a build."""
        for branch in ["main", *sorted({trial.branch for trial in trials})]:
            with self._interpreter(branch):
                pass
        self._asv(trials[0], "machine", "--yes")
        for branch in ["main", *sorted({t.branch for t in trials if t.tool == "asv"})]:
            cached = Trial(tool="asv", branch=branch)
            self._asv(cached, "run", "--quick", "--dry-run", "-b", "methods", f"{branch}^!")

    def run(self, trial: Trial) -> Result:
        return {"pairbench": self._gate, "asv": self._continuous, "pyperf": self._pyperf}[
            trial.tool
        ](trial)

    def _variables(self, trial: Trial) -> dict[str, str]:
        return {**os.environ, "STUDY_CASES": str(trial.cases or 1)}

    def _gate(self, trial: Trial) -> Result:
        output = self._root / "run.json"
        command = [sys.executable, "-m", "pairbench", "gate", "--base", "main"]
        command += ["--head", trial.branch, "--json", str(output)]
        command += ["--config", str(config_of(self._root, trial.suite))]
        command += ["--threshold", trial.threshold] if trial.threshold else []
        log = self._root / "gate.log"
        start = time.monotonic()
        with log.open("w") as stream:
            process = subprocess.Popen(
                command, env=self._variables(trial), stdout=stream, stderr=stream
            )
            memory = _peak_memory(process) if trial.suite == "many" else None
            if process.wait() not in (0, 1):
                raise RuntimeError(f"pairbench failed:\n{log.read_text()}")
        seconds = time.monotonic() - start
        findings = {
            case.id.partition("time_")[2]: Finding(
                case.verdict,
                case.interval,
                [tuple(weigh(each)) for each in case.rounds if trial.suite == "benchmarks"],  # type: ignore[misc]
            )
            for case in load_run(output).cases
        }
        return Result(trial=trial, seconds=seconds, findings={"pairbench": findings}, memory=memory)

    def _asv(self, trial: Trial, command: str, *arguments: str) -> str:
        config = str(config_of(self._root, trial.suite))
        done = subprocess.run(
            [sys.executable, "-m", "asv", command, *arguments, "--config", config],
            # asv keeps its machine file in the home folder.
            env={**self._variables(trial), "HOME": str(self._root)},
            cwd=self._root,
            capture_output=True,
            text=True,
        )
        if done.returncode and "PERFORMANCE DECREASED" not in done.stdout:
            raise RuntimeError(f"asv failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def _continuous(self, trial: Trial) -> Result:
        start = time.monotonic()
        default = self._asv(trial, "continuous", "main", trial.branch)
        seconds = time.monotonic() - start
        # The factor changes only how the same stored samples are judged.
        tighter = self._asv(trial, "compare", "main", trial.branch, "--factor", "1.03")
        findings = {
            "asv": _findings(trial, {name: m == "+" for m, name in _ASV_ROW.findall(default)}),
            "asv -f 1.03": _findings(
                trial, {name: m == "+" for m, name in _ASV_ROW.findall(tighter)}
            ),
        }
        return Result(trial=trial, seconds=seconds, findings=findings)

    def _pyperf(self, trial: Trial) -> Result:
        files = [self._pyperf_side(branch, trial.neighbour) for branch in ("main", trial.branch)]
        command = [sys.executable, "-m", "pyperf", "compare_to", *map(str, files)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        slower = {name: word == "slower" for name, word in _PYPERF_ROW.findall(output)}
        seconds = sum(float(file.with_suffix(".seconds").read_text()) for file in files)
        return Result(trial=trial, seconds=seconds, findings={"pyperf": _findings(trial, slower)})

    def _pyperf_side(self, branch: str, neighbour: bool) -> Path:
        output = self._root / f"pyperf-{branch}-{neighbour}.json"
        duration = output.with_suffix(".seconds")
        if not duration.exists():
            output.unlink(missing_ok=True)
            with self._interpreter(branch) as python:
                # From a copy, as the script's own folder holds the unbuilt package.
                script = self._root / "pyperf" / "with_pyperf.py"
                script.parent.mkdir(exist_ok=True)
                script.write_bytes((self._root / script.name).read_bytes())
                start = time.monotonic()
                subprocess.run([python, script, "-o", output], capture_output=True, check=True)
            duration.write_text(str(time.monotonic() - start))
        return output

    @contextlib.contextmanager
    def _interpreter(self, branch: str) -> Iterator[str]:
        project = load_project(config_of(self._root, "benchmarks"))
        builder = Builder(project, [], Silent())
        with builder.build(Repository(project).resolve(branch), builder.environments[0]) as build:
            yield build.executable


def _findings(trial: Trial, slower: dict[str, bool]) -> dict[str, Finding]:
    """`slower` holds the cases that the tool flagged, either way."""
    quiet = dict.fromkeys(KINDS if trial.suite == "benchmarks" else (), Finding("same"))
    return quiet | {name: Finding("worse" if up else "better") for name, up in slower.items()}


def _peak_memory(process: subprocess.Popen[bytes]) -> int:
    peak = 0
    watched = psutil.Process(process.pid)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, watched.memory_info().rss)
        time.sleep(0.1)
    return peak
