from functools import cache
from typing import Any

import numpy as np
import subject

_LINE = 64


@cache
def _table(size: int) -> tuple[Any, Any]:
    """And one position in each of its cache lines, in an order that defeats prefetching."""
    lines = np.random.default_rng(0).permutation(size // _LINE)
    return np.ones(size, np.uint8), lines * _LINE


class WorkingSet:
    """Base reads each cache line of a table four times, and head once."""

    params = tuple(subject.WORKING_SETS)
    param_names = ("size",)

    def calls(self, size: str) -> int:
        return max(6, int(100e6 / subject.WORKING_SETS[size]))

    def time_it(self, size: str) -> None:
        table, positions = _table(subject.WORKING_SETS[size])
        for _ in range(1 if subject.HEAD else 4):
            table.take(positions)
