import pytest

from pairbench.project.config.loading import load_project
from pairbench.project.git.revisions import Repository
from pairbench.project.git.suite_copies import changed_suite_files, suite_at
from tests.support.projects import SUITE, make_project, module


@pytest.fixture
def demo(tmp_path):
    return make_project(tmp_path / "dé mo", {".gitignore": "*.bin"})


def at(demo, rev="HEAD"):
    project = load_project(demo.root)
    return project, Repository(project).resolve(rev)


def test_only_the_suites_own_files_count_as_changed(demo):
    demo.write({"demo/__init__.py": module(2)})
    assert changed_suite_files(*at(demo)) == []
    demo.write({"benchmarks/suite.py": None, "benchmarks/nëw/data.txt": ""})
    assert changed_suite_files(*at(demo)) == ["nëw/data.txt", "suite.py"]


def test_a_commits_copy_has_its_files_and_the_data_that_git_ignores(demo):
    demo.write({"benchmarks/suite.py": "", "benchmarks/new.py": "", "benchmarks/a.bin": "data"})
    for _ in ("made", "cached"):
        with suite_at(*at(demo)) as suite:
            assert (suite.folder / "suite.py").read_text() == SUITE
            assert (suite.folder / "a.bin").read_text() == "data"
            assert not (suite.folder / "new.py").exists()


def test_a_commit_from_before_the_suite_has_none(demo):
    demo.configure(benchmark_dir="later")
    demo.write({"later/__init__.py": ""})
    with suite_at(*at(demo)) as suite:
        assert suite is None


def test_a_suite_in_another_repository_is_the_same_for_every_commit(demo, tmp_path):
    other = make_project(tmp_path / "suite", repo=str(demo.root))
    demo.write({"benchmarks/suite.py": ""})
    assert changed_suite_files(*at(other)) == []
    with suite_at(*at(other)) as suite:
        assert suite is None


def test_a_deleted_file_of_pytest_benchmarks_is_in_the_commits_copy(demo):
    test = "def test_work(benchmark):\n    benchmark(sum, [1])\n"
    demo.commit(files={"asv.conf.json": None, "a/test_a.py": test, "b/test_b.py": test})
    demo.write({"b/test_b.py": None, "a/helper.py": "", "conftest.py": "", "demo/new.py": ""})
    assert changed_suite_files(*at(demo)) == ["a/helper.py", "b/test_b.py", "conftest.py"]
    with suite_at(*at(demo)) as suite:
        assert [source.path for source in suite.sources] == ["a/test_a.py", "b/test_b.py"]
