"""Setting a case up, in the order in which asv does, and reading its attributes."""

from __future__ import annotations

import gc
import sys
import textwrap
from collections.abc import Callable
from typing import Any

from ...adapter import Elsewhere, OpenCase, Skipped, Timed, Valued
from ...process import folders, randomness
from ...sampling.clocks import Clock
from ..awaiting import AWAITED
from ..labels import pick
from . import runner
from .coroutines import await_hooks

# asv_runner's warm-up for interpreters with a JIT.
_JIT_WARMUP = {"pypy": 1.0, "graalpy": 5.0}


def run_case(
    benchmark: Any,
    address: Any,
    attributes: dict[str, Any],
    hold: Callable[[OpenCase], None],
) -> None:
    benchmark._attr_sources.insert(0, type("Overrides", (), attributes))
    choices = zip(benchmark._params, address["labels"], address["positions"])
    benchmark._current_params = tuple(pick(*choice) for choice in choices)
    runner.read_cache(benchmark, folders.working)
    notes = (AWAITED.format("asv"),) if await_hooks(benchmark) else ()
    kind = address["kind"]
    timed = kind.startswith((runner.TIME, runner.TIMERAW))
    randomness.again()
    # asv's samples turn the collector off before the setup, which may turn it on again.
    enabled = gc.isenabled()
    if timed:
        gc.disable()
    skip = _set_up(benchmark)
    collects = gc.isenabled()
    if enabled:
        gc.enable()
    if skip is None and timed:
        hold(_timed(benchmark, kind.startswith(runner.TIMERAW), collects, notes))
    elif skip is None:
        hold(Valued(lambda: _value(benchmark.do_run()), kind.startswith(runner.PEAKMEM), notes))
    benchmark.do_teardown()
    if skip is not None:
        raise Skipped(skip)


def _set_up(benchmark: Any) -> str | None:
    """Returns why the case is skipped, which asv_runner only prints."""
    hooks = benchmark._setups
    reasons = ["skip_params leaves it out"]

    def run_hooks(*arguments: Any) -> None:
        try:
            for hook in hooks:
                hook(*arguments)
        except NotImplementedError as error:
            reasons.append(str(error).partition("\n")[0] or "its setup skips it")
            raise

    benchmark._setups = [run_hooks]
    try:
        return reasons[-1] if benchmark.do_setup() else None
    finally:
        benchmark._setups = hooks


def _timed(benchmark: Any, raw: bool, collects: bool, notes: tuple[str, ...]) -> Timed:
    function, arguments = benchmark.func, runner.arguments(benchmark)

    def reset() -> None:
        benchmark.do_teardown()
        benchmark.do_setup()

    # From asv_runner 0.3 on, every call is promised a freshly set-up state.
    isolated = benchmark._setups and getattr(benchmark, "_setup_isolates_timed_calls", False)
    repeat, warmup = benchmark.repeat, benchmark.warmup_time
    repeat = int(repeat[1] if isinstance(repeat, (tuple, list)) else repeat)
    case = Timed(
        call=(lambda: function(*arguments)) if arguments else function,
        reset=reset if not raw and (benchmark._setups or benchmark._teardowns) else None,
        calls_per_reset=1 if isolated else benchmark.number,
        number=benchmark.number or int(bool(isolated and repeat)),
        most_samples=repeat,
        warmup_time=float(warmup) if warmup >= 0 else _JIT_WARMUP.get(sys.implementation.name),
        collects=collects,
        state=lambda: [
            arguments,
            *(getattr(each, "__dict__", each) for each in benchmark._attr_sources),
        ],
        notes=notes,
    )
    if raw:
        timer = benchmark._get_timer(*arguments)
        return case._replace(time_calls=timer.timeit, elsewhere=Elsewhere(lambda: _raw_peak(timer)))
    # freezegun may have replaced asv_runner's default, which is the wall clock.
    default = sys.modules[runner.TIME.removesuffix(":")].wall_timer
    return case._replace(
        timer=None if benchmark.timer in (default, Clock.wall) else benchmark.timer
    )


def _raw_peak(timer: Any) -> int:
    """A `timeraw_` benchmark returns code for a new interpreter, with or without its setup."""
    from ...process.children import in_new_python

    code = timer.func()
    statement, setup = map(textwrap.dedent, code if isinstance(code, tuple) else (code, ""))
    return int(in_new_python("bytes", setup, statement, variables=getattr(timer, "env", None))[0])


def _value(value: Any) -> Any:
    if isinstance(value, dict) and "samples" in value:  # The form in which asv takes timings.
        import statistics

        return statistics.median(value["samples"])
    return value
