"""Putting one request to both sides."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import psutil

from pairbench.measure.engine import SideName
from pairbench.measure.processes.process import (
    GRACE,
    LOOK_EVERY,
    MOST_TALK,
    Process,
    SidesTroubled,
    Troubled,
)

T = TypeVar("T")


def ask_all(
    processes: Mapping[SideName, Process],
    request: str,
    arguments: Callable[[SideName], Mapping[str, Any]] = lambda _: {},
    impatient: bool = False,
) -> dict[SideName, Any]:
    """Have the sides work on a request at the same time. Raises SidesTroubled.

    If `impatient`, a side that still sleeps long after the other has replied is given up.
    """
    for side, process in processes.items():
        process.send(request, **arguments(side))
    if impatient and len(processes) == 2:
        _give_up_on_sleeper(list(processes.values()))
    return _gather(processes, lambda side: processes[side].receive())


def _give_up_on_sleeper(processes: list[Process]) -> None:
    began, waiting, deadline = time.monotonic(), list(processes), math.inf
    while waiting and time.monotonic() - began < min(each.timeout for each in waiting):
        for process in waiting:
            process.output.trim()
        waiting = [each for each in waiting if not each.has_replied(LOOK_EVERY / 2)]
        if len(waiting) == 1:
            deadline = min(deadline, began + GRACE + MOST_TALK * (time.monotonic() - began))
            if time.monotonic() > deadline and waiting[0].status() == psutil.STATUS_SLEEPING:
                waiting[0].timeout = round(deadline - began)
                return


def ask_in_slices(
    processes: Mapping[SideName, Process], request: str, arguments: Mapping[str, Any], length: float
) -> dict[SideName, tuple[Any, float]]:
    """Let the sides work on a request in turn, for `length` at a time. Also gives their seconds."""
    held = dict.fromkeys(processes, 0.0)
    waiting = deque(processes)
    while waiting:
        process = processes[side := waiting.popleft()]
        began = time.monotonic()
        process.resume() if held[side] else process.send(request, **arguments)
        limit = began + process.timeout - held[side]
        # A sleep must not pass while the other side runs.
        while not process.has_replied(length) and time.monotonic() < limit:
            process.output.trim()
            if process.is_at_work():
                waiting.append(side)
                break
        process.pause()
        held[side] += time.monotonic() - began
    return _gather(processes, lambda side: (processes[side].receive(), held[side]))


def on_each(sides: Sequence[SideName], work: Callable[[SideName], T]) -> dict[SideName, T]:
    """Do some work of several requests for the sides at once. Raises SidesTroubled."""
    if len(sides) < 2:
        return _gather(sides, work)
    pool = ThreadPoolExecutor(len(sides))
    futures = {side: pool.submit(work, side) for side in sides}
    # Not waited for on Ctrl-C: the guardian ends the processes, and with them the threads.
    pool.shutdown(wait=False)
    return _gather(sides, lambda side: futures[side].result())


def _gather(sides: Iterable[SideName], reply: Callable[[SideName], T]) -> dict[SideName, T]:
    replies, errors = {}, {}
    for side in sides:
        try:
            replies[side] = reply(side)
        except Troubled as error:
            errors[side] = error
    if errors:
        troubles = {side: error.trouble for side, error in errors.items()}
        raise SidesTroubled(troubles, any(error.timed_out for error in errors.values()))
    return replies
