"""The sample of a case that is not timed: what it returns, or its peak memory."""

from __future__ import annotations

import math
from typing import Any

from ..adapter import Skipped, Timed, Valued
from .allocations import allocated_by
from .timing import Taken


class ValueSampler:
    def __init__(self, case: Valued) -> None:
        self.case = case

    def describe(self) -> dict[str, Any]:
        return {"notes": self.case.notes}

    def sample(self, number: int) -> Taken:
        if self.case.peak and (earlier := _reset_peak()) is not None:
            resident = _status("VmRSS")
            self.case.call()
            peak = _status("VmHWM")
            return Taken(max(peak, earlier), own=max(peak - resident, 0))
        return Taken(_as_number(self.case.call()))


def as_peak(case: Timed, exact: bool) -> Valued:
    """The case whose value is the peak that a call allocates. No ratio can be taken of 0 bytes."""

    def peak() -> int:
        if case.elsewhere:
            return case.elsewhere.peak()
        # Nothing says that a test's second call does what its first did.
        if not (exact or case.counted or case.untried):
            case.call()  # What it caches stays, and belongs to no one call.
            if case.reset:
                case.reset()
        return allocated_by((exact and case.exact) or case.call, case.time_calls is not None)

    return Valued(lambda: max(1, peak()))


def _as_number(value: Any) -> float:
    if not hasattr(value, "__float__"):
        raise TypeError(f"the benchmark returned {type(value).__name__}, not a number")
    if not math.isfinite(value):
        raise Skipped(f"it returned {value}")
    return float(value)


def _reset_peak() -> int | None:
    """The peak so far, from Linux's counters: `ru_maxrss` inherits the parent's across exec."""
    try:
        earlier = _status("VmHWM")
        with open("/proc/self/clear_refs", "w") as stream:
            stream.write("5")  # proc(5): reset the peak to the current size.
    except OSError:
        return None
    return earlier


def _status(field: str) -> int:
    with open("/proc/self/status", "rb") as stream:
        line = next(line for line in stream if line.startswith(field.encode()))
    return int(line.split()[1]) * 1024
