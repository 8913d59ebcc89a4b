"""The time and memory of the whole command, as the history grows."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from study.steps.generated import timings, write_folder

#: As `asv run --record-samples` stores them; they make the files twice as large.
_SAMPLES = 10
_COMMAND = "from pairbench.cli.main import main; main()"


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def prepare(work: Path, cases: int, commits: int) -> Path:
    """Results from mixed runners, with one step of 10% in a tenth of the cases for 250 commits."""
    folder = work / f"{cases}x{commits}"
    if not folder.exists():
        rng = np.random.default_rng(0)
        values = timings("mixed runners", cases, commits, rng)
        for row in rng.integers(cases, size=cases * commits // 2500):
            values[row, rng.integers(commits) :] *= 1.1
        write_folder(work / "draft", values, samples=_SAMPLES).rename(folder)
    return folder


def measure(folder: Path) -> Cost:
    """From the interpreter's start to its end, reading and printing included."""
    command = [sys.executable, "-c", _COMMAND, "changes", str(folder), "--json", f"{folder}.json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"`pairbench changes {folder}` failed")
    # Linux counts the peak in kibibytes, and macOS in bytes.
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit)
