"""The length of warm-ups, samples and rounds."""

import pytest

from pairbench.measure.rounds.pacing import (
    SAMPLE_TIME,
    Sample,
    Settling,
    choose_pace,
    numbers_for,
    settled_from,
)
from pairbench.measure.worker.clocks import Spent


def alone(seconds, plain=True, hooks=0.0):
    return Sample(value=seconds, wall=seconds, plain=plain, hooks=hooks)


def pace(base, head):
    sides = {"base": base, "head": head}
    samples = {side: own if isinstance(own, list) else [own] for side, own in sides.items()}
    return choose_pace(samples, Settling(), cold=False, threshold=0.03)


def test_sides_make_the_same_number_of_calls_unless_they_differ_greatly():
    call = SAMPLE_TIME / 100
    close, apart = pace(alone(call), alone(10 * call)), pace(alone(call), alone(1000 * call))
    assert (close.numbers, apart.numbers) == ({"base": 100, "head": 100}, {"base": 100, "head": 2})


def test_only_long_calls_of_one_busy_thread_share_a_cpu():
    assert pace(alone(1), alone(1)).shares_cpu
    assert not pace(alone(1, plain=False), alone(1)).shares_cpu
    assert not pace(alone(0.001), alone(0.001)).shares_cpu


def test_a_call_that_spins_until_a_deadline_is_found_out():
    found = pace(alone(1), alone(1))
    assert found.confirms_sharing({"base": alone(0.9), "head": alone(0.9)})
    assert not found.confirms_sharing({"base": alone(0.5), "head": alone(0.5)})


def test_rounds_are_long_where_only_some_calls_pay():
    flat = [alone(0.001)] * 100
    assert pace(flat, [*flat[1:], alone(0.021)]).least_calls == 100
    assert pace(flat, flat).least_calls == 0


def test_slow_setups_run_at_once_unless_a_short_call_would_start_cold():
    assert pace(alone(0.005, hooks=0.05), alone(0.005, hooks=0.05)).sets_up_together
    assert not pace(alone(0.0001, hooks=0.05), alone(0.0001, hooks=0.05)).sets_up_together


def test_a_disturbed_calibration_does_not_last():
    call = SAMPLE_TIME / 12
    assert pace(alone(call), alone(0.03)).numbers == {"base": 12, "head": 1}
    # A sample of one call is cold, and so looks slower than it is.
    later = numbers_for({"base": [alone(call)], "head": [alone(4 * call)]})
    assert later == {"base": 12, "head": 12}


def test_a_side_has_settled_once_it_reaches_its_last_level():
    assert settled_from([alone(5)] * 20 + [alone(1)] * 20, final=1) == 19
    assert settled_from([alone(1), alone(5)] + [alone(1)] * 20, final=1) == 0


@pytest.mark.parametrize(
    ("spent", "lost"),
    [
        (Spent(wall=5, cpu=2, elsewhere=0, blocked=False), 3),
        (Spent(wall=5, cpu=2, elsewhere=0, blocked=True), 0),
        (Spent(wall=5, cpu=2, elsewhere=3, blocked=False), 0),
    ],
)
def test_only_a_wait_that_the_call_did_not_choose_is_taken_off(spent, lost):
    assert spent.lost == lost
