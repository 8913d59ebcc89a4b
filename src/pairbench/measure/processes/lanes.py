"""Screening several cases at once, each on a CPU of its own."""

import contextlib
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
Task = Callable[["Lane"], Iterable[T]]


class Machine:
    """Many lanes work on it at once, or one has all of it."""

    def __init__(self, cpus: Sequence[int]) -> None:
        self.cpus = cpus
        self.claimed: dict[Lane, int] = {}
        self.changed = threading.Condition()
        self._working = self._waiting = 0
        self._taken = False

    def join(self) -> None:
        with self.changed:
            self.changed.wait_for(lambda: not self._taken and not self._waiting)
            self._working += 1

    def leave(self) -> None:
        with self.changed:
            self._working -= 1
            self.changed.notify_all()

    @contextlib.contextmanager
    def taken(self) -> Iterator[None]:
        """By a lane that has joined."""
        with self.changed:
            self._working, self._waiting = self._working - 1, self._waiting + 1
            self.changed.notify_all()
            self.changed.wait_for(lambda: not self._taken and not self._working)
            self._taken, self._waiting = True, self._waiting - 1
        try:
            yield
        finally:
            with self.changed:
                self._taken = False
                self.changed.notify_all()
            self.join()


class Lane:
    """Without a machine it is the only one."""

    def __init__(self, machine: Machine | None = None) -> None:
        self._machine = machine

    def claim(self, cpu: int) -> int:
        """The kernel's choice knows of other programs, so it stands unless a lane has that CPU."""
        if (machine := self._machine) is None:
            return cpu
        with machine.changed:
            machine.claimed.pop(self, None)
            free = (each for each in (cpu, *machine.cpus) if each not in machine.claimed.values())
            machine.claimed[self] = next(free, cpu)
            return machine.claimed[self]

    @contextlib.contextmanager
    def whole_machine(self) -> Iterator[None]:
        machine, self._machine = self._machine, None
        try:
            with machine.taken() if machine else contextlib.nullcontext():
                yield
        finally:
            self._machine = machine


class Lanes(Generic[T]):
    """The threads only wait for workers. `crowded` says when a task must have the machine alone."""

    def __init__(self, count: int, cpus: Sequence[int], crowded: Callable[[], bool]) -> None:
        self._count, self._machine, self._crowded = count, Machine(cpus), crowded
        self._stopping = threading.Event()
        #: None says that a lane has ended.
        self._results: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()

    def run(self, tasks: Sequence[Task[T]]) -> Generator[T, None, None]:
        """Closing it waits for the cases at hand. Ctrl-C does not: the guardian ends those."""
        waiting = iter(tasks)
        threads = [
            threading.Thread(target=self._work, args=(waiting,), daemon=True)
            for _ in range(self._count)
        ]
        for thread in threads:
            thread.start()
        try:
            for _ in threads:
                while (result := self._results.get()) is not None:
                    if isinstance(result, BaseException):
                        raise result
                    yield result[0]
        except GeneratorExit:
            self._stopping.set()
            for thread in threads:
                thread.join()
            raise
        finally:
            self._stopping.set()

    def _work(self, tasks: Iterator[Task[T]]) -> None:
        lane = Lane(self._machine)
        try:
            for task in tasks:
                self._machine.join()
                try:
                    with lane.whole_machine() if self._crowded() else contextlib.nullcontext():
                        for result in () if self._stopping.is_set() else task(lane):
                            self._results.put((result,))
                            if self._stopping.is_set():
                                return
                finally:
                    self._machine.leave()
        except BaseException as error:
            self._results.put(error)
        finally:
            self._results.put(None)
