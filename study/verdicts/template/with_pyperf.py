"""The ten benchmarks, for pyperf."""

import pyperf
from subject import arrays, compiled, inputs, interpreted
from subject.units import UNITS

SETUPS = {
    "dicts": inputs.words,
    "sorting": inputs.numbers,
    "parsing": inputs.document,
    "memory_bound": arrays.large,
}

runner = pyperf.Runner()
for kind in UNITS:
    module = next(each for each in (interpreted, compiled, arrays) if hasattr(each, kind))
    runner.bench_func(kind, getattr(module, kind), *([SETUPS[kind]()] if kind in SETUPS else []))
