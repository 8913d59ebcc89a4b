"""The real fixtures of pytest-benchmark and pytest-codspeed, with the engine to do their timing."""

from __future__ import annotations

import dis
import functools
import inspect
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

import pytest

from ...adapter import OpenCase, Timed
from ...sampling.clocks import Clock
from .. import awaiting
from .rounds import Rounds

__tracebackhide__ = True
FIXTURES = ("benchmark", "codspeed_benchmark")
# For `warmup=True`: asv's default, as pytest-benchmark's second would be paid in every round.
_WARMUP_TIME = 0.1
# The most seconds for the further calls that fill `benchmark.stats`.
_STATS_TIME = 0.1


def marker_options(item: Any) -> dict[str, Any] | None:
    marker = item.get_closest_marker("codspeed_benchmark") or item.get_closest_marker("benchmark")
    return dict(marker.kwargs) if marker else None


def is_benchmark(item: Any) -> bool:
    return _takes_fixture(item) or marker_options(item) is not None


def _takes_fixture(item: Any) -> bool:
    """A project's own fixture or parameter may be called `benchmark` and mean something else."""
    known = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    for name in FIXTURES:
        for definition in reversed(known.get(name, ())):
            module = getattr(definition.func, "__module__", None) or ""
            if module.startswith(("pytest_benchmark.", "pytest_codspeed.", __package__)):
                return True
            if name not in definition.argnames:
                break
    return False


def in_seconds(timer: Any) -> Callable[[], float] | None:
    """None for the wall clock. Each of the `time` module's clocks has a twin in nanoseconds."""
    if getattr(timer, "__module__", None) not in ("time", "pytest_benchmark.timers"):
        return timer  # type: ignore[no-any-return]
    name = timer.__name__.removesuffix("_ns")
    return None if name in ("time", "perf_counter", "monotonic") else getattr(time, name)


class Measuring:
    """Hands the one case of this process to the engine."""

    held = False

    def __init__(self, item: Any, hold: Callable[[OpenCase], None]) -> None:
        self._item, self._hold = item, hold
        #: Each round's time, where the test's own rounds were made.
        self._times: list[float] = []
        if plugin := sys.modules.get("pytest_benchmark.fixture"):
            self._take_over(plugin.BenchmarkFixture)
            stats = plugin.BenchmarkFixture.stats = functools.cached_property(self._stats)
            stats.__set_name__(plugin.BenchmarkFixture, "stats")
        if plugin := sys.modules.get("pytest_codspeed.plugin"):
            self._take_over(plugin.BenchmarkFixture)
        if not _takes_fixture(item):
            self._time_whole(item)

    def _take_over(self, kind: Any) -> None:
        """While it is disabled, a plugin checks its arguments and calls the target once."""

        def through(method: Any, fixture: Any, rounds: Rounds, /, **checked: Any) -> Any:
            drops = _drops_result(sys._getframe(2))
            disabled, fixture.disabled = getattr(fixture, "disabled", False), True

            def target() -> Any:
                fixture.disabled = disabled
                return self._measure(fixture, rounds, drops)

            try:
                return method(fixture, target, **checked)
            finally:
                fixture.disabled = disabled

        def call(fixture: Any, target: Any = None, /, *args: Any, **kwargs: Any) -> Any:
            if target is None:
                target = kwargs.pop("function_to_benchmark", None) or kwargs.pop("target")
            return through(real_call, fixture, Rounds(target, args, kwargs))

        def pedantic(fixture: Any, /, *args: Any, **kwargs: Any) -> Any:
            given = inspect.signature(Rounds).bind(*args, **kwargs).arguments
            checked = {key: given[key] for key in given.keys() & _COUNTS}
            checked["setup"] = given.get("setup") and (lambda: None)
            return through(real_pedantic, fixture, Rounds(**{"rounds": 1, **given}), **checked)

        # pytest-codspeed has `pedantic` from version 4 on.
        real_call, real_pedantic = kind.__call__, getattr(kind, "pedantic", None)
        kind.__call__ = call
        if real_pedantic:
            kind.pedantic = pedantic

    def _time_whole(self, item: Any) -> None:
        """As CodSpeed does. Only a plugin can run a coroutine, or its own kind of test."""
        plain = isinstance(item, pytest.Function) and not inspect.iscoroutinefunction(item.obj)
        attribute = "obj" if plain else "runtest"
        test = getattr(item, attribute)

        @functools.wraps(test)
        def timed(*args: Any, **kwargs: Any) -> None:
            self._measure(None, Rounds(test, args, kwargs), drops=True)

        setattr(item, attribute, timed)

    def _measure(self, fixture: Any, rounds: Rounds, drops: bool) -> Any:
        if self.held:  # A test that is timed whole asked for the fixture while it ran.
            return rounds.once()
        self.held, self._rounds = True, rounds
        options = {"disable_gc": True, **(marker_options(self._item) or {})}
        if hasattr(fixture, "_make_stats"):  # It has merged the marker with the command line.
            options = {key: getattr(fixture, f"_{key}") for key in _OPTIONS}
            del fixture.stats
        timer = in_seconds(options.get("timer"))
        clock = timer or Clock.wall
        if self._item.get_closest_marker("xfail"):
            # The engine would take an exception for a failure, so pytest must meet it first.
            rounds.time(clock)
        rounds.begin()

        def exact() -> float:
            self._times = [rounds.time(clock) for _ in range(rounds.count)]
            return sum(self._times) / rounds.count / rounds.iterations

        def time_awaits(number: int) -> Any:
            return awaiting.finish(awaiting.time_awaits(rounds.plain_call, number, clock))

        self._hold(
            Timed(
                call=rounds.call,
                reset=rounds.reset if rounds.resets else None,
                calls_per_reset=rounds.iterations if rounds.resets else 0,
                warmup_time=_WARMUP_TIME if options.get("warmup") else None,
                timer=timer,
                time_calls=time_awaits if rounds.awaits else None,
                collects=not options["disable_gc"],
                state=rounds.state,
                notes=(awaiting.AWAITED.format("its plugin"),) if rounds.awaits else (),
                counted=rounds.count * rounds.iterations,
                exact=exact if rounds.count else None,
            )
        )
        rounds.end()
        # pytest-benchmark makes one more call to profile it, and CodSpeed on the wall clock does so
        # anyway. Under its simulation it does not, so there the work may be possible only once.
        if self._times and getattr(fixture, "cprofile", rounds.resets):
            rounds.result = rounds.once()
        if self._times and rounds.iterations == 1 and not rounds.awaits:
            return rounds.result
        # Timed calls keep no result. One more call gives it, and may be as slow as a whole sample.
        return None if drops and not self._times else rounds.once()

    def _stats(self, fixture: Any) -> Any:
        """pytest-benchmark's own statistics, for a test that reads them. No verdict uses them."""
        rounds, deadline = self._rounds, Clock.wall() + _STATS_TIME
        times = self._times or [rounds.time(fixture._timer)]
        while len(times) < (rounds.count or fixture._min_rounds) and Clock.wall() < deadline:
            times.append(rounds.time(fixture._timer))
        stats = fixture._make_stats(rounds.iterations)
        for each in times:
            stats.update(each)
        return stats


_COUNTS = {"rounds", "warmup_rounds", "iterations"}
_OPTIONS = ("disable_gc", "timer", "warmup")


def _drops_result(caller: FrameType) -> bool:
    later = (each for each in dis.get_instructions(caller.f_code) if each.offset > caller.f_lasti)
    return next((each.opname for each in later), None) == "POP_TOP"
