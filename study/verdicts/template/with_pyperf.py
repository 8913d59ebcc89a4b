"""The ten benchmarks, for pyperf."""

import pyperf
from subject import arrays, compiled, interpreted
from subject.units import UNITS

runner = pyperf.Runner()
for kind in UNITS:
    module = next(each for each in (interpreted, compiled, arrays) if hasattr(each, kind))
    runner.bench_func(kind, getattr(module, kind))
