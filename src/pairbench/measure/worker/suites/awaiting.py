"""Running the coroutines that a benchmark makes, which {} would only create."""

from __future__ import annotations

import contextlib
import functools
import itertools
import warnings
from collections.abc import Callable
from typing import Any

AWAITED = "it is a coroutine function, and was awaited; {} would only time its creation"


@functools.cache
def event_loop() -> Any:
    """The one that the suite has set up, unless that is busy with the test itself."""
    import asyncio

    with contextlib.suppress(RuntimeError), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (loop := asyncio.get_event_loop()).is_running() and not loop.is_closed():
            return loop
    return asyncio.new_event_loop()


def finish(coroutine: Any) -> Any:
    import asyncio

    # An `async def` test stands still meanwhile, and asyncio allows a thread one running loop.
    loop, outer = event_loop(), asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        return loop.run_until_complete(coroutine)
    finally:
        asyncio._set_running_loop(outer)


async def time_awaits(call: Callable[[], Any], number: int, timer: Callable[[], float]) -> float:
    """From inside the loop, whose start takes longer than many a coroutine."""
    calls = itertools.repeat(None, number)
    start = timer()
    for _ in calls:
        await call()
    return timer() - start
