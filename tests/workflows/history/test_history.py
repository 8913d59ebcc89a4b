import json
import math
import shutil
import threading
from pathlib import Path

import pytest
from asv.results import iter_results

from pairbench.errors import UserError
from pairbench.project.git.revisions import Repository
from pairbench.records.progress import Silent
from pairbench.records.settings import Options
from pairbench.records.suite import Environment, Trouble
from pairbench.render.wording.history import blame
from pairbench.stats.history.chain import Ledger
from pairbench.store.history import HistoryStore
from pairbench.store.runs import load_run, save_run
from pairbench.workflows.changes.reading import read_history
from pairbench.workflows.changes.search import find_changes
from pairbench.workflows.history.command import HistoryCall, history_exit_code, measure_history
from pairbench.workflows.history.steps import within
from tests.support.fake_commits import CASE, FakeCommits
from tests.support.fake_engine import benchmark, discovery, labels

SKIP = Trouble(reason="not there yet", skipped=True)
CRASH = Trouble(reason="ValueError")
RELEASED = Path(__file__).parents[2] / "fixtures" / "history-0.1"


@pytest.fixture
def repo(tmp_path):
    return FakeCommits(tmp_path / "a project", 6)


def history(repo, spec="ALL", options=None, **fields):
    request = HistoryCall(spec, options or Options(seed=1), machine="ci", **fields)
    with repo.measurer() as measurer:
        return measure_history(repo.project, request, repo.builder.environments, measurer, Silent())


def upto(repo, position):
    return repo.hashes[position]


def points(found, case=CASE):
    return [next(point for point in each.cases if point.id == case) for each in found.commits]


def reach(point):
    return math.log(point.interval[1] / point.value)


def changes(repo):
    return find_changes(read_history(repo.project.results_dir, Repository(repo.project)))


def test_every_commit_is_measured_against_the_first(repo):
    repo.value = lambda position, target: 1e-3 * (1.1 if position >= 3 else 1)
    found = history(repo)
    assert repo.compared == [*((0, head) for head in range(6)), (2, 3)]
    first, *rest = points(found)
    for point, truth in zip(rest, [1, 1, 1.1, 1.1, 1.1], strict=True):
        assert point.interval[0] < first.value * truth < point.interval[1]
        assert reach(point) <= 0.02
    assert history_exit_code(found) == 0


def test_changes_finds_the_step_with_its_interval(repo):
    repo.value = lambda position, target: 1e-3 * (1.08 if position >= 3 else 1)
    history(repo)
    (change,) = changes(repo).changes
    assert change.commit == repo.hashes[3]
    assert 1.04 < change.interval[0] < 1.08 < change.interval[1] < 1.12


def test_a_sparse_history_blames_a_range_and_refining_finds_the_commit(tmp_path):
    repo = FakeCommits(tmp_path, 25)
    repo.suite = [benchmark(CASE), benchmark("suite.time_flat")]
    asked = set()

    def value(position, target):
        asked.add((target.case.id, position))
        return 1e-3 * (2 if position >= 2 and target.case.id == CASE else 1)

    repo.value = value
    history(repo, steps=4)
    (change,) = changes(repo).changes
    assert (change.commit_range, change.suspects) == ((repo.hashes[0], repo.hashes[8]), 8)
    assert blame(change) == f"{repo.hashes[0][:8]}..{repo.hashes[8][:8]}"

    found = history(repo, steps=4, refine=True)
    assert repo.compared == [(0, 4), (0, 2), (0, 1), (1, 2)]
    assert ("suite.time_flat", 2) not in asked
    assert (len(found.refined), history_exit_code(found)) == (3, 0)
    (change,) = within(changes(repo), [each.commit for each in found.commits]).changes
    assert (change.suspects, blame(change)) == (1, repo.hashes[2][:8])
    history(repo, steps=4, refine=True)
    assert repo.compared == []


def test_a_nightly_call_refines_what_is_left_and_steps_around_broken_commits(tmp_path):
    repo = FakeCommits(tmp_path, 17)
    repo.value = lambda position, target: 1e-3 * 1.5 ** ((position >= 3) + (position >= 7))
    repo.builder.broken = {4, 6}
    history(repo, steps=3)
    history(repo, "NEW", refine=True)
    ranges = sorted(tuple(map(repo.hashes.index, c.commit_range)) for c in changes(repo).changes)
    assert ranges == [(2, 3), (5, 7)]


