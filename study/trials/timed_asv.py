"""asv's command line, with a clock around its installs: `timed_asv.py FOLDER ARGUMENT...`.

asv installs each side again for every round, even from its cache. Those seconds are written to
FOLDER/installing, so that the study can leave them out of asv's time.
"""

import sys
import time
from pathlib import Path
from typing import Any

from asv.environment import Environment
from asv.machine import MachineCollection
from asv.main import main

_install = Environment.install_project
_spent: list[float] = []


def _timed_install(*arguments: Any, **keywords: Any) -> None:
    start = time.monotonic()
    try:
        _install(*arguments, **keywords)
    finally:
        _spent.append(time.monotonic() - start)


if __name__ == "__main__":
    folder = Path(sys.argv.pop(1))
    Environment.install_project = _timed_install
    # The user's own machine file stays as it is.
    MachineCollection.get_machine_file_path = staticmethod(lambda: str(folder / "machine.json"))
    try:
        main()
    finally:
        (folder / "installing").write_text(str(sum(_spent)))
