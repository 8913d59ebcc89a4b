"""A case says nothing of the machine where it was not measured, or across a change of method."""

import math

import numpy as np
import pytest

from pairbench.stats.steps.records import Track
from pairbench.stats.steps.suite import search_suite

pytestmark = pytest.mark.filterwarnings("error")

SMALLEST = math.log(1.03)


def growing_suite(seed, quick=slice(0)):
    """Ten cases on three kinds of runner, which twenty others join at commit 70.

    The tests use seeds whose runners are unlucky enough to look like a step.
    """
    rng = np.random.default_rng(seed)
    runners = rng.choice([0, 0.2, 0.4], 120)
    runners[quick] = 0
    runners += rng.normal(0, 0.02, 120)
    logs = rng.normal(0, 0.01, (30, 120)) + rng.uniform(0.7, 1.3, (30, 1)) * runners
    logs[10:, :70] = np.nan
    return logs


def search(logs, breaks=()):
    found = search_suite([Track(row, breaks) for row in logs], len(logs), (), SMALLEST)
    steps = [
        (case, step.position)
        for case, own in enumerate(found.steps)
        for step in own
        if abs(step.size.estimate) > SMALLEST
    ]
    return steps, found.moves


@pytest.mark.parametrize("seed", [23, 32])
def test_a_run_of_quick_runners_is_no_gain_of_the_few_cases_that_were_measured(seed):
    logs = growing_suite(seed, quick=slice(40, 52))
    logs[:10, 70:] = np.nan
    logs[0, 20:] += 0.1
    assert search(logs)[0] == [(0, 20)]


@pytest.mark.parametrize("seed", [1001, 1010, 1013])
def test_old_cases_do_not_step_where_new_ones_join(seed):
    assert search(growing_suite(seed))[0] == []


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_runner_just_before_a_change_of_method_is_no_lasting_move(seed):
    logs = np.random.default_rng(seed).normal(0, 0.01, (20, 60))
    logs[:, 29] += 0.4
    assert search(logs, breaks=[30]) == ([], [])


def two_odd_runners(seed, slowdown=0.0):
    """Results 29 and 30 come from a slow runner, on which case 0 loses less than the others."""
    rng = np.random.default_rng(seed)
    runners = rng.choice([0, 0.3], 60, p=[0.7, 0.3])
    runners[29:31] = 0.4
    logs = rng.normal(0, 0.004, (30, 60)) + runners
    logs[0, 29:31] += slowdown - 0.1
    return logs


@pytest.mark.parametrize("seed", range(3))
def test_two_results_before_a_change_of_method_prove_only_what_the_stored_values_show(seed):
    assert search(two_odd_runners(seed), breaks=[31])[0] == []
    assert search(two_odd_runners(seed, slowdown=1), breaks=[31])[0] == [(0, 29)]


@pytest.mark.parametrize("seed", range(3))
def test_the_first_two_results_prove_only_what_the_stored_values_show(seed):
    assert search(two_odd_runners(seed)[:, 29:])[0] == []
    assert search(two_odd_runners(seed, slowdown=1)[:, 29:])[0] == [(0, 2)]


@pytest.mark.parametrize(("slowdown", "confirmed"), [(0, False), (1, True)])
def test_the_newest_two_results_are_unsure_unless_the_stored_values_agree(slowdown, confirmed):
    tracks = list(map(Track, two_odd_runners(0, slowdown)[:, :31]))
    (step,) = search_suite(tracks, len(tracks), (), SMALLEST).steps[0]
    assert (step.position, step.confirmed) == (29, confirmed)
