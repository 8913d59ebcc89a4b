"""Setting a case up, in the order in which asv does."""

from __future__ import annotations

from typing import Any

from . import randomness, runner
from .case import OpenCase, Skipped
from .coroutines import await_hooks
from .labels import pick
from .memory import PeakCase
from .timing import TimedCase

_RUNNER = "asv_runner.benchmarks."


def open_case(
    benchmark: dict[str, Any],
    labels: list[str],
    positions: list[int],
    attributes: dict[str, Any],
    cwd: str,
    seed: int,
) -> OpenCase:
    found = runner.find(**benchmark)
    found._attr_sources.insert(0, type("Overrides", (), attributes))
    found._current_params = tuple(map(pick, found._params, labels, positions))
    runner.read_cache(found, cwd)
    case = _case_type(benchmark["kind"])(found, await_hooks(found))
    randomness.seed(seed)
    if (reason := _set_up(found)) is not None:
        case.teardown()
        raise Skipped(reason)
    return case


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


def _case_type(kind: str) -> type[OpenCase]:
    if kind.startswith((f"{_RUNNER}time:", f"{_RUNNER}timeraw:")):
        return TimedCase
    return PeakCase if kind.startswith(f"{_RUNNER}peakmem:") else OpenCase
