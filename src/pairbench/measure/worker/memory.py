"""Peak memory: asv's figure, and the share of it that the body caused."""

from __future__ import annotations

from typing import Any

from .case import OpenCase


class PeakCase(OpenCase):
    """Reads Linux's own counters, since `ru_maxrss` inherits the parent's peak across exec."""

    def sample(self, number: int, cpu_time: bool = False) -> dict[str, Any]:
        try:
            earlier_peak = _status("VmHWM")
            with open("/proc/self/clear_refs", "w") as stream:
                stream.write("5")  # proc(5): reset the peak to the current size.
        except OSError:
            return super().sample(number)
        resident = _status("VmRSS")
        self.benchmark.do_run()
        peak = _status("VmHWM")
        return {"value": max(peak, earlier_peak), "own": max(peak - resident, 0)}


def _status(field: str) -> int:
    with open("/proc/self/status", "rb") as stream:
        line = next(line for line in stream if line.startswith(field.encode()))
    return int(line.split()[1]) * 1024
