"""How soon a cached gate makes its first call: `python -m study.first_sample [WORK]`."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from study.verdicts import subject

_RUNS = 9
_SUITE = """\
import time
import subject

def time_note():
    with open({log!r}, "a") as log:
        print(time.time(), file=log)
"""


def main() -> None:
    root = Path(*sys.argv[1:2] or [".asv/study"]).resolve() / "subject"
    subject.create(root)
    log, suite, config = root / "calls.log", root / "noting", subject.config_of(root, "noting")
    suite.mkdir(exist_ok=True)
    (suite / "__init__.py").write_text(_SUITE.format(log=str(log)))
    usual = json.loads(subject.config_of(root, "benchmarks").read_text())
    config.write_text(json.dumps(usual | {"benchmark_dir": suite.name}))
    command = [sys.executable, "-m", "pairbench", "gate", "--base", "main", "--head", "clean-0"]
    waits = []
    for _ in range(1 + _RUNS):  # The first one builds.
        log.unlink(missing_ok=True)
        start = time.time()
        subprocess.run([*command, "--quick", "--config", config], check=True, capture_output=True)
        waits.append(float(log.read_text().split()[0]) - start)
    print(f"median {median(waits[1:]):.2f} s, at most {max(waits[1:]):.2f} s, in {_RUNS} runs")


if __name__ == "__main__":
    main()
