import math

import pytest

from pairbench.errors import UserError
from pairbench.project.git.ranges import line_between
from pairbench.project.git.revisions import Repository
from pairbench.records.progress import Silent
from pairbench.records.settings import Options
from pairbench.records.suite import Trouble
from pairbench.workflows.bisect.command import Bisector
from pairbench.workflows.bisect.outcome import as_changes, bisect_exit_code
from tests.support.fake_commits import CASE, FakeCommits
from tests.support.fake_engine import benchmark


@pytest.fixture
def repo(tmp_path):
    repo = FakeCommits(tmp_path, 33)
    repo.noise = 0.02
    return repo


def steps(**ratios):
    """`at5=1.1` is a slowdown of 10% at commit 5."""

    def value(position, target=None):
        return 1e-3 * math.prod(r for at, r in ratios.items() if position >= int(at[2:]))

    return value


def bisect(repo, seed=1, **options):
    repository = Repository(repo.project)
    commits = line_between(repository, *map(repository.resolve, (repo.hashes[0], "main")))
    with repo.measurer() as measurer:
        bisector = Bisector(commits, Options(seed=seed, **options), measurer.measure, Silent())
        found = bisector.run(repo.builder.environments)
    code = bisect_exit_code(found, Options(**options))
    return as_changes(found, repository, "ci"), code


def spans(repo, changes):
    return sorted(tuple(map(repo.hashes.index, each.commit_range)) for each in changes.changes)


def test_an_8_percent_slowdown_is_named_wherever_it_is_and_confirmed_against_its_parent(repo):
    for culprit in (1, 2, 7, 11, 16, 17, 22, 27, 31, 32):
        repo.value = steps(**{f"at{culprit}": 1.08})
        found, code = bisect(repo, seed=100 * culprit)
        (change,) = found.changes
        assert (change.commit, change.verdict, code) == (repo.hashes[culprit], "worse", 0)
        assert spans(repo, found) == [(culprit - 1, culprit)]
        assert (culprit - 1, culprit) in repo.compared
        assert change.ratio == pytest.approx(1.08, abs=0.03)


@pytest.mark.parametrize(
    ("ratio", "said"), [(1.0, "does not differ by 3%"), (0.8, "is better at main")]
)
def test_ends_that_show_no_slowdown_end_the_search(repo, ratio, said):
    repo.value = steps(at9=ratio)
    found, code = bisect(repo)
    assert (found.changes, code, repo.compared) == ([], 0, [(0, 32)])
    assert said in found.notes[0]


def test_ends_too_noisy_to_tell_are_not_called_the_same(repo):
    repo.noise = 0.5
    found, code = bisect(repo, budget=3, strict=True)
    assert (found.changes, code) == ([], 4)
    assert "could not be shown to differ" in found.notes[0]


@pytest.mark.parametrize(("first", "second"), [(5, 27), (20, 21), (2, 9)])
@pytest.mark.parametrize("ratios", [(1.04, 1.04), (1.06, 1.5)])
def test_two_commits_that_share_it_are_both_named(repo, first, second, ratios):
    repo.value = steps(**{f"at{first}": ratios[0], f"at{second}": ratios[1]})
    assert spans(repo, bisect(repo)[0]) == [(first - 1, first), (second - 1, second)]


def test_it_steps_around_commits_that_do_not_build_or_run(repo):
    repo.builder.broken = {15, 16, 17}
    slow = steps(at12=1.1)
    repo.value = lambda position, target: Trouble(reason="no") if position == 7 else slow(position)
    found, code = bisect(repo)
    assert (spans(repo, found), code) == ([(11, 12)], 0)
    assert any("did not build" in note for note in found.notes)


def test_a_culprit_among_broken_commits_gives_their_range(repo):
    repo.builder.broken = {11, 12, 13}
    repo.value = steps(at12=1.1)
    found, code = bisect(repo)
    assert (spans(repo, found), code) == ([(10, 14)], 3)
    assert any("narrowed only to" in note for note in found.notes)


def test_an_end_that_does_not_build(repo):
    repo.builder.broken = {0}
    found, code = bisect(repo)
    assert (found.changes, code) == ([], 3)
    assert "did not build" in found.notes[0]


def test_a_drift_is_one_range_and_no_commit_is_blamed(repo):
    repo.value = lambda position, target: 1e-3 * 1.01 ** min(max(position - 8, 0), 16)
    found, code = bisect(repo, strict=True)
    (change,) = found.changes
    assert (change.shape, spans(repo, found), code) == ("drift", [(8, 24)], 4)


def test_cases_share_comparisons_until_their_searches_part(repo):
    repo.suite = [benchmark(name) for name in (CASE, "suite.time_twin", "suite.time_other")]
    slow = {CASE: steps(at5=1.2), "suite.time_twin": steps(at5=1.3)}
    repo.value = lambda at, target: slow.get(target.case.name, steps(at30=1.2))(at)
    repo.noise = 0.005
    found, _ = bisect(repo)
    assert spans(repo, found) == [(4, 5), (4, 5), (29, 30)]
    assert repo.compared.count((0, 16)) == repo.compared.count((0, 8)) == 1


def test_a_count_that_starts_at_zero(repo):
    repo.suite = [benchmark("suite.track_leaked", type="track", unit="bytes")]
    repo.value, repo.noise = lambda position, target: 64 * (position >= 13), 0
    found, _ = bisect(repo)
    assert spans(repo, found) == [(12, 13)]
    assert (found.changes[0].ratio, found.changes[0].difference) == (None, 64)


def test_a_spent_budget_gives_a_range_that_holds_the_culprit(repo):
    repo.value, repo.noise = steps(at3=1.5), 0.01
    found, _ = bisect(repo, budget=1.5)
    ((old, new),) = spans(repo, found)
    assert old < 3 <= new
    assert new - old > 1
    assert any("--budget" in note for note in found.notes)


@pytest.mark.parametrize(("culprit", "stop", "left"), [(3, 4, (0, 8)), (30, 28, (24, 32))])
def test_ctrl_c_gives_the_range_so_far(repo, culprit, stop, left):
    def value(position, target):
        if position == stop:
            raise KeyboardInterrupt
        return 1.5 if position >= culprit else 1.0

    repo.value = value
    found, code = bisect(repo)
    assert (spans(repo, found), code) == ([left], 130)


def test_spans_that_cannot_reach_the_case_take_no_rounds(repo):
    repo.value, repo.reaching = steps(at27=1.2), {3, 27}
    found, code = bisect(repo, affected=True)
    assert (spans(repo, found), code) == ([(26, 27)], 0)
    assert repo.compared == [(0, 32), (0, 16), (24, 28), (26, 27)]


def test_a_quick_strict_run_passes_as_the_gates_does(repo):
    assert bisect(repo, quick=True, strict=True)[1] == 0


def test_a_pattern_that_matches_nothing(repo):
    with pytest.raises(UserError, match="no case was selected"):
        bisect(repo, bench=("nothing",))
