"""Whether a case's rounds are evidence."""

import pytest
from msgspec.structs import replace

from pairbench.measure.case.review import Doubt, Keep, Switch, after_trouble, review
from pairbench.measure.case.samples import Sample, Taken
from pairbench.records.protocol import Protocol

LOCKSTEP = Protocol(pairing="lockstep", why="")
TURNS = Protocol(pairing="turns", why="")


def sides(ratio, levels=(1.0,) * 4, unseen=()):
    waits = [*unseen, *[0.0] * len(levels)]
    return {
        "base": [Sample(each, wall=each) for each in levels],
        "head": [Sample(ratio * v, wall=v, unseen=u) for v, u in zip(levels, waits, strict=False)],
    }


def taken(paired, alone, **more):
    return Taken(sides(paired, **more), sides(alone) if alone else {})


@pytest.mark.parametrize(
    ("protocol", "rounds", "expected"),
    [
        (LOCKSTEP, [taken(1, 1.02)], Keep),
        (LOCKSTEP, [taken(1, 1.05)], Doubt),
        (LOCKSTEP, [taken(1, 1.05), taken(1, 0.97)], Keep),
        (LOCKSTEP, [taken(1, 1.05)] * 4, "turns"),
        (TURNS, [taken(1, 1.05)] * 4, "apart"),
        (replace(TURNS, sliced=True), [taken(1, 1.05)] * 4, "turns"),
        (TURNS, [taken(30, 36)] * 4, Keep),
        (TURNS, [taken(1, 1.2, levels=(0.8, 1, 1.3, 0.9))], Keep),
        (TURNS, [taken(1, 1.2, levels=(0.8, 1, 1.3, 0.9))] * 40, "apart"),
        (TURNS, [taken(1, None)], Keep),
        (replace(TURNS, reaches_outside=True), [taken(1, None)], Doubt),
        (LOCKSTEP, [taken(1, 1, unseen=[0.5])], Keep),
        (LOCKSTEP, [taken(1, 1, unseen=[0.5] * 3)], "turns"),
        (LOCKSTEP, [taken(1, 1, levels=(0.5,) * 4)], Doubt),
        (LOCKSTEP, [taken(1, 1, levels=(0.5,) * 4)] * 2, "turns"),
    ],
    ids=[
        "agrees",
        "disagrees once",
        "by chance",
        "lockstep misleads",
        "turns mislead",
        "slices mislead",
        "a large change is never exact",
        "the machine drifts",
        "drift averages out",
        "needs no control",
        "needs a control",
        "one wait",
        "many waits",
        "a slow spell or a deadline",
        "a deadline",
    ],
)
def test_review(protocol, rounds, expected):
    verdict = review(protocol, rounds, 0.03)
    assert (verdict.protocol.pairing if isinstance(verdict, Switch) else type(verdict)) == expected


@pytest.mark.parametrize(
    ("protocol", "shortcuts", "hopeless", "pairing"),
    [
        (None, True, False, "turns"),
        (LOCKSTEP, True, False, "turns"),
        (TURNS, True, False, "turns"),
        (TURNS, False, False, "apart"),
        (None, True, True, "apart"),
    ],
)
def test_each_try_after_trouble_is_more_careful(protocol, shortcuts, hopeless, pairing):
    before = protocol and replace(protocol, setup_once=True)
    after = after_trouble(before, "it died", shortcuts, hopeless)
    assert (after.pairing, after.setup_once) == (pairing, False)
