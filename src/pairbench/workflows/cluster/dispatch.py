"""Handing tasks to the hosts of a dask cluster, one at a time to each."""

import importlib.metadata
import pickle
import secrets
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from pairbench import __version__
from pairbench.errors import PairbenchError, UserError
from pairbench.project.config.project import Project
from pairbench.records.progress import Progress
from pairbench.workflows.cluster import host
from pairbench.workflows.cluster.task_process import Assignment

T = TypeVar("T")

_LOOK_EVERY = 0.2
#: Seconds. A scheduler answers at once; a nanny or a batch queue needs a while to bring a worker.
_CONNECT_TIMEOUT = 10.0
_WORKER_TIMEOUT = 120.0
#: Work that loses this many workers is probably what ends them, as by using up their memory.
_MOST_ATTEMPTS = 3
_INSTALL = "pip install 'pairbench[cluster]'"


@dataclass(eq=False)
class Task(Generic[T]):
    """One piece of work. However often it is started, it gets one answer."""

    name: str
    work: Callable[[Project], T]
    archives: tuple[bytes, ...]
    #: Where it ran last.
    host: str = ""
    attempts: int = 0
    answer: bytes | None = field(default=None, repr=False)

    def result(self) -> T:
        """What the work returned. Raises what it raised."""
        assert self.answer is not None
        value: T = pickle.loads(self.answer)
        if isinstance(value, PairbenchError):
            value.args = (f"on {self.host}: {value.args[0]}", *value.args[1:])
            raise value
        return value


class _Attempt(NamedTuple):
    task: Task[Any]
    worker: str
    future: Any


@contextmanager
def connect(address: str, progress: Progress) -> Iterator["Cluster"]:
    """Leaving the context cancels all that is still running."""
    try:
        import distributed
    except ImportError as error:
        raise UserError(f"--scheduler needs dask.distributed; run `{_INSTALL}`") from error
    if not address.strip():
        raise UserError("--scheduler is empty, as from an unset variable; give tcp://HOST:8786")
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise UserError(
            f"no dask scheduler answers at {address}: {error}. Give the address that "
            "`dask scheduler` printed, such as tcp://HOST:8786"
        ) from error
    with client:
        yield Cluster(client, progress)


class Cluster:
    """Tasks are pinned and restarted here, since dask would queue several on one locked host."""

    def __init__(self, client: Any, progress: Progress) -> None:
        self._client = client
        self._progress = progress
        self._waiting: deque[Task[Any]] = deque()
        #: By host.
        self._running: dict[str, _Attempt] = {}
        self._checked: set[str] = set()

    def count_hosts(self) -> int:
        """Waits for the first worker."""
        with self._connected():
            return len(set(self._some_workers().values()))

    def add(self, task: Task[Any]) -> None:
        """Queue it. Tasks start in this order, while `wait` runs."""
        self._waiting.append(task)

    def wait(self, tasks: Collection[Task[T]]) -> Task[T]:
        """The first of `tasks` to have its answer."""
        while True:
            with self._connected():
                self._collect()
                if done := next((task for task in tasks if task.answer is not None), None):
                    return done
                self._start()
            time.sleep(_LOOK_EVERY)

    def interrupt(self) -> None:
        """Stop all work. A task that had measured something gets that as its answer."""
        self._waiting.clear()
        deadline = time.monotonic() + host.GRACE
        with suppress(OSError, CancelledError, RuntimeError, KeyboardInterrupt):
            attempts = list(self._running.values())
            self._client.run(host.stop, [each.future.key for each in attempts], on_error="ignore")
            for task, _, future in attempts:
                with suppress(Exception):
                    task.answer = future.result(max(deadline - time.monotonic(), _LOOK_EVERY))

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError, RuntimeError) as error:
            raise PairbenchError(
                f"the cluster stopped answering ({error}); start it again, and repeat the command "
                "(gate with --resume)"
            ) from error

    def _workers(self) -> dict[str, str]:
        """Each worker's host, by its address. Only the same release measures in the same way."""
        from distributed.comm import get_address_host

        if self._client.status != "running":
            raise ConnectionError("the scheduler closed the connection")
        addresses = sorted(self._client.nthreads())
        if new := [address for address in addresses if address not in self._checked]:
            ask = importlib.metadata.version
            versions = self._client.run(ask, "pairbench", workers=new, on_error="return")
            for address, version in versions.items():
                if version == __version__:
                    self._checked.add(address)
                elif isinstance(version, str | ImportError):
                    has = f"pairbench {version}" if isinstance(version, str) else "no pairbench"
                    raise UserError(
                        f"the worker {address} has {has}, and this is pairbench {__version__}; "
                        "install the same release there, and restart the worker"
                    )
        return {each: get_address_host(each) for each in addresses if each in self._checked}

    def _some_workers(self) -> dict[str, str]:
        deadline = time.monotonic() + _WORKER_TIMEOUT
        if not (workers := self._workers()):
            self._progress.message("Waiting for a worker to join the cluster")
        while not workers:
            if time.monotonic() > deadline:
                raise PairbenchError(
                    f"the cluster had no worker for {_WORKER_TIMEOUT:g} s; start one with "
                    f"`dask worker {self._client.scheduler.address}`"
                )
            time.sleep(_LOOK_EVERY)
            workers = self._workers()
        return workers

    def _start(self) -> None:
        for worker, name in self._some_workers().items() if self._waiting else ():
            if self._waiting and name not in self._running:
                self._submit(self._waiting[0], worker, name)

    def _submit(self, task: Task[Any], worker: str, name: str) -> None:
        # A new key for each attempt, so that a late answer to an earlier one is never taken.
        key = f"pairbench-{secrets.token_hex(8)}"
        assignment = pickle.dumps(Assignment(task.work, task.archives))
        try:
            sent = self._client.scatter(assignment, workers=[worker], hash=False, direct=False)
        except (OSError, KeyError):
            if worker in self._workers():
                raise
            return
        future = self._client.submit(host.perform, sent, key, key=key, workers=[worker])
        self._running[name] = _Attempt(self._waiting.popleft(), worker, future)
        task.host, task.attempts = name, task.attempts + 1
        self._progress.message(f"{name}: {task.name}")

    def _collect(self) -> None:
        alive = self._workers()
        for name, (task, worker, future) in list(self._running.items()):
            if worker in alive and not future.done():
                continue
            cause = "its worker was lost"
            try:
                task.answer = future.result(_CONNECT_TIMEOUT) if worker in alive else None
            except Exception as error:
                if worker in self._workers() and not isinstance(error, CancelledError):
                    cause = str(error) or repr(error)
            future.cancel()
            del self._running[name]
            if task.answer is None:
                self._again(task, cause)

    def _again(self, task: Task[Any], cause: str) -> None:
        what = f"{task.name} did not end on {task.host}"
        if task.attempts == _MOST_ATTEMPTS:
            raise PairbenchError(
                f"{what}, in the last of {_MOST_ATTEMPTS} tries: {cause}; see that worker's log"
            )
        self._progress.message(f"Starting again, as {what}: {cause}")
        self._waiting.appendleft(task)
