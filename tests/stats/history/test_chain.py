import math
import random

import pytest

from pairbench.records.anchored import Level, Shift
from pairbench.stats.history.chain import carry, interval
from pairbench.stats.verdict.estimate import estimate


def test_reaches_add_in_quadrature():
    level = carry(Level(value=2.0, relative=0.03), Shift(center=math.log(1.5), reach=0.04))
    assert interval(level) == pytest.approx((3 * math.exp(-0.05), 3 * math.exp(0.05)))


def test_a_difference_keeps_the_anchors_doubt():
    anchor = Level(value=100.0, relative=math.log(1.03))
    level = carry(anchor, Shift(center=-100, reach=4, by_difference=True))
    assert interval(level) == pytest.approx((-5, 5))


@pytest.mark.parametrize("spreads", [(0.03, 0.03, 0.03), (0.1, 0.01)])
def test_a_chain_of_four_round_links_holds_the_truth_99_times_in_100(spreads):
    draw, misses, trials = random.Random(0), 0, 3000
    for _ in range(trials):
        level = Level(value=1.0)
        for spread in spreads:
            found = estimate([draw.gauss(0, spread) for _ in range(4)], 0.99)
            level = carry(level, Shift(center=found.center, reach=found.reach))
        low, high = interval(level)
        misses += not low <= 1 <= high
    assert misses <= 0.01 * trials
