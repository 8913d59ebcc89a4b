"""One worker process, as pairbench sees it: requests, replies, and how it ended."""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import psutil

from pairbench.errors import UserError
from pairbench.measure.engine import SideName
from pairbench.measure.processes.output import Output
from pairbench.records.suite import Trouble

# Loads the worker by path, with the working directory off sys.path, as it is under asv.
_BOOTSTRAP = """\
import sys
if sys.path[0] == "": del sys.path[0]
package = sys.modules["_pairbench_worker"] = type(sys)("_pairbench_worker")
package.__path__ = [sys.argv.pop()]
from _pairbench_worker.serve import main
main(int(sys.argv.pop()))
"""
_WORKER_FOLDER = str(Path(__file__).parents[1] / "worker")
# How often a silent worker is looked at; rare enough not to disturb a sample.
LOOK_EVERY = 0.25
# For exit handlers, and for a parent to report on its child.
GRACE = 5.0
# In timeouts: a request that may take as long as it prints must still end.
MOST_TALK = 20


class Troubled(Exception):
    """A worker skipped, failed, died or ran out of time."""

    def __init__(self, trouble: Trouble, timed_out: bool = False) -> None:
        super().__init__(trouble.reason)
        self.trouble, self.timed_out = trouble, timed_out


class SidesTroubled(Troubled):
    def __init__(self, troubles: dict[SideName, Trouble], timed_out: bool = False) -> None:
        super().__init__(next(iter(troubles.values())), timed_out)
        self.troubles = troubles

    @classmethod
    @contextlib.contextmanager
    def on(cls, side: SideName) -> Iterator[None]:
        try:
            yield
        except Troubled as error:
            raise cls({side: error.trouble}, error.timed_out) from error


