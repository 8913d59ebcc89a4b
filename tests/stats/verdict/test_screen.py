"""The screen's rule, by seeded simulation."""

import math
import random

import pytest

from pairbench.records.run import Rule
from pairbench.stats.verdict.evidence import Evidence
from pairbench.stats.verdict.screen import needs_closer_look, screen, suite_scatter

T = 0.03
# With fewer, a miss rate of 1.4% too often reads as over 2%.
RUNS = 1500


def evidence(value, error=0.003, pairs=20, total=None):
    return Evidence(
        value, value if total is None else total, 1, math.exp(value), False, error, pairs
    )


def ending(draw, ratio, scatter, error):
    def one(shift):
        return evidence(shift + draw.gauss(0, math.hypot(scatter, error)), error)

    rounds = [one(math.log(ratio))]
    borrowed = suite_scatter([*rounds, *(one(0) for _ in range(19))])
    while True:
        decision = screen(rounds, T, Rule(), borrowed)
        if decision.finding == "same" or needs_closer_look(decision, rounds, T):
            return decision.finding, len(rounds)
        rounds.append(one(math.log(ratio)))


@pytest.mark.parametrize(("scatter", "error"), [(0.003, 0.003), (0.01, 0.01), (0.03, 0.005)])
def test_it_clears_few_slowdowns_and_most_clean_cases(scatter, error):
    draw = random.Random(1)
    slower, clean = ([ending(draw, r, scatter, error)[0] for _ in range(RUNS)] for r in (1.05, 1))
    assert slower.count("same") <= 0.02 * RUNS
    assert clean.count("same") >= 0.9 * RUNS


@pytest.mark.parametrize(
    ("rounds", "finding", "closer"),
    [
        ([evidence(0.005)], "same", False),
        ([evidence(0.005, error=0.03)], "unsure", False),
        ([evidence(0.005, pairs=1)], "unsure", False),
        ([evidence(0.06)], "unsure", False),
        ([evidence(0.06)] * 2, "unsure", True),
        ([evidence(0.025)] * 4, "unsure", True),
        ([evidence(-3)], "unsure", True),
        ([evidence(0.2), evidence(-0.2)], "unsure", False),
        ([evidence(0.005), evidence(0.2, error=0.3)], "same", False),
        ([evidence(0, total=0.4)], "unsure", False),
        ([evidence(0, total=0.4)] * 3, "unsure", True),
    ],
)
def test_what_a_case_is_told(rounds, finding, closer):
    decision = screen(rounds, T, Rule(), 0.007)
    assert (decision.finding, needs_closer_look(decision, rounds, T)) == (finding, closer)


def test_a_suite_in_which_every_case_changed_is_soon_passed_on():
    rounds = [evidence(0.05)] * 3
    assert needs_closer_look(screen(rounds, T, Rule(), suite_scatter(rounds * 9)), rounds, T)


def test_it_never_shows_a_change():
    rounds = [evidence(1)._replace(head_first=n % 2 == 0) for n in range(30)]
    assert {screen(rounds, T, Rule(), scatter).finding for scatter in (None, 0.01)} == {"unsure"}


def test_a_few_changes_do_not_move_the_suites_scatter():
    firsts = [evidence(value) for value in (0.004, -0.004) * 10]
    assert suite_scatter([*firsts, evidence(3), evidence(2)]) < 1.01 * suite_scatter(firsts)
