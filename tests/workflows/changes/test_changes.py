"""What `changes` makes of histories whose truth is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import binom

from pairbench.records.settings import BenchmarkSettings, Options, Settings
from pairbench.stats.steps.records import ALPHA
from pairbench.workflows.changes.search import find_changes
from study.steps.generated import case_name, commit_hash, history_of, timings

pytestmark = pytest.mark.filterwarnings("error")


def suite(cases=20, commits=80, noise="quiet", seed=1):
    return timings(noise, cases, commits, np.random.default_rng(seed))


def steps(found):
    """Each change as its row and its position."""
    at = {commit.hash: i for i, commit in enumerate(found.commits)}
    return sorted((int(change.id[-4:]), at[change.commit]) for change in found.changes)


def paired(values, half_width):
    history = history_of(np.array(values, dtype=float))
    history.timelines[0].paired = True
    for series in history.timelines[0].series:
        series.low, series.high = series.values * (1 - half_width), series.values * (1 + half_width)
    return history


def tracked(values, unit="unit"):
    history = history_of(np.array([values], dtype=float))
    history.timelines[0].series[0].unit, history.timelines[0].series[0].type = unit, "track"
    return history


def test_a_step_has_its_size_commit_and_range():
    values = suite()
    values[3, 50:] *= 1.2
    (change,) = find_changes(history_of(values)).changes
    assert (change.id, change.verdict, change.shape) == (case_name(3), "worse", "step")
    assert change.commit_range == (commit_hash(49), commit_hash(50))
    assert change.commit == commit_hash(50)
    assert 1.17 < change.interval[0] < change.ratio < change.interval[1] < 1.23
    assert change.after / change.before == pytest.approx(change.ratio)


@pytest.mark.parametrize("length", [4, 25])
def test_a_slowdown_that_recovered_is_reported_with_its_recovery(length):
    values = suite()
    values[3, 30 : 30 + length] *= 1.3
    found = find_changes(history_of(values))
    assert steps(found) == [(3, 30), (3, 30 + length)]
    by_verdict = {change.verdict: change for change in found.changes}
    assert by_verdict["worse"].recovered_at == by_verdict["better"].commit


@pytest.mark.parametrize(("commits", "start", "end"), [(80, 30, 55), (80, 0, 79), (12, 0, 11)])
def test_a_drift_of_one_percent_a_commit_is_one_change(commits, start, end):
    values = np.exp(np.random.default_rng(1).normal(0, 0.005, (8, commits)))
    values[3] *= 1.01 ** np.clip(np.arange(commits), start, end)
    (change,) = find_changes(history_of(values)).changes
    assert (change.id, change.shape) == (case_name(3), "drift")
    assert change.ratio == pytest.approx(1.01 ** (end - start), rel=0.02)


@pytest.mark.parametrize("cases", [1, 3, 30])
def test_a_jump_where_the_machine_changed_is_shown_once(cases):
    values = suite(cases)
    values[:, 40:] *= np.linspace(1.2, 1.4, cases)[:, None]
    values[0, 60:] *= 1.25
    history = history_of(values)
    history.timelines[0].params = [{"cpu": "old"}] * 40 + [{"cpu": "new"}] * 40
    found = find_changes(history)
    (runner,) = found.runner_changes
    assert (runner.commit, runner.certain, runner.cases) == (commit_hash(40), True, cases)
    assert runner.evidence == 'cpu went from "old" to "new"'
    assert steps(found) == [(0, 60)]


def test_a_jump_of_every_case_without_evidence_is_shown_once_and_not_blamed_on_the_runner():
    values = suite()
    values[:, 40:] *= 1.3
    values[5, 40:] *= 1.25
    found = find_changes(history_of(values))
    (jump,) = found.runner_changes
    assert (jump.commit, jump.certain) == (commit_hash(40), False)
    assert jump.ratio == pytest.approx(1.3, abs=0.02)
    assert steps(found) == [(5, 40)]
    assert found.changes[0].ratio == pytest.approx(1.25, abs=0.03)


def test_a_new_kernel_does_not_excuse_a_step_in_a_few():
    values = suite()
    values[:4, 40:] *= 1.3
    history = history_of(values)
    history.timelines[0].params = [{"os": "6.1"}] * 40 + [{"os": "6.2"}] * 40
    found = find_changes(history)
    assert (steps(found), found.runner_changes) == ([(row, 40) for row in range(4)], [])


def test_runners_that_come_and_go_are_shown_once():
    values = suite()
    values[:, np.arange(80) // 10 % 2 == 1] *= np.linspace(1.2, 1.4, 20)[:, None]
    values[7, 45:] *= 1.2
    found = find_changes(history_of(values))
    assert [runner.certain for runner in found.runner_changes] == [True]
    assert steps(found) == [(7, 45)]


@pytest.mark.parametrize("noise", ["quiet", "mixed runners"])
@pytest.mark.parametrize(("cases", "hit"), [(20, 2), (20, 10), (20, 16), (3, 1), (3, 2)])
def test_a_real_change_is_put_on_the_cases_that_it_hit(noise, cases, hit):
    values = suite(cases, 150, noise)
    values[:hit, 70:] *= 1.4
    found = find_changes(history_of(values))
    assert steps(found) == [(row, 70) for row in range(hit)]
    assert all(change.ratio == pytest.approx(1.4, abs=0.06) for change in found.changes)


@pytest.mark.parametrize("cases", [1, 3])
def test_a_step_in_the_whole_of_a_tiny_suite_is_a_change_of_each_case(cases):
    values = suite(cases)
    values[:, 40:] *= 1.2
    assert steps(find_changes(history_of(values))) == [(row, 40) for row in range(cases)]


@pytest.mark.parametrize(("commits", "position"), [(80, 2), (80, 78), (8, 4)])
def test_steps_near_an_end_and_in_short_histories(commits, position):
    values = suite(6, commits)
    values[2, position:] *= 1.6
    assert steps(find_changes(history_of(values))) == [(2, position)]


def test_one_result_alone_is_no_step_but_the_newest_is_pointed_out():
    values = suite()
    values[1, 30] *= 2
    values[2, -1] *= 2
    found = find_changes(history_of(values))
    assert found.changes == []
    assert [(c.id, c.commit) for c in found.unconfirmed] == [(case_name(2), commit_hash(79))]


def test_a_gap_widens_the_range():
    values = suite()
    values[3, 42:] *= 1.3
    values[3, 38:45] = values[:, 10] = values[4] = np.nan
    (change,) = find_changes(history_of(values)).changes
    assert change.commit_range == (commit_hash(37), commit_hash(45))


def test_constant_series_change_only_where_they_change():
    assert find_changes(history_of(np.ones((5, 30)))).changes == []
    (change,) = find_changes(tracked([100] * 29 + [110])).changes
    assert (change.before, change.after, change.interval) == (100, 110, (1.1, 1.1))


@pytest.mark.parametrize(("old", "new"), [(0, 5), (5, 0), (-10, -20), (-3, 3)])
def test_zero_and_negative_values_are_compared_by_difference(old, new):
    (change,) = find_changes(tracked([old] * 10 + [new] * 10)).changes
    assert (change.ratio, change.difference, change.verdict) == (None, new - old, "changed")


def test_direction_and_threshold_come_from_the_settings():
    history = tracked([100] * 10 + [104] * 10)
    higher = Settings(benchmarks={"time_": BenchmarkSettings(direction="higher")})
    assert find_changes(history, settings=higher).changes[0].verdict == "better"
    assert find_changes(history, Options(threshold=0.05)).changes == []


def test_changes_are_grouped_by_commit_and_standing_regressions_lead():
    values = suite()
    for row, position, factor in [(0, 20, 1.2), (1, 50, 1.3), (2, 20, 0.5), (3, 50, 1.7)]:
        values[row, position:] *= factor
    values[4, 30:40] *= 5
    found = find_changes(history_of(values))
    assert [change.id for change in found.changes] == [case_name(r) for r in (3, 1, 0, 2, 4, 4)]


def test_a_filter_keeps_the_other_cases_for_telling_the_noise():
    values = suite(noise="mixed runners")
    values[:2, 40:] *= 1.15
    found = find_changes(history_of(values), Options(bench=("000[01]",), exclude=("0001",)))
    assert (steps(found), found.series) == ([(0, 40)], 1)


@pytest.mark.parametrize(("first", "joining"), [(45, 90), (3, 3)])
def test_cases_that_join_invent_no_step_in_the_others(first, joining):
    rng = np.random.default_rng(3)
    values = np.exp(rng.normal(0, 0.01, (first + joining, 120)))
    values[first:, :45] = np.nan
    values[:, 20:70] /= rng.uniform(3, 25, (len(values), 1))
    found = find_changes(history_of(values))
    assert {position for _, position in steps(found)} <= {20, 70}
    assert [runner.commit for runner in found.runner_changes] == [commit_hash(20), commit_hash(70)]


def test_a_step_under_the_runners_noise_comes_with_what_was_taken_out():
    values = suite(noise="mixed runners")
    values[3, 40:] *= 1.1
    values[4, 60:] *= 9
    found = find_changes(history_of(values))
    plain, hidden = found.changes
    assert plain.stored_ratio is None
    assert hidden.stored_ratio is not None
    (correction,) = found.corrections
    assert correction.id == hidden.id == case_name(3)
    shown = np.array(correction.values)
    assert np.median(shown[40:]) / np.median(shown[:40]) == pytest.approx(1.1, abs=0.03)
    assert np.log(shown[:40]).std() < np.log(values[3, :40]).std() / 3


def test_an_episode_that_is_noisier_than_the_rest_is_found_with_both_ends():
    rng = np.random.default_rng(0)
    values = np.exp(rng.normal(0, 0.003, (40, 200)))
    starts = rng.integers(10, 170, len(values))
    for row, start in zip(values, starts, strict=True):
        row[start : start + 11] *= 2 * np.exp(rng.normal(0, 0.05, 11))
    expected = [(row, start + end) for row, start in enumerate(starts) for end in (0, 11)]
    assert steps(find_changes(history_of(values))) == expected


def test_noise_that_wanders_rarely_gives_a_change_and_hides_no_clear_one():
    values = suite(300, 200, "wandering")
    values[0, 90:] *= 1.15
    found = steps(find_changes(history_of(values)))
    assert (0, pytest.approx(90, abs=2)) in found
    assert len({row for row, _ in found} - {0}) <= 3


def test_a_kind_of_runner_that_is_quicker_at_some_cases_and_slower_at_others():
    seeds, cases, alarms = range(8), 40, 0
    for seed in seeds:
        values = suite(cases, 20, seed=seed)
        values[:, [2, 5, 9, 13, 17]] *= 1.4
        values[:, 11:] *= np.exp(np.linspace(-0.2, 0.2, cases))[:, None]
        found = find_changes(history_of(values))
        alarms += len({change.id for change in found.changes})
        assert commit_hash(11) not in [change.commit for change in found.changes]
        assert [(r.commit, r.certain) for r in found.runner_changes] == [(commit_hash(11), False)]
    # Elsewhere, a search that keeps its rate of false alarms passes with 99 in 100 sets of seeds.
    assert alarms <= binom.ppf(0.99, len(seeds) * cases, ALPHA)


def failing(*patterns):
    """A dot is a value, an x a failure, and a space a skip."""
    marks = np.array([list(pattern) for pattern in patterns])
    history = history_of(np.where(marks == ".", 1.0, np.nan))
    for series, row in zip(history.timelines[0].series, marks, strict=True):
        series.failed = row == "x"
    at = {commit.hash: i for i, commit in enumerate(history.commits)}
    found = find_changes(history).failures
    return [(f.state, *map(at.get, (*f.commit_range, f.recovered_at))) for f in found]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("... xxxx", [("failing", 2, 4, None)]),
        ("..xx x..", [("failing", 1, 2, 6), ("fixed", 5, 6, None)]),
        ("xxx.....", [("fixed", 2, 3, None)]),
        ("xxxxxxxx", [("failing", 0, 0, None)]),
        ("...x....", []),
        ("....    ", []),
    ],
)
def test_where_a_case_began_or_stopped_failing(pattern, expected):
    assert failing(pattern, "........") == expected


def test_builds_that_failed_for_a_while_are_no_failure_of_a_case():
    assert failing("..xxx..", "..xxx..") == []
    assert failing("....xx", "....xx") == [("failing", 3, 4, None)] * 2


def test_commits_without_values_are_not_counted_as_searched():
    values = suite(3, 30)
    values[:, 8:] = np.nan
    assert find_changes(history_of(values)).without_values == 22


def test_steps_below_the_threshold_add_up_to_a_drift():
    values = np.exp(np.random.default_rng(1).normal(0, 0.002, (2, 200)))
    for position in (30, 100, 170):
        values[0, position:] *= 1.02
    values[1, 30:100] *= 1.025
    (change,) = find_changes(history_of(values)).changes
    assert (change.id, change.shape) == (case_name(0), "drift")
    assert change.commit_range == (commit_hash(29), commit_hash(170))
    assert change.ratio == pytest.approx(1.02**3, abs=0.003)


def test_two_paired_commits_are_enough():
    (change,) = find_changes(paired([[1.0, 1.1], [1.0, 1.005]], 0.01)).changes
    assert change.ratio == pytest.approx(1.1)
    # Two 99% intervals of 1% each make a 95% one of 1.08%.
    assert change.interval == pytest.approx((1.1 / 1.0108, 1.1 * 1.0108), abs=1e-4)


def test_paired_steps_stay_with_each_case_and_each_commit():
    found = find_changes(paired([[1, 1, 0.8, 0.64, 0.51, 0.51, 0.6, 0.51]] * 8, 0.01))
    assert steps(found) == [(row, at) for row in range(8) for at in (2, 3, 4, 6, 7)]
    assert found.runner_changes == []


def test_a_paired_step_within_its_intervals_is_none():
    assert find_changes(paired([[1.0, 1.1]], 0.1)).changes == []


def test_the_intervals_that_asv_stores_are_not_trusted():
    found = find_changes(history_of(np.array([[1.0, 1.3]])))
    assert found.changes == []
    assert "too few results" in found.notes[-1]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 7), st.integers(1, 25)),
        elements=st.sampled_from([np.nan, 1.0, 1.01, 2.0, 2.0, 1e-9, 1e12, 0.0, -1.0]),
    ),
    st.booleans(),
    st.booleans(),
)
def test_any_values_give_well_formed_changes(values, is_paired, positive):
    values = np.abs(values) + 1e-12 if positive else values
    found = find_changes(paired(values, 0.01) if is_paired else history_of(values))
    at = {commit.hash: i for i, commit in enumerate(found.commits)}
    for change in found.changes:
        assert at[change.commit_range[0]] < at[change.commit] <= at[change.commit_range[1]]
        low, high = change.interval or change.difference_interval
        assert low <= (change.ratio or change.difference) <= high


def test_a_drift_without_any_noise_is_one_change():
    (change,) = find_changes(tracked(100 * 1.01 ** np.clip(np.arange(60) - 20, 0, 20))).changes
    assert (change.shape, change.ratio) == ("drift", pytest.approx(1.01**20, rel=0.001))


def test_suites_with_gaps_drifts_and_shared_jumps_give_well_formed_changes():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        shape = cases, commits = rng.integers(1, 12), rng.integers(1, 50)
        moves = (rng.random(commits) < 0.15) * rng.normal(0, 0.3, commits) + rng.choice([0, 0.01])
        logs = moves.cumsum() * (rng.random((cases, 1)) < 0.8)
        values = np.exp(logs + rng.normal(0, rng.choice([0, 0.01]), shape))
        values[rng.random(shape) < rng.choice([0, 0.3])] = np.nan
        found = find_changes(history_of(values))
        at = {commit.hash: i for i, commit in enumerate(found.commits)}
        for change in found.changes + found.unconfirmed:
            assert at[change.commit_range[0]] < at[change.commit] <= at[change.commit_range[1]]
