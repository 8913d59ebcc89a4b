"""A case that is set up, and the sample of one that returns its own value."""

from __future__ import annotations

import math
from typing import Any


class Skipped(Exception):
    """The case does not apply on this side."""


class OpenCase:
    """A case that is set up. As in asv, it gives one value a process unless it is timed."""

    def __init__(self, benchmark: Any, awaited: bool) -> None:
        self.benchmark = benchmark
        self._awaited = awaited

    def describe(self) -> dict[str, Any]:
        return {"awaited": self._awaited}

    def warm(self, **request: Any) -> dict[str, Any] | None:
        return None

    def sample(self, number: int, cpu_time: bool = False) -> dict[str, Any]:
        return {"value": _as_number(self.benchmark.do_run())}

    def teardown(self) -> None:
        self.benchmark.do_teardown()


def _as_number(value: Any) -> float:
    if isinstance(value, dict) and "samples" in value:  # The form in which asv takes timings.
        import statistics

        value = statistics.median(value["samples"])
    if not hasattr(value, "__float__"):
        raise TypeError(f"the benchmark returned {type(value).__name__}, not a number")
    if not math.isfinite(value):
        raise Skipped(f"it returned {value}")
    return float(value)
