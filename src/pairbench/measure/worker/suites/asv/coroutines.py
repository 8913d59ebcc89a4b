"""Awaiting `async def` benchmarks and hooks, which asv only calls."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any


def await_hooks(benchmark: Any) -> bool:
    """Wrap each coroutine function of a benchmark, and say whether there was one."""
    hooks = [benchmark.func, benchmark._setup_cache, *benchmark._setups, *benchmark._teardowns]
    if not any(map(inspect.iscoroutinefunction, hooks)):
        return False
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)

    def awaited(function: Callable[..., Any]) -> Callable[..., Any]:
        if not inspect.iscoroutinefunction(function):
            return function

        @functools.wraps(function)
        def run(*arguments: Any) -> Any:
            return loop.run_until_complete(function(*arguments))

        return run

    benchmark.func = awaited(benchmark.func)
    benchmark._setup_cache = awaited(benchmark._setup_cache)
    benchmark._setups = [awaited(hook) for hook in benchmark._setups]
    benchmark._teardowns = [awaited(hook) for hook in benchmark._teardowns]
    return True
