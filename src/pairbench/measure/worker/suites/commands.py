"""The adapter for `--command`: the wall time of a shell command, in this side's checkout."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from ..adapter import Elsewhere, OpenCase, Timed
from ..process.children import failure, resident_peak
from . import labels
from .named import NamedCases

# The shell says that it has started, and waits for the clock.
_WAITING = 'echo; read -r _ || exit; exec </dev/null >/dev/null 2>&1; eval "$0"'


class SuiteAdapter(NamedCases):
    prefix = "command::"

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        command = _Command(labels.in_copy(address), self.folder)
        command.start_shell()
        try:
            hold(
                Timed(
                    call=command.run,
                    reset=command.start_shell,
                    calls_per_reset=1,
                    number=1,
                    warmup_time=0,
                    elsewhere=Elsewhere(command.peak, command.profile),
                )
            )
        finally:
            command.end_shell()


class _Command:
    def __init__(self, text: str, folder: str) -> None:
        self._text, self._folder = text, folder
        self._words = ["/bin/sh", "-c", text]
        path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        self._variables = {**os.environ, "PATH": path, "PWD": folder}

    def start_shell(self, variables: dict[str, str] | None = None) -> None:
        self._shell: Any = subprocess.Popen(
            ["/bin/sh", "-c", _WAITING, self._text],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            cwd=self._folder,
            env={**self._variables, **(variables or {})},
        )
        assert self._shell.stdout is not None
        with self._shell.stdout as ready:
            ready.read(1)

    def run(self) -> None:
        self._shell.stdin.write(b"\n")
        if code := self.end_shell():
            raise failure(self._words, code, cwd=self._folder, env=self._variables)

    def end_shell(self) -> int:
        self._shell.stdin.close()
        return int(self._shell.wait())

    def peak(self) -> int:
        return resident_peak(self._words, cwd=self._folder, env=self._variables)

    def profile(self) -> dict[str, Any]:
        from ..profiling.children import of_command

        def run(variables: dict[str, str]) -> None:
            self.start_shell(variables)
            self.run()

        return of_command(run)
