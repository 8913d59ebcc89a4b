import runpy

import pytest

from study.git import git
from study.trials.clean_commit import add_unused_functions, package_file
from study.trials.records import StudyError


def repository(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x = 1")
    git(root, "init")
    git(root, "add", "--all")
    git(root, "commit", "--message", "first")


def test_the_added_commit_changes_only_the_package_and_keeps_its_hash(tmp_path):
    repository(tmp_path, "src/widget/__init__.py", "tests/__init__.py", "tests/a.py")
    start, hashes = package_file(tmp_path, "Widget-py"), set()
    for _ in range(2):
        add_unused_functions(tmp_path, start)
        hashes.add(git(tmp_path, "rev-parse", "HEAD"))
        assert git(tmp_path, "diff", "--name-only", "HEAD~1").split() == ["src/widget/__init__.py"]
        assert sum(map(callable, runpy.run_path(tmp_path / start).values())) == 20
        git(tmp_path, "reset", "--hard", "HEAD~1")
    assert len(hashes) == 1


def test_a_project_without_a_package_is_refused(tmp_path):
    repository(tmp_path, "script.py")
    with pytest.raises(StudyError, match="no package"):
        package_file(tmp_path, "script")
