"""One chance run of results must not confirm a step in many related cases at once."""

import numpy as np
import pytest

from pairbench.workflows.changes.search import find_changes
from study.steps.generated import case_name, commit_hash, history_of

pytestmark = pytest.mark.filterwarnings("error")


def quiet(seed, cases=40, commits=60):
    return np.random.default_rng(seed).normal(0, 0.01, (cases, commits))


def search(logs, new_machine=None):
    history = history_of(np.exp(logs))
    if new_machine:
        kinds = ["new" if at >= new_machine else "old" for at in range(logs.shape[1])]
        history.timelines[0].params = [{"cpu": kind} for kind in kinds]
    return find_changes(history)


@pytest.mark.parametrize("seed", range(3))
def test_a_kind_of_result_that_came_singly_is_unsure_when_it_comes_twice(seed):
    logs = quiet(seed)
    logs[:8, [22, 38, 58, 59]] += np.linspace(0.2, 0.4, 8)[:, None]
    found = search(logs)
    assert (found.changes, len(found.unconfirmed)) == ([], 8)


@pytest.mark.parametrize(("earlier", "results"), [([], 2), ([22, 38], 6)])
def test_a_crowds_step_is_confirmed_once_chance_cannot_explain_it(earlier, results):
    logs = quiet(0)
    logs[:8, [*earlier, *range(60 - results, 60)]] += np.linspace(0.2, 0.4, 8)[:, None]
    assert [change.commit for change in search(logs).changes] == [commit_hash(60 - results)] * 8


@pytest.mark.parametrize("seed", range(3))
def test_slow_results_of_a_crowd_do_not_explain_away_three_quick_ones_in_a_row(seed):
    logs = quiet(seed, commits=21) / 2
    logs[:8, [8, 15]] += np.linspace(0.1, 0.2, 8)[:, None]
    logs[:8, 3:] += 0.1
    listed = [change.id for change in search(logs).changes if change.commit == commit_hash(3)]
    assert sorted(listed) == [case_name(row) for row in range(8)]


def test_one_result_on_a_new_machine_confirms_no_step_of_a_case():
    logs = quiet(0)
    logs[:, 57:] += 0.2
    logs[0, 57] += 1
    logs[0, 58:] = np.nan
    found = search(logs, new_machine=57)
    assert (found.changes, [change.id for change in found.unconfirmed]) == ([], [case_name(0)])


def test_a_case_that_jumps_one_commit_after_a_new_machine_is_listed():
    logs = quiet(0)
    logs[:, 30:] += 0.2
    logs[0, 31:] -= 2
    (change,) = search(logs, new_machine=30).changes
    assert (change.id, change.ratio) == (case_name(0), pytest.approx(np.exp(-2), rel=0.03))
