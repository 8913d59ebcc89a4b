"""A verdict never contradicts the figures beside it, however the run was cut up."""

import math
import random
from collections import Counter

import pytest
from msgspec.structs import replace

from pairbench.records.progress import Silent
from pairbench.records.settings import Options
from pairbench.workflows.comparison.comparison import compare
from pairbench.workflows.comparison.journal import Journal
from tests.support.fake_engine import FakeEngine, benchmark, plan

SUITE = [benchmark(f"m.time_{name}") for name in "abc"]


def spells(draw, stop):
    """Any ratios, with spells in which one side is far slower, and an end in round `stop`."""
    ratios = {each.cases[0].name: draw.choice([1, 1, 1.04, 0.9, 1.3, 0.6, 3]) for each in SUITE}
    offset, wild = draw.choice([0, 0, -2]), draw.choice([0, 0.2, 0.5])

    def value(target):
        if len(engine.rounds) == stop[0]:
            raise KeyboardInterrupt
        if target.build.executable == "base":
            return 1 + offset
        ratio = ratios[target.case.name]
        return ratio ** (6 if draw.random() < wild else 1) + offset

    engine = FakeEngine(SUITE, value, noise=draw.choice([0, 0.005, 0.03]))
    return engine


def check(case):
    bounds, nothing = (case.interval, 1) if case.ratio else (case.difference_interval, 0)
    if case.verdict == "worse":
        assert bounds[0] > nothing
    elif case.verdict == "better":
        assert bounds[1] < nothing
    elif case.verdict == "same" and case.ratio:
        assert max(abs(math.log(each)) for each in bounds) <= 1.6 * math.log1p(case.threshold)
    elif case.verdict == "unmeasured":
        assert bounds is None
    if bounds:
        assert bounds[0] <= (case.ratio or case.difference) <= bounds[1]


def test_every_verdict_agrees_with_its_interval(tmp_path):
    seen = Counter()
    for seed in range(40):
        draw, stop = random.Random(seed), [0]
        engine, path = spells(draw, stop), tmp_path / f"{seed}.json"
        options = Options(seed=seed, budget=draw.choice([1.0, 5.0]))
        for stop[0] in (draw.randint(1, 8), draw.randint(9, 14), None):
            journal = Journal(path, resume=True)
            for case in compare(engine, plan(tmp_path, options=options), Silent(), journal).cases:
                check(case)
                seen[case.verdict] += 1
    assert min(seen[verdict] for verdict in ("worse", "better", "same", "unsure")) > 10


@pytest.mark.parametrize("ratio", [1.0, 1.2])
def test_resuming_does_not_lift_a_doubt_of_the_control(tmp_path, ratio):
    class Doubting(FakeEngine):
        def round(self, jobs, seed):
            return (replace(outcome, doubted=True) for outcome in super().round(jobs, seed))

    engine = Doubting(SUITE[:1], lambda target: ratio if target.build.executable == "head" else 1)
    planned = plan(tmp_path, options=Options(seed=1, budget=2.0))
    for _ in range(2):
        run = compare(engine, planned, Silent(), Journal(tmp_path / "run.json", resume=True))
        assert run.cases[0].verdict == "unsure"
