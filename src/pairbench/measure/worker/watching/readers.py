"""Noting whose code reads each file of the view: the suite's, or the project's."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

#: The variable that names the log. Each line of that is a file, and the code that opened it.
LOG = "PAIRBENCH_READERS"


def note_readers(view: str, home: str, packages: Sequence[str]) -> None:
    log = os.open(os.environ[LOG], os.O_WRONLY | os.O_APPEND)
    inside, own = f"{view}/", tuple(f"{package}." for package in packages)

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect") or isinstance(arguments[0], int):
            return
        file = os.path.abspath(os.fsdecode(arguments[0]))
        # asv tells a suite where the user's checkout is.
        file = view + file[len(home) :] if file.startswith(f"{home}/") else file
        if not file.startswith(inside) or file.endswith((".py", ".pyc")):
            return
        # A library reads for whoever has called it.
        frame: FrameType | None = sys._getframe(1)
        while frame:
            code = frame.f_code.co_filename
            if code.startswith(inside) or f"{frame.f_globals.get('__name__')}.".startswith(own):
                line = json.dumps([file.removeprefix(inside), code.removeprefix(inside)])
                os.write(log, f"{line}\n".encode())
                return
            frame = frame.f_back

    sys.addaudithook(note)
