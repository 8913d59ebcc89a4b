"""pyperf's own Runner, with its methods made to offer their benchmarks instead of timing them."""

from __future__ import annotations

import argparse
import contextlib
import functools
import gc
import inspect
import statistics
import subprocess
import timeit
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ...adapter import Elsewhere, Failed, OpenCase, Timed, Valued
from ...process.children import resident_peak
from ...sampling.clocks import Clock
from ..awaiting import time_awaits

# pyperf's names for units, and asv's.
_UNITS = {"second": "seconds", "byte": "bytes"}
_COMMAND = "a command runs in a process of its own, which the profiler cannot enter"


class Offer(NamedTuple):
    """A benchmark, at the moment when the script would have pyperf run it."""

    name: str
    #: The Runner's method, and what it was given.
    method: str
    function: Any
    args: tuple[Any, ...]
    options: dict[str, Any]
    runner: Any

    @property
    def unit(self) -> str:
        unit = str(self.options["metadata"].get("unit", "second"))
        return _UNITS.get(unit, unit) if self.method == "bench_time_func" else "seconds"

    @property
    def unprofilable(self) -> str | None:
        if self.method == "bench_command":
            return _COMMAND
        return None if self.unit == "seconds" else f"it measures {self.unit}, not time"

    def code(self) -> str:
        if self.method == "bench_command":
            return subprocess.list2cmdline(self.function)
        if "timeit_stmt" in self.options["metadata"]:
            return str(self.options["metadata"]["timeit_stmt"])
        with contextlib.suppress(OSError, TypeError):
            return inspect.getsource(getattr(self.function, "func", self.function)).strip()
        return ""

    @contextlib.contextmanager
    def opened(self) -> Iterator[OpenCase]:
        function, args = self.function, self.args
        if self.method == "bench_command":
            case = self._timed(functools.partial(_run_command, function))
            yield case._replace(elsewhere=Elsewhere(functools.partial(resident_peak, function)))
        elif self.method == "bench_async_func" or inspect.iscoroutinefunction(function):
            with _event_loop(self.options.get("loop_factory")) as loop:

                def awaited(loops: int) -> float:
                    calls = time_awaits(functools.partial(function, *args), loops, Clock.wall)
                    return float(loop.run_until_complete(calls))

                yield self._timed(functools.partial(awaited, 1), awaited)
        elif self.method == "bench_func":
            yield self._timed(functools.partial(function, *args) if args else function)
        elif self.unit == "seconds":
            yield self._timed(lambda: function(1, *args), lambda n: float(function(n, *args)))
        else:
            loops, inner_loops = self.runner.args.loops or 1, self.options.get("inner_loops") or 1
            yield Valued(lambda: function(loops, *args) / loops / inner_loops)

    def _timed(self, call: Callable[[], Any], own: Callable[[int], float] | None = None) -> Timed:
        given, inner_loops = self.runner.args, self.options.get("inner_loops") or 1
        # pyperf leaves the garbage collector on.
        case = Timed(call, number=given.loops, time_calls=own, inner_loops=inner_loops)
        case = case._replace(collects=True)
        if given.warmups != 0 or self.method == "bench_command":
            return case
        seconds = own or timeit.Timer(call, gc.enable, Clock.wall).timeit

        def exact() -> float:
            """Without a number of loops, pyperf finds one that fills `min_time` with warm calls."""
            if loops := given.loops:
                return statistics.fmean(seconds(loops) / loops for _ in range(given.values))
            first, rest, calls = seconds(1), 0.0, 1
            while rest < given.values * given.min_time:
                rest, calls = rest + seconds(calls), 2 * calls
            return (first + rest) / calls

        return case._replace(counted=given.values * (given.loops or 1), exact=exact)


class TakenRunner:
    """Hands each benchmark of the script's Runner to a listener."""

    listener: Callable[[Offer], None] | None = None
    #: Whether the script has asked if it is one of pyperf's workers, and the answer.
    asked = is_worker = False

    def __init__(self, pyperf: Any) -> None:
        self._pyperf = pyperf
        # The first Runner looks for hooks in every installed package; the forks need not.
        self._first = type("Runner", (pyperf.Runner,), {})
        self._first()

    def offer(
        self, runner: Any, method: str, name: str, function: Any, args: Any, options: Any
    ) -> Any:
        known = {"inner_loops", "metadata", *(["loop_factory"] if "async" in method else [])}
        for unknown in set(options) - known:
            raise TypeError(f"{method}() got an unexpected keyword argument {unknown!r}")
        if self.listener is None:
            raise Failed("a benchmark starts on import; put that under `if __name__ == '__main__'`")
        runner.parse_args()
        options = {**options, "metadata": {**runner.metadata, **(options.get("metadata") or {})}}
        self.listener(Offer(name.strip(), method, function, args, options, runner))
        # Scripts may print or save what they get back. No verdict comes from it.
        run = self._pyperf.Run([1.0], metadata={"name": name.strip()}, collect_metadata=False)
        return self._pyperf.Benchmark([run])


def take_over_runner() -> TakenRunner:
    """The class is changed in place, so subclasses follow. `timeit` calls `bench_time_func`."""
    import pyperf

    taken = TakenRunner(pyperf)

    def bench_func(self: Any, name: str, func: Any, *args: Any, **options: Any) -> Any:
        return taken.offer(self, "bench_func", name, func, args, options)

    def bench_time_func(self: Any, name: str, time_func: Any, *args: Any, **options: Any) -> Any:
        return taken.offer(self, "bench_time_func", name, time_func, args, options)

    def bench_async_func(self: Any, name: str, func: Any, *args: Any, **options: Any) -> Any:
        return taken.offer(self, "bench_async_func", name, func, args, options)

    def bench_command(self: Any, name: str, command: Sequence[str]) -> Any:
        return taken.offer(self, "bench_command", name, list(command), (), {})

    def init(self: Any, *args: Any, **options: Any) -> None:
        create(self, *args, **options)
        self.argparser.error = _refuse_arguments

    class Arguments(argparse.Namespace):
        def __getattribute__(self, name: str) -> Any:
            taken.asked |= name == "worker"
            return super().__getattribute__(name)

    def parse_args(self: Any, args: Any = None) -> Any:
        """pyperf itself reads `worker` before this returns."""
        parsed = parse(self, args)
        parsed.__class__, parsed.worker = Arguments, taken.is_worker
        return parsed

    parse, pyperf.Runner.parse_args = pyperf.Runner.parse_args, parse_args
    create, pyperf.Runner.__init__ = pyperf.Runner.__init__, init
    for method in (bench_func, bench_time_func, bench_async_func, bench_command):
        setattr(pyperf.Runner, method.__name__, method)
    return taken


def _refuse_arguments(message: str) -> None:
    raise Failed(f"{message}; a script's arguments go in --suite 'SCRIPT ARGUMENTS'")


def _run_command(command: list[str]) -> None:
    nothing = subprocess.DEVNULL
    subprocess.run(command, stdin=nothing, stdout=nothing, check=True)


@contextlib.contextmanager
def _event_loop(factory: Callable[[], Any] | None) -> Iterator[Any]:
    import asyncio

    with contextlib.closing((factory or asyncio.new_event_loop)()) as loop:
        asyncio.set_event_loop(loop)
        yield loop
        asyncio.set_event_loop(None)
