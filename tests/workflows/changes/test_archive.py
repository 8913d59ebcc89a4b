"""Reading folders of asv results, as they really are."""

import json
import math

import numpy as np
import pytest

from pairbench.errors import UserError
from pairbench.project.config.loading import read_project
from pairbench.project.git.command import git
from pairbench.project.git.revisions import Repository
from pairbench.workflows.changes.reading import read_history
from pairbench.workflows.changes.search import find_changes
from study.steps.generated import (
    ENV,
    MACHINE,
    case_name,
    commit_hash,
    result_path,
    timings,
    write_folder,
)

VERSION, NUMBER = 2, 9
FIRST = case_name(0)


def edit(folder, positions, change):
    for position in positions:
        path = result_path(folder, position)
        document = json.loads(path.read_text())
        change(document)
        path.write_text(json.dumps(document))


def set_column(folder, positions, column, value):
    edit(folder, positions, lambda document: document["results"][FIRST].__setitem__(column, value))


def noisy(cases=4, commits=40):
    return timings("quiet", cases, commits, np.random.default_rng(1))


@pytest.mark.parametrize(
    ("cause", "column", "value"), [("version", VERSION, "1" * 64), ("number", NUMBER, [1])]
)
def test_a_change_of_method_is_no_change_of_speed_and_older_data_stays(
    tmp_path, cause, column, value
):
    values = noisy()
    values[0] *= 1e-5 / values[0, 0]
    values[0, 10:] *= 1.3
    values[0, 25:] *= 3
    set_column(write_folder(tmp_path, values), range(25, 40), column, value)
    found = find_changes(read_history(tmp_path))
    assert [(c.id, c.commit, c.cause) for c in found.method_changes] == [
        (FIRST, commit_hash(25), cause)
    ]
    assert found.method_changes[0].ratio == pytest.approx(3, rel=0.1)
    assert [change.commit for change in found.changes] == [commit_hash(10)]


@pytest.mark.parametrize(("old", "new"), [(1e-5, 3e-5), (1e-3, 0.5), (0.008, 0.004)])
def test_a_number_that_calibration_moved_is_no_change_of_method(tmp_path, old, new):
    history = read_history(write_folder(tmp_path, np.array([[old] * 10 + [new] * 10])))
    assert history.timelines[0].series[0].marks == []


def test_a_fixed_number_that_doubles_is_marked_but_one_odd_calibration_is_not(tmp_path):
    write_folder(tmp_path, np.full((1, 30), 1e-4))
    set_column(tmp_path, [5], NUMBER, [1])
    set_column(tmp_path, range(20, 30), NUMBER, [220])
    (mark,) = read_history(tmp_path).timelines[0].series[0].marks
    assert (mark.position, mark.old, mark.new) == (20, "110", "220")


def test_without_a_repository_commits_are_ordered_by_date_with_a_note(tmp_path):
    edit(write_folder(tmp_path, noisy(1, 3)), [0], lambda d: d.update(date=2_000_000_000_000))
    history = read_history(tmp_path)
    assert [commit.hash for commit in history.commits] == [commit_hash(i) for i in (1, 2, 0)]
    assert "ordered by author date" in history.notes[0]


def test_the_repository_gives_order_subjects_and_tags(tmp_path):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    git(tmp_path, "init")
    hashes = []
    for subject in ("First", "Second"):
        git(tmp_path, *identity, "commit", "--allow-empty", "-m", subject)
        hashes.append(git(tmp_path, "rev-parse", "HEAD"))
    git(tmp_path, *identity, "tag", "-a", "v1", "-m", "release")
    (tmp_path / "asv.conf.json").write_text('{"version": 1, "project": "p", "repo": "."}')
    folder = write_folder(tmp_path / "results", noisy(1, 3))
    edit(folder, [0], lambda document: document.update(commit_hash=hashes[1]))
    edit(folder, [1], lambda document: document.update(commit_hash=hashes[0]))
    history = read_history(folder, Repository(read_project(tmp_path)))
    assert [(commit.hash, commit.subject, commit.tags) for commit in history.commits] == [
        (hashes[0], "First", ()),
        (commit_hash(2), None, ()),
        (hashes[1], "Second", ("v1",)),
    ]
    assert "lacks 1 of the commits" in history.notes[0]


