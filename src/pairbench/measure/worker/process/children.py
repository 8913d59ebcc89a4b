"""Measuring work that is done in a child process."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import Any, Literal

from ..adapter import Failed, Skipped
from . import folders

# It imports only what is built into Python, so that the statement pays for all that it needs.
# The time for which other processes kept it from the CPU is taken off, as in `schedule`.
_MEASURING = """\
import os, sys, time
result, what, setup, statement = int(sys.argv[1]), *sys.argv[2:]
del sys.argv[1:], sys.path[: sys.path[0] == ""]
os.set_inheritable(result, False)
space, clock = {"__name__": "pairbench"}, time.perf_counter
code = compile(statement, "<case>", "exec")
exec(setup, space)
stats = os.path.exists("/proc/self/schedstat") and os.open("/proc/self/schedstat", os.O_RDONLY)
queued = lambda: stats and int(os.pread(stats, 99, 0).split()[1]) / 1e9
began, before = clock(), queued()
if what == "bytes":
    import _tracemalloc
    _tracemalloc.start()
exec(code, space)
if what == "bytes":
    value = _tracemalloc.get_traced_memory()[1]
else:
    value = before - queued() + clock() - began
os.write(result, b"%r" % value)
os._exit(0)
"""
# The program starts from a small shell, and this process adopts it.
_ORPHANING = 'exec 3<&0; { read -r _ <&3 && exec "$@" 3<&- >/dev/null 2>&1; } & echo $!'
_PR_SET_CHILD_SUBREAPER = 36
_LAST_LINES = 20


def in_new_python(
    what: Literal["seconds", "bytes"],
    setup: str,
    statement: str,
    options: Sequence[str] = (),
    variables: dict[str, str] | None = None,
) -> tuple[float, str]:
    """The statement's time or its peak of allocations, and what was written to stderr."""
    with _scratch_file() as result, _scratch_file() as errors:
        arguments = [str(result.fileno()), what, setup, statement]
        code = subprocess.call(
            [sys.executable, *options, "-c", _MEASURING, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            pass_fds=[result.fileno()],
            env={**os.environ, **(variables or {})},
        )
        value, said = _content(result), _content(errors)
    if not value:
        raise Failed((said.strip().splitlines() or [ending(code)])[-1][:300], last_lines(said))
    return float(value), said


def schedule(pid: int) -> tuple[float, float]:
    """The seconds for which its main thread has run, and has queued for a CPU. Linux tells them."""
    try:
        with open(f"/proc/{pid}/schedstat", "rb") as stream:
            ran, queued, _ = map(int, stream.read().split())
    except OSError:
        return 0.0, 0.0
    return ran / 1e9, queued / 1e9


def resident_peak(command: Sequence[str], **options: Any) -> int:
    """The peak resident bytes of its largest process.

    Linux counts a process's size from before `exec` too, which for our own child is this Python's.
    """
    if sys.platform != "linux":
        raise Skipped("a command's peak memory can be measured only on Linux")
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    pipe = subprocess.PIPE
    words = ["/bin/sh", "-c", _ORPHANING, "sh", *command]
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, **options) as shell:
        assert shell.stdin is not None
        assert shell.stdout is not None
        pid = int(shell.stdout.readline())
        shell.wait()
        shell.stdin.write(b"\n")
    _, status, usage = os.wait4(pid, 0)
    if code := os.waitstatus_to_exitcode(status):
        raise failure(command, code, **options)
    return usage.ru_maxrss * 1024


def failure(command: Sequence[str], code: int, **options: Any) -> Failed:
    """Its output was discarded, so it is run once more to hear that."""
    with _scratch_file() as output:
        subprocess.call(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
        said = last_lines(_content(output))
    last = f": {said.splitlines()[-1][:300]}" if said else ""
    return Failed(ending(code) + last, said)


def ending(code: int) -> str:
    return f"it exited with code {code}" if code >= 0 else f"it died of signal {-code}"


def last_lines(text: str) -> str:
    return "\n".join(line[:1000] for line in text.strip().splitlines()[-_LAST_LINES:])


def _scratch_file() -> Any:
    """No pipe, which a process that outlives the child would keep open."""
    return tempfile.TemporaryFile(dir=folders.working)


def _content(file: Any) -> str:
    """Its last megabyte."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 20)))
    return str(file.read().decode(errors="replace"))
