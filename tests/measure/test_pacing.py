"""The length of samples and rounds."""

from pairbench.measure.rounds.pacing import SAMPLE_TIME, Pace, Sample, choose_pace, wants_pair


def alone(seconds, plain=True, first=None):
    return Sample(value=seconds, wall=seconds, cpu=seconds, plain=plain, first=first or seconds)


def test_sides_make_the_same_number_of_calls_unless_they_differ_greatly():
    call = SAMPLE_TIME / 100
    close = choose_pace({"base": alone(call), "head": alone(10 * call)})
    apart = choose_pace({"base": alone(call), "head": alone(1000 * call)})
    assert (close.numbers, apart.numbers) == ({"base": 100, "head": 100}, {"base": 100, "head": 2})


def test_only_long_calls_of_one_busy_thread_share_a_cpu():
    assert choose_pace({"base": alone(1), "head": alone(1)}).shares_cpu
    assert not choose_pace({"base": alone(1, plain=False), "head": alone(1)}).shares_cpu
    assert not choose_pace({"base": alone(0.001), "head": alone(0.001)}).shares_cpu


def test_a_call_that_spins_until_a_deadline_is_found_out():
    pace = choose_pace({"base": alone(1), "head": alone(1)})
    assert pace.confirms_sharing({"base": alone(0.9), "head": alone(0.9)})
    assert not pace.confirms_sharing({"base": alone(0.5), "head": alone(0.5)})


def test_a_long_call_is_warmed_if_its_first_differs_or_it_may_have_changed():
    assert not choose_pace({"base": alone(1), "head": alone(1, first=2)}).skips_warmup
    pace = choose_pace({"base": alone(1), "head": alone(1)})
    assert pace.skips_warmup
    pace.observe({"base": [alone(1)], "head": [alone(1.1)]}, 0.03)
    assert not pace.skips_warmup


def test_rounds_stay_long_while_only_some_calls_pay():
    pace = Pace({}, {})

    def goes_on():
        return wants_pair(pace, [0.0] * 4, 0.03, spent=0.03, overhead=0.0)

    assert goes_on()
    pace.observe({"base": [alone(1)] * 20, "head": [alone(1)] * 19 + [alone(21)]}, 0.03)
    assert goes_on()
    pace.observe({"base": [alone(1)] * 20, "head": [alone(1)] * 20}, 0.03)
    assert not goes_on()


def test_a_disturbed_calibration_does_not_last():
    call = SAMPLE_TIME / 12
    pace = choose_pace({"base": alone(call), "head": alone(0.03)})
    assert pace.numbers == {"base": 12, "head": 1}
    # A sample of one call is cold, and so looks slower than it is.
    pace.observe({"base": [alone(call)], "head": [alone(4 * call)]}, 0.03)
    assert pace.numbers == {"base": 12, "head": 12}


def test_only_the_wait_that_hooks_cannot_explain_is_taken_off():
    preempted = {"plain": True, "preempted": True, "wall_clock": True}
    assert Sample(value=5, wall=5, cpu=2, **preempted).lost == 3
    assert Sample(value=1, wall=9, cpu=4, **preempted).lost == 0
    assert Sample(value=5, wall=5, cpu=2, **preempted | {"plain": False}).lost == 0
