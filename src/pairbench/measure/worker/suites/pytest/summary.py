"""`benchmark.stats`, for a test that reads its own timing. No verdict comes from it."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from typing import Any

from ...sampling.clocks import Clock
from .rounds import Rounds

# pytest-benchmark's own fewest rounds, unless they take longer than this many seconds.
_CALLS, _SECONDS = 5, 0.1


class Summary:
    """pytest-benchmark's statistics, of a few more calls. Each is an attribute and an item."""

    def __init__(self, rounds: Rounds, fixture: Any) -> None:
        data: list[float] = []
        while len(data) < _CALLS and sum(data) < _SECONDS:
            data.append(rounds.once(_seconds))
        self.data, self.sorted_data = data, sorted(data)
        self.rounds, self.iterations, self.total = len(data), 1, sum(data)
        self.min, self.max = min(data), max(data)
        self.mean, self.median = statistics.fmean(data), statistics.median(data)
        self.stddev = statistics.pstdev(data)
        self.q1, self.q3 = self.sorted_data[len(data) // 4], self.sorted_data[3 * len(data) // 4]
        self.iqr = self.q3 - self.q1
        self.ops = 1 / self.mean if self.mean else 0.0
        for name in ("name", "fullname", "group", "param", "params", "extra_info"):
            setattr(self, name, getattr(fixture, name))
        self.stats = self

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def get(self, name: str, default: Any = None) -> Any:
        return getattr(self, name, default)


def _seconds(call: Callable[[], Any]) -> float:
    start = Clock.wall()
    call()
    return Clock.wall() - start
