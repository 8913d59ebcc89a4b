"""pytest's session for one file of benchmarks."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ...adapter import OpenCase, Skipped
from .fixture import Measuring, is_benchmark
from .plugins import BENCHMARK_OPTIONS, BenchmarkPlugins
from .session import Session

# Projects keep benchmarks out of their everyday test run with `-m "not benchmark"`.
_EXCLUSION = re.compile(r"\bnot\s+(\w*(?:bench|codspeed|perf)\w*)")


class BenchmarkSession(Session):
    plugins = BenchmarkPlugins

    def _is_case(self, item: Any) -> bool:
        return is_benchmark(item)

    def _adjust(self, option: Any) -> None:
        super()._adjust(option)
        vars(option).update(BENCHMARK_OPTIONS)
        for flag, name in (("-m", "markexpr"), ("-k", "keyword")):
            if not any(argument.startswith(flag) for argument in self._arguments):
                setattr(option, name, _EXCLUSION.sub(r"(\1 or not \1)", getattr(option, name)))

    def measure(self, nodeid: str, hold: Callable[[OpenCase], None]) -> None:
        item = self.take(nodeid)
        measuring = Measuring(item, hold)
        self.run(item)
        if not measuring.held:
            raise Skipped("the test does not call its benchmark fixture")
