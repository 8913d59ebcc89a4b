"""The threads that share a kernel's blocks. None starts until there is work to share."""

import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

# Does the units from `start` up to `stop`, and must release the GIL to gain from threads.
Work = Callable[[int, int], None]

# Counts the calling thread, which takes blocks like any other.
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_helpers: ThreadPoolExecutor


def _create_helpers() -> None:
    global _helpers
    _helpers = ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="set_diag")


_create_helpers()
if hasattr(os, "register_at_fork"):
    # A child inherits the executor but not its threads.
    os.register_at_fork(after_in_child=_create_helpers)


def run_blocks(work: Work, units: int, block_size: int) -> None:
    """Cover range(units) exactly once, in blocks of `block_size`, and wait for all of them."""
    # Once the main thread has ended, as in an exit handler, the executor refuses work.
    if block_size >= units or not threading.main_thread().is_alive():
        work(0, units)
        return
    starts = deque(range(0, units, block_size))

    def take_blocks() -> None:
        while True:
            try:
                start = starts.popleft()
            except IndexError:
                return
            work(start, min(start + block_size, units))

    helpers = [_helpers.submit(take_blocks) for _ in range(min(THREADS, len(starts)) - 1)]
    try:
        take_blocks()
    finally:
        for helper in helpers:
            # One that has not started is queued behind another caller's work, and is not needed.
            if not helper.cancel():
                helper.result()
