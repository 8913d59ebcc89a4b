"""A build in a second thread, which Ctrl-C must end although only the main thread hears of it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_thread = threading.local()


@contextmanager
def in_background(work: Callable[[], T]) -> Iterator[Future[T]]:
    """It has ended when the context does. An exception in the context interrupts it."""
    stop = threading.Event()
    with ThreadPoolExecutor(1, initializer=setattr, initargs=(_thread, "stop", stop)) as pool:
        future = pool.submit(work)
        try:
            yield future
            wait([future])
        finally:
            stop.set()


def check_for_interrupt() -> None:
    if hasattr(_thread, "stop") and _thread.stop.is_set():
        raise KeyboardInterrupt
