"""Which calls are taken to fill a cache, and so get up to a second to do it."""

import itertools

import pytest

from pairbench.measure.worker.adapter import Timed
from pairbench.measure.worker.sampling.settling import _Series
from pairbench.measure.worker.sampling.timing import TimeSampler


@pytest.mark.parametrize("caches", [False, True])
def test_a_setup_whose_objects_hold_each_other_is_no_cache(caches):
    state, cache, keys = {}, {}, itertools.count()

    def set_up():
        nodes = state["nodes"] = []
        nodes.extend([nodes] for _ in range(1000))

    def call():
        if caches:
            cache[next(keys)] = [[], []]

    set_up()
    series = _Series(TimeSampler(Timed(call, set_up, calls_per_reset=1)), 1, 0)
    series.run(0)
    assert series.keeps_objects(0.02) == caches
