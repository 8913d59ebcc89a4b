"""pytest-benchmark and pyperf comparing two commits, as their manuals say to."""

import re
import shutil
from collections.abc import Sequence

import pyperf as pyperf_files

from pairbench.records.settings import DEFAULT_THRESHOLD
from study.trials.installed import Installed
from study.trials.records import Outcome, StudyError

#: pytest-benchmark has no default check. Noise moves the least time less than its other figures.
CHECK = f"min:{DEFAULT_THRESHOLD:.0%}"
_FAILED = "Field 'min' has failed"
_FAILED_ROW = re.compile(rf"^\s*(\S.*?) \(\d{{4}}_base\) - {_FAILED}", re.MULTILINE)
_PYPERF_ROW = re.compile(r"^(.+): Mean .*x (slower|faster)$", re.MULTILINE)


def pytest_benchmark(
    installed: Installed, base: str, head: str, arguments: Sequence[str]
) -> tuple[list[str], float]:
    """The names of the tests that fail the check, and the seconds of both runs."""
    shutil.rmtree(installed.folder / ".benchmarks", ignore_errors=True)
    pytest = ["-m", "pytest", "-p", "no:codspeed", *arguments]
    _, first = installed.python(base, *pytest, "--benchmark-save=base")
    compare = ["--benchmark-compare", f"--benchmark-compare-fail={CHECK}"]
    output, second = installed.python(head, *pytest, *compare, excuse=_FAILED)
    worse = _FAILED_ROW.findall(output)
    if "Comparing against benchmarks from" not in output or (_FAILED in output and not worse):
        raise StudyError(f"pytest-benchmark's comparison cannot be read:\n{output}")
    return worse, first + second


def pyperf(
    installed: Installed, base: str, head: str, script: str
) -> tuple[dict[str, Outcome], float]:
    files, seconds = [installed.folder / "base.json", installed.folder / "head.json"], 0.0
    for commit, file in zip((base, head), files, strict=True):
        file.unlink(missing_ok=True)
        seconds += installed.python(commit, script, "-o", file)[1]
    names = pyperf_files.BenchmarkSuite.load(str(files[0])).get_benchmark_names()
    output, _ = installed.python(head, "-m", "pyperf", "compare_to", *files)
    # Its rows have no names where there is only one benchmark.
    return read_pyperf(f"{names[0]}: {output}" if len(names) == 1 else output, names), seconds


def read_pyperf(output: str, kinds: Sequence[str]) -> dict[str, Outcome]:
    """What `pyperf compare_to` prints. It has a row only for a significant difference."""
    verdicts = dict.fromkeys(kinds, "same") | {
        kind: "worse" if word == "slower" else "better"
        for kind, word in _PYPERF_ROW.findall(output)
    }
    return {kind: Outcome(verdict=verdict) for kind, verdict in verdicts.items()}
