import numpy as np
import pytest
from scipy import stats

from pairbench.records.run import Rule
from pairbench.stats.verdict.unpaired import judge_unpaired


def processes(random, count, level=1.0, spread=0.05):
    """Each process has its own luck, which its three values share."""
    luck = random.normal(0, spread, (count, 1))
    return (level * np.exp(luck + random.normal(0, 0.001, (count, 3)))).tolist()


def test_the_interval_agrees_with_scipy():
    random = np.random.default_rng(1)
    base, head = processes(random, 20), processes(random, 13, 1.1, 0.02)
    logs = [np.log(np.median(side, axis=1)) for side in (head, base)]
    theirs = stats.ttest_ind(*logs, equal_var=False, trim=0.1).confidence_interval(0.99)
    assert judge_unpaired(base, head, 0.03, Rule()).interval == pytest.approx(np.exp(theirs))


def test_a_process_counts_once_so_its_luck_is_no_change():
    random = np.random.default_rng(2)
    pairs = [
        (processes(random, 10, spread=0.1), processes(random, 10, spread=0.1)) for _ in range(400)
    ]
    ours = sum(judge_unpaired(*pair, 0.03, Rule()).outcome == "higher" for pair in pairs)
    pooled = sum(
        stats.ttest_ind(np.ravel(head), np.ravel(base), alternative="greater").pvalue < 0.01
        for base, head in pairs
    )
    assert ours <= 10
    assert pooled > 25


@pytest.mark.parametrize(
    ("level", "spread", "outcome"),
    [(1.2, 0.03, "higher"), (0.8, 0.03, "lower"), (1.01, 0.01, "same"), (1.0, 0.2, "unsure")],
)
def test_outcomes(level, spread, outcome):
    random = np.random.default_rng(3)
    sides = processes(random, 20, 1.0, spread), processes(random, 20, level, spread)
    assert judge_unpaired(*sides, 0.03, Rule(family=50)).outcome == outcome


def test_values_that_repeat_exactly():
    assert judge_unpaired([[8.0]] * 3, [[16.0]] * 3, 0.03, Rule()).outcome == "higher"
    assert judge_unpaired([[8.0]] * 3, [[8.0]] * 3, 0.03, Rule()).outcome == "same"


def test_one_process_proves_nothing_however_many_values_it_has():
    found = judge_unpaired([[1.0] * 99], [[2.0] * 99], 0.03, Rule())
    assert (found.outcome, found.interval) == ("unsure", None)


def test_a_verdict_agrees_with_its_interval():
    random = np.random.default_rng(4)
    sides = ((processes(random, 3, 1, 0.3), processes(random, 3, 3, 0.3)) for _ in range(150))
    found = [judge_unpaired(*each, 0.03, Rule()) for each in sides]
    lows = [each.interval[0] for each in found if each.outcome == "higher"]
    assert lows
    assert min(lows) > 1


def test_a_cost_in_each_processs_first_value_counts():
    random = np.random.default_rng(5)
    base, head = processes(random, 20, spread=0.01), processes(random, 20, spread=0.01)
    found = judge_unpaired(base, [[2 * a, b, c] for a, b, c in head], 0.03, Rule())
    assert (found.outcome, found.intermittent) == ("higher", True)
    assert found.head / found.base == pytest.approx(4 / 3, rel=0.02)
    assert not judge_unpaired(base, head, 0.03, Rule()).intermittent