def test_the_history_needs_none_of_asvs_files(repo):
    repo.suite = [benchmark("suite.track_n", ["n"], [["1"]], type="track", unit="things")]
    repo.value, repo.noise = lambda position, target: 5 if position < 3 else 9, 0
    history(repo)
    for path in repo.project.results_dir.rglob("*.json"):
        path.unlink()
    (change,) = changes(repo).changes
    assert (change.params, change.unit, change.after) == ({"n": "1"}, "things", 9)


def test_a_commit_that_cannot_reach_a_case_takes_no_rounds_and_leaves_no_gap(repo):
    repo.value = lambda position, target: 1e-3 * (1.2 if position >= 3 else 1)
    repo.reaching = {3, 5}
    found = history(repo, options=Options(seed=1, affected=True))
    assert repo.compared == [(0, 0), (0, 3), (0, 5), (2, 3)]
    assert [point.state == "untouched" for point in points(found)] == [0, 1, 1, 0, 1, 0]
    assert points(found)[4].value == points(found)[3].value
    (change,) = changes(repo).changes
    assert (change.commit, change.suspects, history_exit_code(found)) == (repo.hashes[3], 1, 0)


def test_days_of_different_speed_join_up_and_only_new_commits_are_measured(repo):
    history(repo, upto(repo, 2))
    repo.value = lambda position, target: 2e-3
    found = history(repo)
    assert repo.compared == [(0, 3), (0, 4), (0, 5)]
    assert [each.new for each in found.commits] == [False] * 3 + [True] * 3
    values = [point.value for point in points(found)]
    assert max(values) / min(values) < 1.04
    history(repo)
    assert repo.compared == []


def test_an_anchor_that_no_longer_builds_is_chained_and_its_doubt_carries_over(repo):
    repo.value = lambda position, target: 1e-3 * 1.2**position
    history(repo, upto(repo, 2))
    repo.builder.broken = {0}
    found = history(repo)
    assert repo.compared == [(2, 3), (2, 4), (2, 5), (3, 4), (4, 5)]
    found_points = points(found)
    assert all(reach(point) > reach(found_points[2]) for point in found_points[3:])
    low, high = found_points[5].interval
    assert low < found_points[0].value * 1.2**5 < high
    assert "no longer builds" in found.notes[0]
    assert history_exit_code(found) == 0


@pytest.mark.parametrize("absence", [SKIP, CRASH])
def test_each_case_is_anchored_where_it_first_runs(repo, absence):
    repo.suite = [benchmark(CASE), benchmark("suite.time_late")]

    def value(position, target):
        if target.case.name == CASE:
            return 1e-3
        return absence if position < 3 else 1e-3 * (0.5 if position > 3 else 1)

    repo.value = value
    found = history(repo)
    late = points(found, "suite.time_late")
    assert {point.state for point in late[:3]} == {"skipped" if absence.skipped else "failed"}
    assert [point.anchor for point in late[3:]] == [repo.hashes[3]] * 3
    (change,) = changes(repo).changes
    assert (change.id, change.commit) == ("suite.time_late", repo.hashes[4])
    assert 0.48 < change.interval[0] < 0.5 < change.interval[1] < 0.52
    assert history_exit_code(found) == (0 if absence.skipped else 3)


def test_a_case_that_the_anchor_stops_running_gets_a_new_one(repo):
    history(repo, upto(repo, 2))
    repo.value = lambda position, target: CRASH if position == 0 else 1e-3
    found = history(repo)
    assert repo.compared == [(0, 3), (2, 3), (2, 4), (2, 5)]
    assert history_exit_code(found) == 0


def test_a_module_that_does_not_load_fails_at_those_commits_only(repo):
    def suite(build):
        if build.executable in "05":
            return discovery(broken={"suite": CRASH})
        return discovery(benchmarks=(benchmark(CASE),))

    repo.suite = suite
    states = [point.state for point in points(history(repo))]
    assert states == ["failed", *["measured"] * 4, "failed"]


def test_a_case_that_old_commits_lack_is_skipped_there(repo):
    repo.suite = lambda build: discovery(benchmarks=(benchmark(CASE),) * (build.executable > "1"))
    assert [point.state for point in points(history(repo))] == ["skipped"] * 2 + ["measured"] * 4


def test_a_gap_that_nothing_bridges_shows_no_step_and_is_named(repo):
    history(repo, upto(repo, 2))
    repo.builder.broken = {0, 1, 2}
    repo.value = lambda position, target: 5e-3
    found = history(repo)
    assert changes(repo).changes == []
    assert any("is not seen" in note for note in found.notes)


