import numpy as np
import pytest

from pairbench.records.history import Series
from pairbench.stats.history.marked import move_at, typical_scatter


def series_of(values, reach=np.nan):
    values = np.asarray(values, dtype=float)
    low, high = values * (1 - reach), values * (1 + reach)
    failed = np.zeros(len(values), dtype=bool)
    return Series(id="a", name="a", params={}, values=values, low=low, high=high, failed=failed)


@pytest.mark.parametrize("position", [1, 5, 9])
def test_the_interval_holds_the_true_step_about_95_times_in_100(position):
    random = np.random.default_rng(position)
    held = 0
    for _ in range(400):
        noise = random.lognormal(0, 0.1, (20, 10))
        stepped = series_of(noise[0] * np.where(np.arange(10) >= position, 0.8, 1))
        scatter = typical_scatter(map(series_of, noise))
        low, high = move_at(stepped, position, range(10), scatter).interval
        held += low <= 0.8 <= high
    assert 370 <= held <= 395


def test_two_results_are_judged_by_their_stored_intervals():
    assert move_at(series_of([1, 0.9], reach=0.01), 1, range(2), 0).clear
    assert not move_at(series_of([1, 0.9], reach=0.2), 1, range(2), 0).clear


def test_results_beyond_another_step_are_left_out():
    assert move_at(series_of([9, 2, 1, 7]), 2, range(1, 3), 0).ratio == pytest.approx(0.5)


def test_a_side_without_results_gives_no_answer():
    assert move_at(series_of([np.nan, 1, 1]), 1, range(3), 0.1) is None
