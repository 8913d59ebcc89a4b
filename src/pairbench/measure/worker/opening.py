"""Setting a case up, in the order in which asv does."""

from __future__ import annotations

import os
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
    os.chdir(cwd)
    found = runner.find(**benchmark)
    found._attr_sources.insert(0, type("Overrides", (), attributes))
    found._current_params = tuple(map(pick, found._params, labels, positions))
    runner.read_cache(found)
    case = _case_type(benchmark["kind"])(found, await_hooks(found))
    randomness.seed(seed)
    if found.do_setup():
        case.teardown()
        raise Skipped("its setup or skip_params skips it")
    return case


def _case_type(kind: str) -> type[OpenCase]:
    if kind.startswith((f"{_RUNNER}time:", f"{_RUNNER}timeraw:")):
        return TimedCase
    return PeakCase if kind.startswith(f"{_RUNNER}peakmem:") else OpenCase
