"""Running pairbench and asv through their command lines, and reading what they say."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
import time
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from pairbench.files import write_atomically
from study.trials.records import Outcome, Result, StudyError, Trial
from study.trials.timed_asv import clocks

_ASV_ROW = re.compile(r"^\| (.) +\| (\S+) *\| (\S+) *\| +~?(\S+) *\| (.*?) *\|$", re.MULTILINE)
_ASV_MARKS = {"+": "worse", "-": "better"}
#: pairbench's default threshold, as asv's `--factor`.
TIGHTER = "1.03"
_BUILDING = re.compile(r"^(Building|Creating) ", re.MULTILINE)


@dataclass(frozen=True)
class Tools:
    """Both tools on one asv config, whose `results_dir` is "results"."""

    config: Path
    #: The flags that both take: `-b` and `-E`.
    flags: Sequence[str] = ()

    @property
    def folder(self) -> Path:
        return self.config.parent

    @property
    def run_file(self) -> Path:
        return self.folder / "run.json"

    def build(self, trial: Trial, base: str, head: str) -> None:
        if trial.tool == "pairbench":
            self.listed(base, head)
        else:
            for commit in base, head:
                self._once(f"asv-{commit}", partial(self.install, commit))

    def listed(self, base: str, head: str) -> list[str]:
        """The ids of the selected cases. pairbench builds both sides to find them."""
        command = [*self._gate, "--base", base, "--head", head, "--list"]

        def ask() -> str:
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            if done.returncode:
                raise StudyError(f"pairbench failed:\n{done.stdout}{done.stderr}")
            return done.stdout

        return self._once(f"pairbench-{base}-{head}", ask).splitlines()

    def _once(self, name: str, work: Callable[[], str]) -> str:
        """A note of each build saves the minutes of a quiet machine later."""
        settings = self.config.read_text() + repr(self.flags)
        note = self.folder / "built" / f"{name}-{zlib.crc32(settings.encode()):x}"
        if not note.exists():
            print(f"Building for {name}", file=sys.stderr)
            write_atomically(note, work())
        return note.read_text()

    @property
    def _gate(self) -> list[str]:
        return [sys.executable, "-m", "pairbench", "gate", f"--config={self.config}", *self.flags]

    def install(self, commit: str) -> str:
        """Into asv's environment."""
        environments = [flag for flag in self.flags if flag.startswith("--environment=")]
        self._asv("machine", "--yes")
        return self._asv("run", "--bench", "just-discover", *environments, f"{commit}^!")

    def gate(
        self, trial: Trial, *arguments: str, watch_memory: bool = False, time_builds: bool = False
    ) -> Result:
        command = [*self._gate, *arguments, "--json", str(self.run_file)]
        log = self.folder / "gate.log"
        for _ in range(2):
            self.run_file.unlink(missing_ok=True)
            start = clocks()
            with log.open("w") as stream:
                process = subprocess.Popen(command, cwd=self.folder, stdout=stream, stderr=stream)
                memory = _peak_memory(process) if watch_memory else None
                process.wait()
            seconds, cpu = _since(start)
            # A build that had left the cache must not count as measuring.
            if time_builds or not _BUILDING.search(log.read_text()):
                break
        run = json.loads(self.run_file.read_bytes()) if self.run_file.exists() else None
        if not run or run["errors"] or run["state"] != "finished":
            raise StudyError(f"pairbench failed:\n{log.read_text()}")
        cases, cost = read_run(run)
        cost |= {"building": run["building"]} if time_builds else {}
        return Result(trial=trial, seconds=seconds, cpu=cpu, cases=cases, cost=cost, memory=memory)

    def continuous(self, trial: Trial, base: str, head: str) -> Result:
        # asv would merge this trial's results with those of the last.
        shutil.rmtree(self.folder / "results", ignore_errors=True)
        start = clocks()
        output = self._asv("continuous", *self.flags, base, head, check=False)
        seconds, cpu = _since(start)
        installing, installing_cpu = map(float, (self.folder / "installing").read_text().split())
        cases = read_comparison(self._asv("compare", base, head, check=False))
        if all(each.verdict == "failed" for each in cases.values()):
            raise StudyError(f"asv measured nothing:\n{output}")
        # The factor changes only how the same stored samples are judged.
        tighter = read_comparison(self._asv("compare", base, head, "--factor", TIGHTER))
        for name, outcome in cases.items():
            outcome.tighter = tighter[name].verdict
        return Result(
            trial=trial,
            seconds=seconds - installing,
            cpu=cpu - installing_cpu,
            installing=installing,
            cases=cases,
        )

    def _asv(self, *arguments: str, check: bool = True) -> str:
        script = Path(__file__).with_name("timed_asv.py")
        done = subprocess.run(
            [sys.executable, "-P", script, self.folder, *arguments, "--config", self.config],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if check and done.returncode:
            raise StudyError(f"asv failed:\n{done.stdout}")
        return done.stdout


def _since(start: tuple[float, float]) -> tuple[float, float]:
    wall, cpu = clocks()
    return wall - start[0], cpu - start[1]


def read_run(run: dict[str, Any]) -> tuple[dict[str, Outcome], dict[str, float]]:
    """The cases of a run file, and their summed cost. Reasons are left: they may hold paths."""
    if len({case["env"] for case in run["cases"]}) > 1:
        raise StudyError("the config has several environments; choose one with -E")
    cost: Counter[str] = Counter()
    cases = {}
    for case in run["cases"]:
        cost.update(case["cost"] or {})
        cases[case["id"]] = Outcome(
            verdict=case["verdict"],
            ratio=case["ratio"],
            interval=case["interval"] and tuple(case["interval"]),
            base=case["base"],
            rounds=len(case["rounds"]),
            pairing=(case.get("protocol") or {}).get("pairing"),
        )
    return cases, dict(cost)


def read_comparison(output: str) -> dict[str, Outcome]:
    """The table of `asv compare`, which also has a row of "n/a" for each case not selected."""
    cases = {}
    for mark, before, after, ratio, name in _ASV_ROW.findall(output):
        if "failed" in (before, after):
            cases[name] = Outcome(verdict="failed")
        elif ratio != "n/a":
            cases[name] = Outcome(verdict=_ASV_MARKS.get(mark, "same"), ratio=float(ratio))
    return cases


def _peak_memory(process: subprocess.Popen[bytes]) -> int:
    peak = 0
    watched = psutil.Process(process.pid)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, watched.memory_info().rss)
        time.sleep(0.1)
    return peak
