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
