"""The step search's statistics, against SciPy and by simulation."""

import math

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from pairbench.stats.steps.ranks import rank_log_p
from pairbench.stats.steps.records import Track
from pairbench.stats.steps.shared_noise import shared_noise
from pairbench.stats.steps.tracks import track_steps

NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_t(2, size=shape),
    "two modes": lambda rng, shape: rng.normal(size=shape) + 20 * (rng.random(shape) < 0.4),
    "ties": lambda rng, shape: 1.0 * (rng.random(shape) < 0.15),
}


@pytest.mark.parametrize(("left", "right", "shift"), [(2, 40, 5), (5, 5, 4), (12, 30, 1.5)])
def test_the_rank_test_agrees_with_scipy(left, right, shift):
    rng = np.random.default_rng(0)
    reference = mannwhitneyu(rng.normal(size=left), rng.normal(shift, size=right), method="exact")
    ours = rank_log_p(int(reference.statistic), left, right)
    assert math.exp(ours) == pytest.approx(reference.pvalue)


@pytest.mark.parametrize("noise", NOISES)
def test_noise_alone_rarely_gives_a_step(noise):
    values = NOISES[noise](np.random.default_rng(0), (600, 60))
    found = track_steps([Track(row) for row in values])
    assert sum(any(step.confirmed for step in steps) for steps in found) <= 6


@pytest.mark.parametrize("noise", ["normal", "heavy tails"])
def test_intervals_and_ranges_hold_the_truth(noise):
    values = NOISES[noise](np.random.default_rng(0), (300, 120))
    values[:, 50:] += 2.5
    found = [steps[0] for steps in track_steps([Track(row) for row in values]) if steps]
    assert len(found) > 290
    assert 0.91 < np.mean([step.size.low <= 2.5 <= step.size.high for step in found]) < 0.99
    assert np.mean([step.last_old < 50 <= step.first_new for step in found]) > 0.91


def test_a_step_that_is_small_beside_the_modes_of_its_noise_is_placed_well():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 200)) + 100 * (rng.random((60, 200)) < 0.4)
    values[:, 100:] += 4
    found = [steps[0] for steps in track_steps([Track(row) for row in values]) if steps]
    assert len(found) > 40
    assert np.mean([abs(step.position - 100) <= 3 for step in found]) > 0.9


def test_steps_do_not_pass_for_wandering_noise_and_hide_each_other():
    positions, rng = [12, 26, 40, 54], np.random.default_rng(0)
    jumps = np.zeros((50, 66))
    jumps[:, positions] = rng.choice([-1, 1], (50, 4)) * rng.uniform(5, 12, (50, 4))
    found = track_steps([Track(row) for row in rng.normal(jumps.cumsum(axis=1))])
    hits = [any(abs(s.position - at) <= 1 for s in steps) for steps in found for at in positions]
    assert np.mean(hits) > 0.9


def test_shared_noise_is_predicted_where_groups_of_cases_were_measured_at_different_commits():
    rng = np.random.default_rng(0)
    shared = rng.normal(1, 0.5, (100, 5)) @ rng.normal(0, 20, (5, 300))
    measured = np.repeat(rng.random((10, 300)) < 0.3, 10, axis=0)
    residuals = np.where(measured, rng.normal(shared), np.nan)
    # In the cases' own deviations. Three rounds of the fit leave over four.
    assert np.nanmean(np.abs(residuals - shared_noise(residuals))) < 2


def test_shared_noise_is_predicted_and_a_cases_own_step_is_not():
    rng = np.random.default_rng(0)
    shared = rng.uniform(0.5, 1.5, (20, 1)) * rng.normal(size=200)
    residuals = shared + rng.normal(0, 0.1, shared.shape)
    residuals[0] += np.repeat([-0.5, 0.5], 100)
    residuals[1, :30] = np.nan
    errors = shared_noise(residuals) - shared
    assert np.abs(errors[1:]).mean(axis=1).max() < 0.1
    assert abs(errors[0, 100:].mean() - errors[0, :100].mean()) < 0.1


def test_paired_noise_rarely_asks_for_a_comparison_and_a_small_step_does():
    values, errors = np.random.default_rng(0).normal(0, 0.0075, (200, 40)), np.full(40, 0.0075)

    def large(rows):
        found = track_steps([Track(row, errors=errors) for row in rows])
        return [[step for step in steps if abs(step.size.estimate) > 0.03] for steps in found]

    assert sum(map(bool, large(values))) <= 10
    values[:, 20:] += 0.04
    assert sum(any(s.last_old < 20 <= s.first_new for s in steps) for steps in large(values)) >= 190
