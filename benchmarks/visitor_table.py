"""HloEvaluator's table of typed visitors: a hash map, or an array of 18 slots."""

import sys
from functools import cache
from typing import Any

from ._variants import load, preload

PAIR = "visitor_table"
VARIANTS = ["before", "after", "tuned"]
preload(PAIR)

# pred, s8, s32, s64, u8, u32, u64, f16, f32, f64, c64 and bf16, as numbered by XLA.
_LOOKUPS = [1, 2, 4, 5, 6, 8, 9, 10, 11, 12, 15, 16] * 1000

# The shape that TensorFlow gives a variadic reduce: the reducer calls the user's function.
_CALLING_REDUCE = """
%max_and_sum {{
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  %x = f32[] parameter(2)
  %y = f32[] parameter(3)
  %max = f32[] maximum(%a, %x)
  %sum = f32[] add(%b, %y)
  ROOT %both = (f32[], f32[]) tuple(%max, %sum)
}}
%reducer {{
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  %x = f32[] parameter(2)
  %y = f32[] parameter(3)
  %call = (f32[], f32[]) call(%a, %b, %x, %y), to_apply=%max_and_sum
  %max = f32[] get-tuple-element(%call), index=0
  %sum = f32[] get-tuple-element(%call), index=1
  ROOT %both = (f32[], f32[]) tuple(%max, %sum)
}}
ENTRY %main {{
  %x = f32[{size}] parameter(0)
  %low = f32[] constant(-inf)
  %zero = f32[] constant(0)
  ROOT %reduce = (f32[], f32[]) reduce(%x, %x, %low, %zero), dimensions={{0}}, to_apply=%reducer
}}
"""

_PLAIN_REDUCE = """
%reducer {{
  %a = f32[] parameter(0)
  %x = f32[] parameter(1)
  ROOT %max = f32[] maximum(%a, %x)
}}
ENTRY %main {{
  %x = f32[{size}] parameter(0)
  %low = f32[] constant(-inf)
  ROOT %reduce = f32[] reduce(%x, %low), dimensions={{0}}, to_apply=%reducer
}}
"""


@cache
def _workload(template: str, size: int) -> tuple[Any, list[Any]]:
    """An entry computation and its arguments."""
    import numpy as np

    computation = load(PAIR).parse_module(template.format(size=size))
    return computation, [np.linspace(-1, 1, size, dtype=np.float32)]


class Table:
    """The table alone: 12,000 lookups, and 200 evaluators built and dropped."""

    params = [VARIANTS]
    param_names = ["variant"]

    def setup(self, variant: str) -> None:
        self.evaluator_class = load(PAIR, variant).Evaluator
        self.evaluator = self.evaluator_class()

    def time_dispatch(self, variant: str) -> None:
        evaluator = self.evaluator
        for element_type in _LOOKUPS:
            evaluator.visitor(element_type)

    def time_construct(self, variant: str) -> None:
        evaluator_class = self.evaluator_class
        for _ in range(200):
            evaluator_class()


class TableSize:
    """The table without the visitors in it. `tuned` has the table of `after`, but only one."""

    params = [["before", "after"]]
    param_names = ["variant"]
    unit = "bytes"

    def setup(self, variant: str) -> None:
        self.evaluator = load(PAIR, variant).Evaluator()

    def track_bytes(self, variant: str) -> int:
        return sys.getsizeof(self.evaluator.visitors)


class CallingReduce:
    """A two-output reduce that builds a table and dispatches twice for every element."""

    params = [[32, 128, 512], VARIANTS]
    param_names = ["elements", "variant"]

    def setup(self, elements: int, variant: str) -> None:
        self.evaluator_class = load(PAIR, variant).Evaluator
        self.workload = _workload(_CALLING_REDUCE, elements)

    def time_evaluate(self, elements: int, variant: str) -> None:
        self.evaluator_class().evaluate(*self.workload)


class PlainReduce:
    """A maximum of 512 elements: two tables in all and a dispatch each, so no gain is expected."""

    params = [VARIANTS]
    param_names = ["variant"]

    def setup(self, variant: str) -> None:
        self.evaluator_class = load(PAIR, variant).Evaluator
        self.workload = _workload(_PLAIN_REDUCE, 512)

    def time_evaluate(self, variant: str) -> None:
        self.evaluator_class().evaluate(*self.workload)


class Default:
    """The calling reduce on whichever evaluator the commit exports."""

    def setup(self) -> None:
        self.evaluator_class = load(PAIR).Evaluator
        self.workload = _workload(_CALLING_REDUCE, 512)

    def time_default(self) -> None:
        self.evaluator_class().evaluate(*self.workload)
