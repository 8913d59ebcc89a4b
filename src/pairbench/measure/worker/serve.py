"""The worker's loop: answer requests, one line of JSON each, on a socket of its own."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import importlib.util
import json
import os
import socket
import sys
import traceback
from typing import Any, NoReturn

from .adapter import Adapter, Failed, OpenCase, Skipped, Timed, summarize
from .process import folders, forking, randomness
from .process.placement import Placement
from .sampling.timing import TimeSampler
from .sampling.values import ValueSampler, as_peak
from .suites import labels
from .watching import origins, readers

# Far above any request; the largest holds one case's labels.
_CHUNK = 1 << 16


class Worker:
    """One process. Each public method is a request.

    A request named "module.function" goes to that function in this package, with the worker first.
    """

    adapter: Adapter
    sampler: TimeSampler | ValueSampler

    _channel: socket.socket
    _pid: int

    def __init__(self) -> None:
        self._descriptors: list[int] = []
        self.placement = Placement()

    @property
    def timed(self) -> TimeSampler:
        assert isinstance(self.sampler, TimeSampler)
        return self.sampler

    def start(self, seed: int, cpus: list[int] | None) -> None:
        if cpus is not None and hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, cpus)
        randomness.shuffle_heap(seed)

    def import_tools(self) -> None:
        """What each fork would otherwise import for its round."""
        for name in ("sampling.settling", "watching.calls", "watching.files", "sampling.baton"):
            # A Python without ctypes meets that again, and then takes whole turns.
            with contextlib.suppress(ImportError):
                importlib.import_module(f".{name}", __package__)

    def enter(
        self,
        source: dict[str, Any],
        packages: list[str],
        folder: str,
        origin: list[str],
        checkouts: list[str],
        cwd: str,
        seed: int,
        whole: bool,
    ) -> None:
        """Make one source of the suite loadable."""
        folders.move_to(cwd)
        labels.name_places(*origin)
        origins.places[:] = [*origin, *checkouts] if checkouts else []
        if readers.LOG in os.environ:
            readers.note_readers(origin[0], origin[1], packages)
        make = _adapter_class(source["adapter"])
        make.preload(whole)
        self.adapter = make(folder, source["path"], source["arguments"])
        self.adapter.packages = tuple(packages)
        randomness.seed(seed)

    def roots(self) -> list[str]:
        return self.adapter.roots()

    def file_of(self, module: str) -> str | None:
        return self.adapter.file_of(module)

    def discover(self, module: str, seed: int) -> dict[str, Any]:
        randomness.seed(seed)
        return self.adapter.discover(module)

    def locate(self, packages: list[str]) -> dict[str, str]:
        """The file that each package was, or would be, imported from."""
        files = {}
        for package in packages:
            with contextlib.suppress(ImportError, ValueError):
                spec = importlib.util.find_spec(package)
                if spec is not None and spec.has_location and spec.origin:
                    files[package] = spec.origin
        return files

    def can_host(self) -> bool:
        """Whether this process, having discovered some modules, can serve for their cases."""
        return self.adapter.loads_after_discovery and _can_fork([])

    def load(self, module: str, addresses: list[Any], cwd: str) -> bool:
        """Load a module, and say whether its cases can be forked from here."""
        folders.move_to(cwd)
        files = os.listdir()
        self.adapter.load(module, addresses)
        return _can_fork(files)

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
            self._serve_on(channel)
        os.setpgid(pid, pid)
        os.close(channel)
        os.close(output)
        return pid

    def reap(self, pid: int) -> int:
        """The exit code of a forked worker; negative for a signal."""
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def prepare(self, address: Any, seed: int) -> None:
        """Make what a group shares."""
        randomness.seed(seed)
        self.adapter.prepare(address, folders.working)

    def open(
        self,
        address: Any,
        attributes: dict[str, Any],
        cwd: str,
        seed: int,
        exact: bool = False,
        peak: bool = False,
    ) -> None:
        """Run a case. Its limits are the first reply; this method's own answers "close"."""
        folders.move_to(cwd)
        # Forks of one process would otherwise all have the same luck.
        randomness.shuffle_heap(seed)
        randomness.seed(seed)
        self.adapter.exact = exact
        self.adapter.run(address, attributes, lambda case: self._hold(case, exact, peak))
        if not hasattr(self, "sampler"):
            raise Skipped("it measured nothing")

    def _hold(self, case: OpenCase, exact: bool, peak: bool) -> None:
        if isinstance(case, Timed) and peak:
            self.sampler = ValueSampler(as_peak(case, exact))
        elif isinstance(case, Timed):
            self.sampler = TimeSampler(case.exactly() if exact else case)
        else:
            self.sampler = ValueSampler(case)
        self._reply({"result": self.sampler.describe()})
        self._serve()
        self.placement.leave()

    def wait_on(self, cpu: int | None) -> int | None:
        return self.placement.wait_on(cpu)

    def share_setup(self, once: bool) -> None:
        self.timed.setup_once = once

    def reset(self) -> None:
        with self.placement.released():
            self.timed.reset()

    def sample(self, number: int, seed: int, lead: int = 0) -> list[Any]:
        """One turn: a sample of `lead` calls, if any, and then the one that counts."""
        randomness.seed(seed)
        with self.placement.released():
            return [self.sampler.sample(size) for size in (lead, number) if size]

    def take_baton(self, turn: float) -> None:
        """The pipes from and to the other side come with the request."""
        from .sampling.baton import Baton

        if len(os.sched_getaffinity(0)) > 1:
            raise Failed("it cannot be tied to the other side's CPU")
        inbox, outbox = self._descriptors
        self.timed.baton = Baton(inbox, outbox, turn)

    def sample_in_lockstep(self, number: int, seed: int, lead: int, first: bool) -> list[Any]:
        randomness.seed(seed)
        with self.timed.baton.shared(first):
            return [self.timed.sample_in_lockstep(size) for size in (lead, number) if size]

    def clean_up(self) -> None:
        atexit._run_exitfuncs()

    def _receive(self) -> Any:
        line, self._descriptors, _, _ = socket.recv_fds(self._channel, _CHUNK, 2)
        while line and not line.endswith(b"\n"):
            rest = self._channel.recv(_CHUNK)
            line = line + rest if rest else b""
        if not line:
            os._exit(0)
        return json.loads(line)

    def _reply(self, reply: dict[str, Any]) -> None:
        _flush()
        if os.getpid() != self._pid:
            os._exit(0)  # A child that the benchmark forked fell out of its code.
        self._channel.sendall(json.dumps(reply).encode() + b"\n")

    def _serve(self) -> None:
        while (request := self._receive())["request"] != "close":
            self._reply(self._answer(request.pop("request"), request))

    def _serve_on(self, descriptor: int) -> NoReturn:
        """Serve until the other end closes."""
        try:
            os.set_inheritable(descriptor, False)
            self._pid = os.getpid()
            self._channel = socket.socket(fileno=descriptor)
            # A suite's socket.setdefaulttimeout() must not reach this channel.
            self._channel.settimeout(None)
            self._serve()
        finally:
            os._exit(0)

    def _answer(self, name: str, request: dict[str, Any]) -> dict[str, Any]:
        try:
            module, _, function = name.rpartition(".")
            if not module:
                return {"result": getattr(self, name)(**request)}
            handler = getattr(importlib.import_module(f".{module}", __package__), function)
            return {"result": handler(self, **request)}
        except Skipped as skip:
            return {"skipped": str(skip)}
        except origins.Strayed as stray:
            return {"strayed": str(stray)}
        except Failed as failure:
            return {"failed": str(failure), "traceback": failure.detail}
        except BaseException as error:  # A benchmark's sys.exit() is a failure like any other.
            adapter = getattr(self, "adapter", None) or Adapter("", "", [])
            if (reason := adapter.skip_reason(error)) is not None:
                return {"skipped": reason}
            return {"failed": summarize(error), "traceback": _users_traceback(error, adapter)}


def _can_fork(files: list[str]) -> bool:
    """A forked case gets a working directory of its own, without what an import did to this."""
    return os.getcwd() == folders.working and os.listdir() == files and forking.is_safe()


def _adapter_class(name: str) -> type[Adapter]:
    found: type[Adapter] = importlib.import_module(f".suites.{name}", __package__).SuiteAdapter
    return found


def _users_traceback(error: BaseException, adapter: Adapter) -> str:
    frames = error.__traceback__
    while frames and frames.tb_next:
        module = frames.tb_frame.f_globals.get("__name__", "")
        if module.partition(".")[0] not in (__package__, "importlib", *adapter.machinery):
            break
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A benchmark may have closed or replaced them.
        with contextlib.suppress(Exception):
            stream.flush()


def main(descriptor: int) -> NoReturn:
    Worker()._serve_on(descriptor)