def test_a_commit_that_does_not_build_is_marked_until_retried(repo):
    repo.builder.broken = {2, 5}
    found = history(repo)
    assert [i for i, point in enumerate(points(found)) if point.state == "unbuilt"] == [2, 5]
    assert history_exit_code(found) == 3
    stored = {each.commit_hash: each for each in iter_results(str(repo.project.results_dir))}
    assert stored[repo.hashes[2]].get_result_value(CASE, []) == [None]

    repo.builder.broken = set()
    assert history_exit_code(history(repo)) == 0
    assert repo.compared == []
    assert {point.state for point in points(history(repo, retry=True))} == {"measured"}
    assert repo.compared == [(0, 2), (0, 5)]


def test_a_repaired_config_clears_the_marks(repo):
    repo.builder.broken = {2}
    history(repo)
    repo.builder.broken = set()
    repo.demo.configure(build_command=["make wheel"])
    history(repo)
    assert repo.compared == [(0, 2)]


def test_an_environment_that_never_builds_marks_no_commit(repo):
    repo.builder.broken = set(range(6))
    assert history_exit_code(history(repo)) == 3
    repo.builder.broken = set()
    assert {point.state for point in points(history(repo))} == {"measured"}


def test_a_named_anchor_is_tied_to_the_stored_one(repo):
    repo.value = lambda position, target: 1e-3 * 1.5**position
    first = points(history(repo, upto(repo, 1)))[0]
    found = history(repo, f"{repo.hashes[1]}..{repo.hashes[4]}", anchor=repo.hashes[5])
    assert repo.compared[:4] == [(0, 5), (5, 2), (5, 3), (5, 4)]
    assert points(found)[0].value / first.value == pytest.approx(1.5**2, rel=0.03)


def test_a_new_version_starts_a_new_series_and_the_old_one_stays(repo):
    history(repo, upto(repo, 2))
    before = {path: path.read_bytes() for path in repo.project.results_dir.rglob("*.link")}
    repo.suite = [benchmark(CASE, version="2", metadata={"name": CASE, "version": "2"})]
    repo.value = lambda position, target: 9e-3
    found = history(repo, "NEW")
    assert repo.compared == [(2, 2), (2, 3), (2, 4), (2, 5)]
    assert points(found)[0].value == pytest.approx(9e-3, rel=0.5)
    assert all(path.read_bytes() == content for path, content in before.items())
    seen = changes(repo)
    assert (seen.changes, [each.cause for each in seen.method_changes]) == ([], ["version"])


def test_a_wider_selection_measures_only_what_is_missing(repo):
    axes = {"param_names": ("n",), "params": (("1", "'a|b'"),)}
    repo.suite = [benchmark(CASE, **axes, metadata={"name": CASE, "version": "1", **axes})]
    history(repo, upto(repo, 1), Options(seed=1, bench=(r"\(1\)",)))
    asked = []
    repo.value = lambda position, target: asked.append(labels(target)) or 1e-3
    history(repo, upto(repo, 1))
    assert set(asked) == {("'a|b'",)}
    for stored in iter_results(str(repo.project.results_dir)):
        stats = stored.get_result_stats(CASE, [["1", "'a|b'"]])
        assert all(each["ci_99_a"] <= each["ci_99_b"] for each in stats)


def test_counts_stay_whole_and_may_pass_through_zero(repo):
    counts = [1234567, 1234567, 7, 0, -3, 1234568]
    repo.suite = [benchmark("suite.track_n", type="track", unit="things")]
    repo.value, repo.noise = lambda position, target: counts[position], 0
    assert [point.value for point in points(history(repo), "suite.track_n")] == counts


def test_ctrl_c_keeps_the_finished_commits_and_the_next_call_goes_on(repo):
    def value(position, target):
        if position == 3:
            raise KeyboardInterrupt
        return 1e-3

    repo.value = value
    assert history_exit_code(history(repo)) == 130
    repo.value = lambda position, target: 1e-3
    assert history_exit_code(history(repo, "NEW")) == 0
    assert repo.compared == [(0, 3), (0, 4), (0, 5)]


def test_the_budget_is_for_the_whole_call(repo):
    repo.noise = 0.2
    found = history(repo, options=Options(seed=1, budget=25))
    assert found.elapsed < 26
    assert points(found)[-1].state == "unmeasured"
    assert history_exit_code(found) == 3