def test_what_cannot_be_read_is_named_and_the_rest_is_read_unchanged(tmp_path):
    write_folder(tmp_path, np.ones((2, 9)))
    rows = [[None], [[math.nan]], [[2.0]], [[{"a": 1}]], [[1.0, 2.0]], "text"]
    for position, row in enumerate(rows):
        edit(tmp_path, [position], lambda d, row=row: d["results"].update({FIRST: row}))
    result_path(tmp_path, 6).write_text("")
    result_path(tmp_path, 7).write_text('{"commit_hash": "ab')
    marked = result_path(tmp_path, 8)
    marked.write_text(marked.read_text(), encoding="utf-8-sig")
    (tmp_path / MACHINE / "stray.json").write_text('{"benchmarks": []}')
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}

    history = read_history(tmp_path)
    first, second = history.timelines[0].series
    np.testing.assert_array_equal(first.values, [np.nan, np.nan, 2, np.nan, np.nan, np.nan, 1])
    assert first.failed.tolist() == [True] + [False] * 6
    assert second.values.tolist() == [1] * 7
    notes = " ".join(history.notes)
    for name in ("stray.json", FIRST, *(result_path(tmp_path, i).name for i in (6, 7))):
        assert name in notes
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


def test_format_1_joins_format_2(tmp_path):
    write_folder(tmp_path, np.ones((1, 3)))
    stats = [{"ci_99": [2.5, 3.5], "number": 1}]
    edit(tmp_path, [0], lambda d: d.update(version=1, results={FIRST: 2.0}))
    edit(
        tmp_path,
        [1],
        lambda d: d.update(version=1, results={FIRST: {"result": [3], "stats": stats}}),
    )
    (series,) = read_history(tmp_path).timelines[0].series
    assert (series.values.tolist(), series.low[1]) == ([2, 3, 1], 2.5)


def test_cases_are_matched_by_label_when_parameters_change(tmp_path):
    write_folder(tmp_path, np.ones((1, 2)))
    entry = {"param_names": ["n"], "unit": "items", "type": "track"}
    (tmp_path / "benchmarks.json").write_text(json.dumps({FIRST: entry, "version": 2}))
    edit(tmp_path, [0], lambda d: d.update(results={FIRST: [[1, 2], [["10", "20"]]]}))
    edit(tmp_path, [1], lambda d: d.update(results={FIRST: [[5, 3, 4], [["5", "20", "10"]]]}))
    (timeline,) = read_history(tmp_path / MACHINE).timelines
    (series,) = [each for each in timeline.series if each.id.endswith("(10)")]
    assert (series.id, series.params, series.unit) == (f"{FIRST}(10)", {"n": "10"}, "items")
    assert series.values.tolist() == [1, 4]


def test_a_benchmark_that_gains_a_parameter_is_named_with_its_move(tmp_path):
    write_folder(tmp_path, np.ones((1, 9)))
    edit(tmp_path, range(3, 6), lambda d: d.update(results={FIRST: [[2], [["1"]]]}))
    edit(tmp_path, range(6, 9), lambda d: d.update(results={FIRST: [[2, 5], [["1", "2"]]]}))
    (change,) = find_changes(read_history(tmp_path)).method_changes
    assert (change.id, change.commit, change.cause) == (f"{FIRST}(1)", commit_hash(3), "params")
    assert (change.old, change.new, change.ratio) == ("", "1", 2)


def test_paired_results_are_a_timeline_of_their_own(tmp_path):
    write_folder(tmp_path, np.ones((1, 3)), params=[{}, {"pairbench": "paired"}, {}])
    timelines = read_history(tmp_path).timelines
    assert [(t.env, t.paired, t.commits.tolist()) for t in timelines] == [
        (ENV, False, [0, 2]),
        (ENV, True, [1]),
    ]


def test_a_folder_without_results_says_what_to_do(tmp_path):
    with pytest.raises(UserError, match="is not a folder"):
        read_history(tmp_path / "missing")
    with pytest.raises(UserError, match=r"no asv results.*pairbench history"):
        read_history(tmp_path)
