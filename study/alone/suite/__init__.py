"""Benchmarks that pairing could get wrong. Each side's interpreter has its own module `subject`.

`calls` is for the plain loop: that many calls warm a case up, and as many are then timed. It holds
a whole number of the case's cycles.
"""

import subject


def work(milliseconds: float) -> None:
    sum(range(int(milliseconds * subject.STEPS_A_MILLISECOND)))
