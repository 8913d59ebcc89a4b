"""The stopping rule, by seeded simulation."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pairbench.records.run import Round, Rule
from pairbench.stats.verdict.estimate import estimate, t_quantile
from pairbench.stats.verdict.evidence import Evidence, weigh
from pairbench.stats.verdict.rule import decide, outlook

T = 0.03
#: What one process adds to its log time.
NOISES = {
    "normal": lambda draw: draw.gauss(0, 0.025),
    "heavy-tailed": lambda draw: draw.gauss(0, 0.4 if draw.random() < 0.05 else 0.015),
    "two-level": lambda draw: draw.choice([0.0, 0.04]),
}


def evidence(base, head, head_first=False):
    return weigh(Round(base=[base], head=[head], head_first=head_first))


def run_case(draw, noise, ratio, family, most=150, order_effect=1.0):
    rounds = []
    while True:
        drift, head_first = draw.gauss(0, 0.01), draw.random() < 0.5
        base, head = (math.exp(drift + noise(draw)) for _ in range(2))
        rounds.append(
            evidence(base, head * ratio * order_effect ** (1 if head_first else -1), head_first)
        )
        decision = decide(rounds, T, Rule(family=family))
        if decision.finding != "unsure" or len(rounds) == most:
            return decision, len(rounds)


def share(finding, trials, noise, ratio, family, **more):
    draw = random.Random(1)
    found = [run_case(draw, noise, ratio, family, **more)[0].finding for _ in range(trials)]
    return found.count(finding) / trials


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
class TestUnderNoise:
    @pytest.mark.parametrize("layout_shift", [1.0, 1.01])
    def test_false_alarms(self, noise, layout_shift):
        assert share("higher", 500, noise, layout_shift, family=1) <= 0.01

    def test_power(self, noise):
        assert share("higher", 300, noise, 1.05, family=10) >= 0.95

    @pytest.mark.parametrize("ratio", [1.0, 1.05])
    def test_coverage(self, noise, ratio):
        draw = random.Random(2)
        found = [run_case(draw, noise, ratio, 10)[0].estimate for _ in range(600)]
        assert sum(each.low <= math.log(ratio) <= each.high for each in found) / 600 >= 0.98


def test_noise_far_above_the_threshold_gives_no_false_alarms():
    assert share("higher", 400, lambda draw: draw.choice([0, 0.7]), 1, family=1, most=25) <= 0.01


def test_an_effect_of_going_first_is_no_change():
    assert share("higher", 400, lambda draw: 0, 1, family=1, most=25, order_effect=1.5) <= 0.01


@pytest.mark.parametrize(("family", "rounds"), [(1, 5), (10, 7), (1000, 11)])
def test_a_plain_change_needs_few_rounds(family, rounds):
    seen = [evidence(1, 2, head_first=n % 2 == 0) for n in range(rounds)]
    assert decide(seen, T, Rule(family=family)).finding == "higher"
    early = decide(seen[:-1], T, Rule(family=family))
    assert early.finding == "unsure"
    assert outlook(early, seen[:-1], T, Rule(family=family)) == (rounds, None)


def test_a_cost_that_only_some_calls_pay_is_found():
    round_ = Round(base=[1.0] * 10, head=[1.0] * 9 + [6.0])
    decision = decide([weigh(round_)] * 20, T, Rule())
    assert (decision.finding, decision.intermittent) == ("higher", True)
    assert math.exp(decision.estimate.center) == pytest.approx(1.5)
    assert decide([weigh(round_)] * 5, T, Rule()).finding == "unsure"


def test_preempted_pairs_are_left_out_while_they_are_few():
    samples = {"base": [1.0, 1.0, 1.0], "head": [1.0, 9.0, 9.0]}
    assert weigh(Round(**samples, preempted=[2])).value == pytest.approx(math.log(3))
    assert weigh(Round(**samples, preempted=[1, 2])).value == pytest.approx(math.log(9))
    corrected = weigh(Round(**samples, preempted=[1, 2], lost=[(0, 8), (0, 8)]))
    assert (corrected.value, corrected.total) == (0, 0)


def test_the_threshold_that_an_unsure_case_could_hold_does_hold():
    draw = random.Random(3)
    rounds = [evidence(1, math.exp(draw.gauss(0, 0.2))) for _ in range(12)]
    ahead = outlook(decide(rounds, T, Rule()), rounds, T, Rule())
    assert ahead.rounds > 50
    assert decide(rounds, ahead.threshold * 1.001, Rule()).finding == "same"
    assert decide(rounds, ahead.threshold * 0.99, Rule()).finding == "unsure"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.floats(-1e6, 1e6)] * 2, st.booleans()), min_size=1, max_size=30))
def test_swapping_the_sides_mirrors_the_finding(pairs):
    def finding(ordered):
        rounds = [Evidence(h - b, h - b, b, h, first) for b, h, first in ordered]
        return decide(rounds, T, Rule(), by_difference=True).finding

    mirror = {"higher": "lower", "lower": "higher"}
    found = finding(pairs)
    assert finding([(h, b, first) for b, h, first in pairs]) == mirror.get(found, found)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 501])
def test_t_quantiles_agree_with_scipy(freedom):
    assert t_quantile(freedom, 0.99) == pytest.approx(stats.t.ppf(0.995, freedom))


def test_the_estimate_agrees_with_scipy():
    values = [0.3, -1.2, 0.8, 9.0, 0.1, 0.5, -0.4, 0.2, 0.9, -7.0]
    assert estimate(values, 0.99).center == pytest.approx(stats.trim_mean(values, 1 / 6))
    few = estimate(values[:4], 0.99)
    assert (few.low, few.high) == pytest.approx(
        tuple(stats.ttest_1samp(values[:4], 0).confidence_interval(0.99))
    )
