"""From what the probe saw to a protocol."""

import pytest
from msgspec.structs import replace

from pairbench.measure.case.choose import choose, for_confirmation, may_repeat, repeats_alike
from pairbench.measure.case.samples import Calls, Limits, Observation, Outside, Sample
from pairbench.measure.engine import Job
from pairbench.records.protocol import Protocol

JOB = Job(key=0, environment="test", targets={})
LIMITS = Limits(timed=True, wall_clock=True, counts_cpu=True, resets=True)


def samples(call=0.001, setup=0.0, unseen=0.0):
    return [Sample(call, wall=call, hooks=setup, unseen=unseen)] * 4


def seen(base=None, **head):
    usual = Observation(limits=LIMITS, fresh=samples())
    return {"base": replace(usual, **(base or {})), "head": replace(usual, **head)}


def both(**fields):
    return seen(fields, **fields)


@pytest.mark.parametrize(
    ("observed", "pairing", "why"),
    [
        (seen(), "lockstep", "never wait"),
        (seen(fresh=samples(unseen=1e-4)), "turns", "calls wait"),
        (seen(fresh=[*samples(), *samples(unseen=1e-4)[:1]]), "lockstep", "never wait"),
        (seen(calls=Calls(clock_reads=2)), "lockstep", "never wait"),
        (seen(calls=Calls(clock_reads=900)), "turns", "watch the clock"),
        (seen(limits=replace(LIMITS, wall_clock=False)), "turns", "timer of its own"),
        (seen(limits=replace(LIMITS, counts_cpu=False)), "turns", "this system"),
        (both(limits=Limits(), fresh=()), "turns", "every call is a sample"),
        (seen(outside=Outside(gpu=True)), "turns", "GPU"),
        (seen(outside=Outside(used=("port 80",))), "lockstep", "never wait"),
        (both(outside=Outside(used=("port 80",))), "apart", "both sides use port 80"),
    ],
)
def test_the_pairing(observed, pairing, why):
    protocol = choose(observed, JOB, None)
    assert protocol.pairing == pairing
    assert why in protocol.why


@pytest.mark.parametrize(
    ("call", "cpu", "outside", "sliced"),
    [
        (1, 2, Outside(), True),
        (0.01, 0.02, Outside(), False),
        (1, 0.1, Outside(), False),
        (1, 2, Outside(gpu=True), False),
        (1, 2, Outside(changes=True), False),
    ],
)
def test_only_long_calls_of_busy_threads_are_sliced(call, cpu, outside, sliced):
    fresh = [Sample(call, wall=call, unseen=call / 2, cpu=cpu)]
    protocol = choose(both(fresh=fresh, outside=outside), JOB, None)
    assert (protocol.pairing, protocol.sliced) == ("turns", sliced)


def test_a_pairing_that_trouble_led_to_stays():
    assert choose(seen(), JOB, Protocol(pairing="turns", why="it died")).why == "it died"


@pytest.mark.parametrize(
    ("call", "outside", "at_once"),
    [(0.005, Outside(), True), (0.0001, Outside(), False), (0.005, Outside(written=9), False)],
)
def test_slow_setups_run_at_once_unless_the_call_is_short_or_they_write(call, outside, at_once):
    protocol = choose(both(fresh=samples(call, setup=0.05), outside=outside), JOB, None)
    assert (protocol.setups_at_once, protocol.reaches_outside) == (at_once, outside.written > 0)


@pytest.mark.parametrize(
    ("fresh", "job", "tried"),
    [
        (samples(setup=0.05), JOB, True),
        (samples(1e-6), JOB, True),
        (samples(setup=0.0001), JOB, False),
        (samples(setup=0.05), replace(JOB, setup_once=False), False),
        (samples(setup=0.05), replace(JOB, stage="confirm"), False),
    ],
)
def test_one_setup_is_tried_only_where_the_screen_would_gain(fresh, job, tried):
    assert may_repeat(both(fresh=fresh), job) == tried


@pytest.mark.parametrize(
    ("calls", "fresh", "alike"),
    [
        (Calls(), [0.010], False),
        (Calls(differing=0.0), [0.012], True),
        (Calls(differing=0.1), [0.010], False),
        (Calls(differing=0.0), [0.030], False),
        (Calls(differing=0.0), [0.030, 0.012, 0.030], True),
    ],
)
def test_a_repeated_call_must_do_the_same_work_in_about_the_same_time(calls, fresh, alike):
    fresh = [Sample(each, wall=each) for each in fresh]
    seen = Observation(limits=Limits(), calls=calls, fresh=fresh, repeated=samples(0.010))
    assert repeats_alike(seen) == alike


@pytest.mark.parametrize("setting", [None, True])
def test_a_confirmation_shares_a_setup_only_by_the_setting(setting):
    job = replace(JOB, setup_once=setting)
    protocol = choose(both(repeated=samples()), job, None)
    assert protocol.setup_once
    assert for_confirmation(protocol, job).setup_once == bool(setting)
