"""The adapter for `--command`: the wall time of a shell command, in this side's checkout."""

from __future__ import annotations

import os
import resource
import shlex
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from ..adapter import Elsewhere, OpenCase, Timed
from ..process.children import failure, resident_peak, schedule
from ..sampling.clocks import Clock
from . import labels
from .named import NamedCases

# The shell says that it has started, and waits for the clock. A lone program takes its place.
_WAITING = (
    'case $(command -v -- "$1") in */*) _how=exec;; *) _how=;; esac; set --; '
    'echo; read -r _ || exit; exec </dev/null >/dev/null 2>&1; eval "$_how $0"'
)
# With less of the CPU time in its main thread, a command may have queued behind itself.
_LEAST_OWN_SHARE = 0.9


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
                    time_calls=lambda _: command.run(),
                    reset=command.start_shell,
                    calls_per_reset=1,
                    number=1,
                    warmup_time=0,
                    elsewhere=Elsewhere(command.peak, command.profile),
                )
            )
        finally:
            command.end_shell()


def _lone_program(text: str) -> str:
    """The first word of a simple command. Empty for a list, a pipe, or any doubt."""
    try:
        words = list(shlex.shlex(text, posix=True, punctuation_chars=True))
    except ValueError:
        return ""
    operators = any(set(word) <= set(";&|()<>") and word not in "<>>" for word in words)
    return "" if operators or "\n" in text or "#" in text or not words else words[0]


def _childrens_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class _Command:
    def __init__(self, text: str, folder: str) -> None:
        self._text, self._folder = text, folder
        self._words = ["/bin/sh", "-c", text]
        path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        self._variables = {**os.environ, "PATH": path, "PWD": folder}

    def start_shell(self, variables: dict[str, str] | None = None) -> None:
        self._shell: Any = subprocess.Popen(
            ["/bin/sh", "-c", _WAITING, self._text, _lone_program(self._text)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            cwd=self._folder,
            env={**self._variables, **(variables or {})},
        )
        assert self._shell.stdout is not None
        with self._shell.stdout as ready:
            ready.read(1)

    def run(self) -> float:
        """Its seconds, less those in which other processes kept it from the CPU."""
        pid, cpu, began = self._shell.pid, _childrens_cpu(), Clock.wall()
        before = schedule(pid)[1]
        self._shell.stdin.write(b"\n")
        if sys.platform == "linux":  # Its counts are gone once it is reaped.
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        ran, queued = schedule(pid)
        code = self.end_shell()
        seconds = Clock.wall() - began
        if code:
            raise failure(self._words, code, cwd=self._folder, env=self._variables)
        is_alone = ran >= _LEAST_OWN_SHARE * (_childrens_cpu() - cpu)
        return seconds - (queued - before if is_alone else 0.0)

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
