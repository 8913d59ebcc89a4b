from pairbench.stats.verdict.evidence import Evidence
from study.verdicts.replay import centered, replay_runs, shifted

# Clean rounds that happen to lean 6% towards head.
LEANING = [
    Evidence(value, value, 1.0, 1.0 + value, head_first=index % 2 == 0)
    for index, value in enumerate([0.04, 0.05, 0.06, 0.06, 0.07, 0.08])
]


def called_worse(pool):
    return sum(run["higher"] for run in replay_runs([pool], cases=1, runs=10))


def test_the_lean_of_a_pool_is_a_change_until_it_is_removed():
    assert called_worse(LEANING) == 10
    assert called_worse(centered(LEANING)) == 0


def test_a_change_added_to_a_centered_pool_is_found():
    assert called_worse(shifted(centered(LEANING), 1.05)) == 10
