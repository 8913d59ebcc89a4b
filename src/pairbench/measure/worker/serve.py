"""The worker's loop: answer requests, one line of JSON each, on a socket of its own."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import json
import os
import socket
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from . import forking, labels, randomness, runner
from .case import OpenCase, Skipped
from .opening import open_case
from .placement import Placement

# Far above any request; the largest holds one case's labels.
_CHUNK = 1 << 16


class Worker:
    """One process. Each public method is a request."""

    _case: OpenCase
    #: Where the module is imported; None in a fork for one case.
    _cwd: str | None = None

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._descriptors: list[int] = []
        self._placement = Placement()

    def start(self, seed: int, whole_runner: bool, cpus: list[int] | None) -> None:
        """Load asv_runner."""
        if cpus is not None:
            os.sched_setaffinity(0, cpus)
        randomness.shuffle_heap(seed)
        runner.load(whole_runner)

    def enter(self, suite: str, origin: list[str], cwd: str, seed: int) -> None:
        """Make the suite importable."""
        os.chdir(cwd)
        self._cwd = cwd
        labels.name_places(*origin)
        runner.add_suite(suite)
        randomness.seed(seed)

    def discover(self, module: str, seed: int) -> dict[str, Any]:
        from .discovery import discover

        randomness.seed(seed)
        return discover(module)

    def locate(self, packages: list[str]) -> dict[str, str]:
        from .discovery import locate

        return locate(packages)

    def load(self, module: str) -> bool:
        """Import a module, and say whether its cases can be forked from here."""
        files = os.listdir()
        importlib.import_module(module)
        # A forked case gets a working directory of its own, without what the import did to this.
        return os.getcwd() == self._cwd and os.listdir() == files and forking.is_safe()

    def fork(self) -> int:
        """Start a copy of this worker on the channel and output file that came with the request."""
        channel, output = self._descriptors
        _flush()
        pid = os.fork()
        if pid == 0:
            self._channel.close()
            os.setpgid(0, 0)
            os.dup2(output, 1)
            os.dup2(output, 2)
            os.close(output)
            # The module's exit handlers are the parent's to run, after its last case.
            atexit._clear()
            main(channel)
        os.setpgid(pid, pid)
        os.close(channel)
        os.close(output)
        return pid

    def reap(self, pid: int) -> int:
        """The exit code of a forked worker; negative for a signal."""
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def setup_cache(self, benchmark: dict[str, Any], seed: int) -> None:
        assert self._cwd is not None
        runner.write_cache(runner.find(**benchmark), self._cwd, seed)

    def setup(self, cwd: str, **request: Any) -> dict[str, Any]:
        if cwd != self._cwd:
            os.chdir(cwd)
        self._case = open_case(cwd=cwd, **request)
        return self._case.describe()

    def warm(self, **request: Any) -> dict[str, Any] | None:
        return self._case.warm(**request)

    def wait_on(self, cpu: int | None) -> int | None:
        return self._placement.wait_on(cpu)

    def sample(self, number: int, seed: int, shared_cpu: bool) -> dict[str, Any]:
        randomness.seed(seed)
        if shared_cpu:
            return self._case.sample(number, cpu_time=True)
        with self._placement.released():
            return self._case.sample(number)

    def profile(self, seed: int, **request: Any) -> dict[str, Any]:
        from .profiling import sample

        randomness.seed(seed)
        with self._placement.released():
            return sample(self._case, **request)

    def count_instructions(self, **request: Any) -> float:
        from .profiling_instructions import count

        return count(self._case, **request)

    def teardown(self) -> None:
        with self._placement.released():
            self._case.teardown()

    def clean_up(self) -> None:
        atexit._run_exitfuncs()

    def _receive(self) -> dict[str, Any] | None:
        line, self._descriptors, _, _ = socket.recv_fds(self._channel, _CHUNK, 2)
        while line and not line.endswith(b"\n"):
            rest = self._channel.recv(_CHUNK)
            line = line + rest if rest else b""
        return json.loads(line) if line else None

    def _serve(self) -> None:
        pid = os.getpid()
        while (request := self._receive()) is not None:
            reply = _answer(getattr(self, request.pop("request")), request)
            _flush()
            if os.getpid() != pid:
                return  # A child that the benchmark forked fell out of its code.
            self._channel.sendall(json.dumps(reply).encode() + b"\n")


def _answer(handler: Callable[..., Any], request: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"result": handler(**request)}
    except Skipped as skip:
        return {"skipped": str(skip)}
    except BaseException as error:  # A benchmark's sys.exit() is a failure like any other.
        if type(error).__name__ == "SkipNotImplemented":
            return {"skipped": str(error) or "SkipNotImplemented"}
        return {"failed": runner.summarize(error), "traceback": _users_traceback(error)}


def _users_traceback(error: BaseException) -> str:
    frames = error.__traceback__
    while frames and frames.tb_next:
        module = frames.tb_frame.f_globals.get("__name__", "")
        if module.partition(".")[0] not in (__package__, "asv_runner", "timeit", "importlib"):
            break
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A benchmark may have closed or replaced them.
        with contextlib.suppress(Exception):
            stream.flush()


def main(descriptor: int) -> NoReturn:
    """Serve until the other end closes."""
    os.set_inheritable(descriptor, False)
    try:
        channel = socket.socket(fileno=descriptor)
        # A suite's socket.setdefaulttimeout() must not reach this channel.
        channel.settimeout(None)
        Worker(channel)._serve()
    finally:
        os._exit(0)
