import json

import numpy as np
import pytest

from pairbench.errors import UserError
from pairbench.store.pytest_benchmark import holds_saved_runs, read_saved_runs

A, B = "a" * 40, "b" * 40


def save(folder, number, commit, medians, *, dirty=False, python="3.12.1", encoding="utf-8"):
    """With the keys that pytest-benchmark 5 writes, less most of the statistics."""
    machine = {"node": f"runner-{number}", "system": "Linux", "machine": "x86_64"}
    machine |= {"python_implementation": "CPython", "python_version": python}
    day = 1 if commit == A else 2
    run = {
        "machine_info": machine | {"cpu": {"brand_raw": "Some CPU", "count": 4}},
        "commit_info": {"id": commit, "author_time": f"2024-01-0{day}T00:00:00Z", "dirty": dirty},
        "benchmarks": [
            {
                "fullname": f"tests/test_a.py::{name}",
                "params": {"size": 1, "f": "UNSERIALIZABLE[<function f at 0x7f>]"},
                "stats": {"median": median},
            }
            for name, median in medians.items()
        ],
        "datetime": f"2024-02-{number:02}T00:00:00",
    }
    path = folder / f"Linux-CPython-{python[:4]}-64bit" / f"{number:04}_{commit}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(run, indent=4), encoding=encoding)
    return path


def test_runs_become_one_timeline_for_each_python_whatever_the_host(tmp_path):
    save(tmp_path, 1, B, {"test_a[1-f]": 9.0, "test_b": 5.0})
    save(tmp_path, 2, A, {"test_a[1-f]": 1.0})
    save(tmp_path, 3, B, {"test_a[1-f]": 2.0})
    save(tmp_path, 4, B, {"test_b": 3.0}, python="3.13.0")
    history = read_saved_runs(tmp_path, list)
    assert [commit.hash for commit in history.commits] == [A, B]
    old, new = history.timelines
    assert (old.env, new.env, list(new.commits)) == ("CPython-3.12", "CPython-3.13", [1])
    first, second = old.series
    assert (first.id, first.name) == ("tests/test_a.py::test_a[1-f]", "tests/test_a.py::test_a")
    assert first.params == {"size": "1", "f": "<function f>"}
    np.testing.assert_array_equal([first.values, second.values], [[1, 2], [np.nan, 5]])
    assert old.params[0]["cpu"] == "Some CPU"


def test_the_repository_decides_the_order(tmp_path):
    save(tmp_path, 1, A, {"test_a": 1.0})
    save(tmp_path, 2, B, {"test_a": 2.0})
    (timeline,) = read_saved_runs(tmp_path, lambda commits: commits[::-1]).timelines
    assert (list(timeline.commits), list(timeline.series[0].values)) == ([0, 1], [2, 1])


def test_what_cannot_be_used_is_named(tmp_path):
    save(tmp_path, 1, A, {"test_a": 1.0}, dirty=True)
    save(tmp_path, 2, "unversioned", {"test_a": 1.0})
    (tmp_path / "cut.json").write_text("{")
    (tmp_path / "other.json").write_text("[]")
    with pytest.raises(UserError, match="saved with uncommitted changes"):
        read_saved_runs(tmp_path, list)
    save(tmp_path, 3, B, {"test_a": 1.0})
    assert len(read_saved_runs(tmp_path, list).notes) == 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folder_of_saved_runs_is_told_from_asvs(tmp_path, encoding):
    (tmp_path / "benchmarks.json").write_text('{"benchmarks.time_a": {}, "version": 2}')
    assert not holds_saved_runs(tmp_path)
    path = save(tmp_path, 1, A, {"test_a": 1.0}, encoding=encoding)
    assert holds_saved_runs(tmp_path)
    assert holds_saved_runs(path.parent)
    assert len(read_saved_runs(path.parent, list).commits) == 1
