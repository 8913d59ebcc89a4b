"""The length of samples and rounds."""

import math
import random
from statistics import fmean, median, stdev

import pytest

from pairbench.measure.case.pacing import ROUND_TIME, TURN, numbers, wants_pair
from pairbench.measure.case.samples import Estimate, Limits, Sample, as_round, median_error
from pairbench.measure.worker.sampling.clocks import Spent
from pairbench.stats.verdict.evidence import weigh

CALL = TURN / 100
NOISY = [0.1, -0.1, 0.05, -0.05]


@pytest.mark.parametrize(
    ("head", "step", "expected"),
    [(10 * CALL, 1, (100, 100)), (1000 * CALL, 1, (100, 5)), (CALL, 30, (90, 90))],
)
def test_sides_make_the_same_number_of_calls_unless_they_differ_greatly(head, step, expected):
    alone = {"base": [Sample(CALL, wall=CALL)], "head": [Sample(head, wall=head)]}
    limits = dict.fromkeys(alone, Limits(step=step))
    assert tuple(numbers(alone, limits, TURN).values()) == expected


@pytest.mark.parametrize(
    ("logs", "spent", "overhead", "screening", "wanted"),
    [
        ([0], 9, 1, True, True),
        ([0], 9, 1, False, False),
        ([0] * 4, ROUND_TIME / 2, 0, True, True),
        ([0] * 4, ROUND_TIME, 9, True, False),
        (NOISY, 99, 9, True, True),
        (NOISY * 2, 26, 9, True, True),
        (NOISY * 2, 27, 9, True, False),
        ([0.01], 2, 1, False, True),
        ([1], 2, 1, False, False),
        ([1 + each for each in NOISY], 0, 9, False, False),
        ([-1 - each for each in NOISY], 0, 9, False, False),
    ],
)
def test_when_a_round_ends(logs, spent, overhead, screening, wanted):
    pairs = {"base": [Sample(1)] * len(logs), "head": [Sample(math.exp(x)) for x in logs]}
    assert wants_pair(Estimate.of(pairs), 0.03, spent, overhead, screening) == wanted


def test_the_effect_of_going_first_is_no_noise_where_the_order_alternates():
    pairs = {"base": [Sample(1)] * 7, "head": [Sample(1.1 ** (-1) ** n) for n in range(7)]}
    assert Estimate.of(pairs, alternating=True) == pytest.approx((0, 0, 7))
    assert weigh(as_round(pairs, True, 1.0)).value == pytest.approx(0)


def test_slow_calls_in_every_third_pair_leave_an_alternating_rounds_value_alone():
    head = [Sample(1.5 if n % 3 == 0 else 1) for n in range(12)]
    assert Estimate.of({"base": [Sample(1)] * 12, "head": head}, alternating=True).value == 0


@pytest.mark.parametrize("count", [5, 20, 100])
@pytest.mark.parametrize("outliers", [0, 0.05])
def test_a_medians_error_is_its_scatter(count, outliers):
    draw = random.Random(1)
    rounds = [
        [draw.gauss(0, 3 if draw.random() < outliers else 1) for _ in range(count)]
        for _ in range(500)
    ]
    ratio = fmean(map(median_error, rounds)) / stdev(map(median, rounds))
    assert abs(math.log(ratio)) < 0.35


@pytest.mark.parametrize(
    ("spent", "lost", "unseen"),
    [
        (Spent(wall=5, cpu=2, elsewhere=0, waits=0), 3, 0),
        (Spent(wall=5, cpu=2, elsewhere=0, waits=1), 0, 3),
        (Spent(wall=5, cpu=5, elsewhere=4, waits=0), 0, 4),
    ],
)
def test_only_a_wait_that_the_call_did_not_choose_is_taken_off(spent, lost, unseen):
    assert (spent.lost, spent.unseen) == (lost, unseen)