def test_a_thin_budget_measures_fewer_commits_and_stores_no_useless_interval(repo):
    repo.seconds = 20
    found = history(repo, options=Options(seed=1, budget=300))
    measured = [point for point in points(found) if point.state == "measured"]
    assert 2 <= len(measured) < 6
    assert all(reach(point) < 0.1 for point in measured)


def test_two_calls_at_once_measure_each_commit_once(repo):
    found = []
    threads = [threading.Thread(target=lambda: found.append(history(repo))) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(sum(each.new for each in one.commits) for one in found) == [0, 6]
    assert len(list(repo.project.results_dir.rglob("*.link"))) == 6


def test_asvs_own_files_are_left_as_they_are(repo):
    folder = repo.project.results_dir / "ci"
    folder.mkdir(parents=True)
    own = folder / f"{repo.hashes[0][:8]}-fake.json"
    own.write_text("asv measured this")
    (folder / "machine.json").write_text('{"machine": "ci", "os": "An older one", "version": 1}')
    history(repo, upto(repo, 1))
    assert own.read_text() == "asv measured this"
    assert json.loads((folder / "machine.json").read_text())["os"] == "An older one"
    for path in folder.glob("*-paired.json"):
        params = json.loads(path.read_text())["params"]
        assert (params["pairbench"], params["os"]) == ("paired", "An older one")


def test_each_environment_has_its_own_series(repo):
    repo.builder.environments.append(Environment(name="other", python="3"))
    repo.value = lambda position, target: 1.0 if target.build.environment.name == "fake" else 9.0
    fake, other = history(repo, upto(repo, 1)).commits[1].cases
    assert other.value > 4 * fake.value


def test_the_json_is_a_run_file_of_the_newest_commit(repo, tmp_path):
    repo.value = lambda position, target: 1e-3 * 1.1**position
    history(repo)
    save_run(history(repo), tmp_path / "run.json")
    run = load_run(tmp_path / "run.json")
    assert (run.kind, run.base.commit, run.head.commit) == ("history", *repo.hashes[::5])
    assert [(case.verdict, bool(case.rounds)) for case in run.cases] == [("worse", True)]
    assert len(json.loads((tmp_path / "run.json").read_text())["commits"]) == 6


@pytest.mark.parametrize(
    ("content", "cause"), [('{"format": 1, "env"', "cut off"), ('{"format": 2}', "upgrade")]
)
def test_a_damaged_or_newer_store_is_refused_by_name(repo, content, cause):
    history(repo, upto(repo, 0))
    (path,) = repo.project.results_dir.rglob("*.link")
    path.write_text(content)
    with pytest.raises(UserError, match=f"{path.name}.*{cause}"):
        history(repo)


@pytest.mark.parametrize("name", ["..", "a/b", ""])
def test_a_machine_name_is_no_path(tmp_path, name):
    with pytest.raises(UserError, match="--machine"):
        HistoryStore(tmp_path, name)


def test_the_first_releases_store_still_opens(tmp_path):
    shutil.copytree(RELEASED, tmp_path / "pairbench-history" / "ci")
    store, ledger = HistoryStore(tmp_path, "ci"), Ledger()
    links = list(store.links())
    for link in links:
        ledger.add(link)
    assert [link.error is None for link in links] == [True, False, True]
    chain = ledger.chain(("fake", CASE, "1"))
    first, last = (chain.level(link.commit) for link in links[::2])
    assert last.value / first.value == pytest.approx(1.21, rel=0.02)
    assert store.run_of(links[2]).cases[0].rounds
    (change,) = find_changes(read_history(tmp_path)).changes
    assert (change.id, change.env, change.commit) == (CASE, "fake-paired", links[2].commit.commit)


def test_a_tip_that_does_not_build_fails_one_night_only(repo):
    repo.builder.broken = {5}
    assert history_exit_code(history(repo)) == 3
    assert history_exit_code(history(repo, "main^!")) == 0


def test_a_selection_that_the_newest_commit_cannot_load_is_found_in_older_ones(repo):
    whole = discovery(benchmarks=tuple(repo.suite))
    repo.suite = lambda build: (
        discovery(broken={"suite": CRASH}) if build.executable == "5" else whole
    )
    found = history(repo, options=Options(seed=1, bench=("time_work",)))
    assert [point.state for point in points(found)] == ["measured"] * 5 + ["failed"]
