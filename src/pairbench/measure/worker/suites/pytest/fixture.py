"""The `benchmark` fixture of pytest-benchmark and pytest-codspeed, on pairbench's engine."""

from __future__ import annotations

import dis
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import pytest

from ...adapter import OpenCase, Timed
from ...sampling.clocks import Clock
from .rounds import Rounds
from .summary import Summary

FIXTURES = ("benchmark", "codspeed_benchmark")
# For `warmup=True`: asv's default, as pytest-benchmark's second would be paid in every round.
_WARMUP_TIME = 0.1


def marker_of(item: Any) -> Any:
    return item.get_closest_marker("codspeed_benchmark") or item.get_closest_marker("benchmark")


def is_benchmark(item: Any) -> bool:
    return _takes_fixture(item) or marker_of(item) is not None


def _takes_fixture(item: Any) -> bool:
    """A project's own fixture or parameter may be called `benchmark` and mean something else."""
    known = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    for name in FIXTURES:
        for definition in reversed(known.get(name, ())):
            if getattr(definition.func, "__module__", None) == __name__:
                return True
            if name not in definition.argnames:
                break
    return False


class BenchmarkPlugin:
    """Gives tests their fixtures, and hands the one case of this process to the engine."""

    held = False
    _hold: Callable[[OpenCase], None]

    def prepare(self, item: Any, hold: Callable[[OpenCase], None]) -> None:
        self._hold = hold
        if not _takes_fixture(item):
            self._time_whole(item)

    def hold(self, item: Any, rounds: Rounds, collects: bool) -> None:
        if self.held:
            return
        self.held = True
        marker = marker_of(item)
        given = vars(item.config.option)
        options = {key.removeprefix("benchmark_"): given[key] for key in _OPTIONS if given.get(key)}
        options.update(marker.kwargs if marker else {})
        if item.get_closest_marker("xfail"):
            # The engine would take an exception for a failure, so pytest must meet it first.
            rounds.once()
        rounds.begin()
        timer = options.get("timer")
        self._hold(
            Timed(
                call=rounds.call,
                reset=rounds.reset if rounds.resets else None,
                calls_per_reset=rounds.iterations if rounds.resets else 0,
                warmup_time=_WARMUP_TIME if options.get("warmup") in _YES else None,
                timer=None if timer is Clock.wall else timer,
                collects=not options.get("disable_gc", not collects),
                state=rounds.state,
            )
        )
        rounds.end()

    def _time_whole(self, item: Any) -> None:
        """As CodSpeed does. Only a plugin can run a coroutine, or its own kind of test."""
        plain = isinstance(item, pytest.Function) and not inspect.iscoroutinefunction(item.obj)
        attribute = "obj" if plain else "runtest"
        test = getattr(item, attribute)

        @functools.wraps(test)
        def timed(*args: Any, **kwargs: Any) -> None:
            self.hold(item, Rounds(test, args, kwargs), collects=False)

        setattr(item, attribute, timed)

    def pytest_configure(self, config: pytest.Config) -> None:
        for name in FIXTURES:
            config.addinivalue_line("markers", f"{name}: a benchmark, with its options")

    @pytest.fixture
    def benchmark(self, request: pytest.FixtureRequest) -> Iterator[BenchmarkFixture]:
        fixture = BenchmarkFixture(self, request.node, collects=True)
        yield fixture
        for weaving in fixture._weavings:
            weaving.rollback()

    @pytest.fixture
    def codspeed_benchmark(self, request: pytest.FixtureRequest) -> BenchmarkFixture:
        return BenchmarkFixture(self, request.node, collects=False)

    @pytest.fixture
    def benchmark_weave(self, benchmark: BenchmarkFixture) -> Callable[..., None]:
        return benchmark.weave


_OPTIONS = ("benchmark_disable_gc", "benchmark_warmup")
_YES = (True, "on", "yes", "true")


class BenchmarkFixture:
    enabled, disabled, skipped, has_error = True, False, False, False

    def __init__(self, plugin: BenchmarkPlugin, item: Any, collects: bool) -> None:
        callspec, marker = getattr(item, "callspec", None), marker_of(item)
        self.name, self.fullname = item.name, item.nodeid
        self.param = callspec.id if callspec else None
        self.params = callspec.params if callspec else None
        self.group = marker.kwargs.get("group") if marker else None
        self.extra_info: dict[str, Any] = {}
        self._plugin, self._item, self._collects = plugin, item, collects
        self._rounds: Rounds | None = None
        self._summary: Summary | None = None
        self._weavings: list[Any] = []

    def __call__(self, target: Any = None, /, *args: Any, **kwargs: Any) -> Any:
        if target is None:
            target = kwargs.pop("target", None) or kwargs.pop("function_to_benchmark")
        return self._measure(Rounds(target, args, kwargs), sys._getframe(1))

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: dict[str, Any] | None = None,
        setup: Callable[..., Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        """The number of rounds is the engine's to choose."""
        if not isinstance(iterations, int) or iterations < 1:
            raise ValueError("`iterations` must be a positive integer")
        if iterations > 1 and setup:
            raise ValueError("`setup` cannot be used with more than one iteration")
        made = Rounds(target, args, kwargs or {}, setup, teardown, iterations, warmup_rounds)
        return self._measure(made, sys._getframe(1))

    def weave(self, target: Any, **options: Any) -> None:
        def aspect(function: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *args, **kwargs: self(function, *args, **kwargs)

        self._weavings.append(__import__("aspectlib").weave(target, aspect, **options))

    patch = weave

    @property
    def stats(self) -> Summary | None:
        if self._summary is None and self._rounds is not None:
            self._summary = Summary(self._rounds, self)
        return self._summary

    def _measure(self, rounds: Rounds, caller: FrameType) -> Any:
        if self._rounds is not None:
            raise RuntimeError("the benchmark fixture can be used only once in a test")
        self._rounds = rounds
        if self._plugin.held:
            # A test that is timed whole asked for the fixture while it ran.
            return rounds.once()
        self._plugin.hold(self._item, rounds, self._collects)
        # Timed calls keep no result. One more call gives it, and may be as slow as a whole sample.
        return None if _drops_result(caller) else rounds.once()


def _drops_result(caller: FrameType) -> bool:
    later = (each for each in dis.get_instructions(caller.f_code) if each.offset > caller.f_lasti)
    return next((each.opname for each in later), None) == "POP_TOP"
