"""asv's command line, with a clock around its installs: `timed_asv.py FOLDER ARGUMENT...`.

asv installs each side again for every round, even from its cache. Those seconds, and their CPU
seconds, are written to FOLDER/installing, so that the study can leave them out of asv's time.
"""

import sys
import time
from pathlib import Path
from typing import Any

import psutil
from asv.environment import Environment
from asv.machine import MachineCollection
from asv.main import main

_install = Environment.install_project
_spent = [0.0, 0.0]


def clocks() -> tuple[float, float]:
    """The wall clock, and the CPU time of all processes: no parent reaps those that are killed."""
    used = psutil.cpu_times()
    return time.monotonic(), used.user + used.nice + used.system


def _timed_install(*arguments: Any, **keywords: Any) -> None:
    start = clocks()
    try:
        _install(*arguments, **keywords)
    finally:
        _spent[:] = (sum_ + end - at for sum_, end, at in zip(_spent, clocks(), start, strict=True))


if __name__ == "__main__":
    folder = Path(sys.argv.pop(1))
    Environment.install_project = _timed_install
    # The user's own machine file stays as it is.
    MachineCollection.get_machine_file_path = staticmethod(lambda: str(folder / "machine.json"))
    try:
        main()
    finally:
        (folder / "installing").write_text(" ".join(map(str, _spent)))