class Process:
    """A worker in a process group of its own."""

    def __init__(
        self,
        pid: int,
        channel: socket.socket,
        output: Output,
        reap: Callable[[], int],
        timeout: float,
    ) -> None:
        self.pid = pid
        self._channel = channel
        self.output = output
        self._reap = reap
        self._poll = select.poll()
        self._poll.register(channel, select.POLLIN)
        self._exit_code: int | None = None
        self.began = self._sent_at = time.monotonic()
        self._paused = False
        #: Lanes fork from one process.
        self._lock = threading.RLock()
        #: Seconds for each request.
        self.timeout = timeout

    @classmethod
    def spawn(
        cls, command: list[str], variables: Mapping[str, str], cwd: Path, timeout: float
    ) -> Self:
        ours, theirs = socket.socketpair()
        output = Output()
        with theirs:
            try:
                child = subprocess.Popen(
                    [*command, "-c", _BOOTSTRAP, str(theirs.fileno()), _WORKER_FOLDER],
                    stdin=subprocess.DEVNULL,
                    stdout=output.file,
                    stderr=output.file,
                    cwd=cwd,
                    env=variables,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                ours.close()
                output.file.close()
                reason = f"cannot start {command[0]}: {error.strerror}"
                raise Troubled(Trouble(reason=reason)) from error
        return cls(child.pid, ours, output, child.wait, timeout)

    def fork(self, timeout: float) -> Self:
        ours, theirs = socket.socketpair()
        output = Output()
        self.timeout = max(self.timeout, GRACE)
        with theirs:
            pid: int = self.call("fork", descriptors=[theirs.fileno(), output.file.fileno()])

        def reap() -> int:
            try:
                return int(self.call("reap", pid=pid))
            except Troubled:
                return -signal.SIGKILL

        return type(self)(pid, ours, output, reap, timeout)

    @property
    def alive(self) -> bool:
        return self._exit_code is None

    def call(self, request: str, **arguments: Any) -> Any:
        with self._lock:
            self.send(request, **arguments)
            return self.receive()

    def send(self, request: str, descriptors: Sequence[int] = (), **arguments: Any) -> None:
        self._sent_at = time.monotonic()
        line = json.dumps({"request": request, **arguments}).encode() + b"\n"
        # If the worker is gone, receive() says how.
        with contextlib.suppress(OSError):
            if descriptors:
                socket.send_fds(self._channel, [line], descriptors)
            else:
                self._channel.sendall(line)
        self.resume()

    def receive(self, while_it_talks: bool = False) -> Any:
        """The reply to the last request. With `while_it_talks`, only silence counts as time."""
        line = self._read_line(while_it_talks)
        self.output.trim()
        reply = json.loads(line)
        if "skipped" in reply:
            raise Troubled(Trouble(reason=reply["skipped"], skipped=True))
        if "strayed" in reply:
            # As a failure of base alone, it would make the case `new` and let the run pass.
            raise UserError(reply["strayed"])
        if "failed" in reply:
            raise self._troubled(reply["failed"], reply["traceback"])
        return reply["result"]

    def _read_line(self, while_it_talks: bool) -> bytes:
        timeout = self.timeout
        deadline, last = self._sent_at + timeout, self._sent_at + MOST_TALK * timeout
        chunks, heard = [b""], self.output.written if while_it_talks else 0
        while not chunks[-1].endswith(b"\n"):
            if not self.alive:
                raise self._ended()
            if while_it_talks and heard < (heard := self.output.written):
                deadline = min(time.monotonic() + timeout, last)
            left = deadline - time.monotonic()
            if self._poll.poll(1000 * max(0.0, min(left, LOOK_EVERY))):
                chunks.append(self._read())
                if not chunks[-1]:
                    self._kill()
            elif self.status() == psutil.STATUS_ZOMBIE:  # Its own children keep the channel open.
                self._kill()
            elif left <= 0:
                self._kill()
                hint = "; if it needs longer, raise its `timeout`"
                hint = ", flooding its output" if self.output.flooded else hint
                raise self._troubled(f"timed out after {timeout:g} s{hint}", timed_out=True)
            else:
                self.output.trim()
        return b"".join(chunks)

    def _read(self) -> bytes:
        try:
            return self._channel.recv(1 << 16)
        except ConnectionError:
            return b""

    def has_replied(self, seconds: float) -> bool:
        """Or has ended."""
        return bool(self._poll.poll(1000 * seconds)) or self.status() == psutil.STATUS_ZOMBIE

    def is_at_work(self) -> bool:
        """Whether one of its threads is running, by the state that proc(5) gives after its name."""
        for file in Path(f"/proc/{self.pid}/task").glob("*/stat"):
            with contextlib.suppress(OSError):
                if file.read_bytes().rpartition(b") ")[2].startswith(b"R"):
                    return True
        return False

    def status(self) -> str:
        try:
            return psutil.Process(self.pid).status()
        except psutil.Error:
            return psutil.STATUS_ZOMBIE

    def pause(self) -> None:
        """Stop the worker's threads and children too, until its next request."""
        self._paused = True
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        if self._paused:
            self._paused = False
            self._signal(signal.SIGCONT)

    def _signal(self, number: int) -> None:
        if self.alive:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)

    def _kill(self) -> None:
        if self.alive:
            self._signal(signal.SIGKILL)
            self._exit_code = self._reap()

    def _ended(self) -> Troubled:
        code = self._exit_code or 0
        if code >= 0:
            return self._troubled(f"the process exited with code {code} before it gave a result")
        hint = "; it may have run out of memory" if code == -signal.SIGKILL else ""
        return self._troubled(
            f"the process died of signal {-code} ({signal.strsignal(-code)}){hint}"
        )

    def _troubled(self, reason: str, traceback: str = "", timed_out: bool = False) -> Troubled:
        output = self.output.tail()
        parts = [f"Output:\n{output}" if output else "", traceback.strip()]
        detail = "\n".join(filter(None, parts))
        return Troubled(Trouble(reason=_encodable(reason), detail=_encodable(detail)), timed_out)

    def close(self, gently: bool = True) -> None:
        """End the worker and all that it started; `gently`, after its exit handlers have run."""
        self.close_all([self], gently)

    @staticmethod
    def close_all(processes: Iterable["Process"], gently: bool = True) -> None:
        """At once, as freeing a large process's memory takes milliseconds."""
        every = list(processes)
        living = [process for process in every if process.alive and gently]
        try:
            for process in living:
                process.timeout = GRACE
                process.send("clean_up")
            for process in living:
                with contextlib.suppress(Troubled):
                    process.receive()
                process._signal(signal.SIGKILL)
            for process in living:
                process._kill()
        finally:
            for process in every:
                process._signal(signal.SIGKILL)
                process._channel.close()
                process.output.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        # After Ctrl-C a request may be half answered, so nothing more can be asked.
        self.close(gently=kind is None or issubclass(kind, (Troubled, GeneratorExit)))


def _encodable(text: str) -> str:
    """Without lone surrogates, which a file name in an exception may bring."""
    return text.encode(errors="replace").decode()
