import subprocess

import pytest

from pairbench.errors import UserError
from pairbench.project.config.suite_search import describe, find_suite
from pairbench.records.suite import Source

TEST = "def test_sort(benchmark):\n    benchmark(sorted, [])\n"
SCRIPT = "import pyperf\npyperf.Runner().bench_func('sort', sorted, [])\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def found(root, *named, **options):
    return {source.path: source.adapter for source in find_suite(root, named, **options).sources}


@pytest.mark.parametrize(
    ("text", "adapter"),
    [
        (TEST, "pytest"),
        (b"\xef\xbb\xbf" + TEST.replace("\n", "\r\n").encode(), "pytest"),
        ("class TestA:\n    def test_a(self, codspeed_benchmark): ...\n", "pytest"),
        ("import pytest\npytestmark = pytest.mark.benchmark()\ndef test_a(): ...\n", "pytest"),
        ("from pytest import mark\n@mark.codspeed_benchmark\ndef test_a(): ...\n", "pytest"),
        ("def bench_a(benchmark):\n    benchmark.pedantic(int)\n", "pytest"),
        ("def test_a(benchmark):\n    benchmark(int\n", "pytest"),
        (SCRIPT, "pyperf"),
        ("def main():\n    from pyperf import Runner as R\n    R()\n", "pyperf"),
        ("import pyperf as p\nclass Own(p.Runner): ...\nOwn()\n", "pyperf"),
        ("import pyperf\ndef add(runner: pyperf.Runner):\n    runner.bench_func('a', int)\n", None),
        ("def time_weighted(returns, benchmark):\n    return returns - benchmark\n", None),
        ("def test_a():\n    '''def test_b(benchmark): not a benchmark'''\n", None),
    ],
)
def test_a_file_is_known_by_its_content(tmp_path, text, adapter):
    write(tmp_path, {"speed/any.py": text, "test_other.py": TEST})
    assert found(tmp_path).get("speed/any.py") == adapter


def test_benchmarks_are_followed_through_fixtures_bases_and_conftest_marks(tmp_path):
    files = {
        "conftest.py": "import pytest\n@pytest.fixture\ndef timed(benchmark): ...\n",
        "a/test_fixture.py": "def test_a(timed): ...\n",
        "a/test_plain.py": "def test_a(): ...\n",
        "a/test_base.py": "class Base:\n    def test_a(self, benchmark): ...\n",
        "a/test_heir.py": "from test_base import Base\nclass TestHeir(Base): ...\n",
        "b/conftest.py": "def mark(item):\n    item.add_marker(pytest.mark.benchmark)\n",
        "b/test_marked.py": "def test_a(): ...\n",
    }
    names = {path.split("test_")[1] for path in found(write(tmp_path, files))}
    assert names == {"fixture.py", "base.py", "heir.py", "marked.py"}


def test_the_search_leaves_out_what_git_ignores_and_says_what_it_found(tmp_path):
    files = {".gitignore": "out/\n", "out/test_a.py": TEST, "vendor/test_a.py": TEST}
    write(tmp_path, files | {"bench/test_a.py": TEST, "bench/test_b.py": TEST, "run.py": SCRIPT})
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert "2 pytest files in bench/; the pyperf script run.py" in describe(find_suite(tmp_path))


def test_a_script_keeps_its_arguments_and_pytest_gets_its_own(tmp_path):
    write(tmp_path, {"my bench/run.py": SCRIPT, "my bench/test_a.py": TEST})
    named = ["'my bench/run.py' --size '1 2'", "my bench", "my bench/test_a.py"]
    assert find_suite(tmp_path, named, pytest_args=["-k", "a"]).sources == (
        Source("pyperf", "my bench/run.py", ("--size", "1 2")),
        Source("pyperf", "my bench/run.py"),
        Source("pytest", "my bench/test_a.py", ("-k", "a")),
    )


def test_scripts_outside_the_project_are_named_by_their_folder(tmp_path):
    write(tmp_path, {"project/a.txt": "", "other/bm_a/run.py": SCRIPT})
    suite = find_suite(tmp_path / "project", ["../other/bm_a"])
    assert (suite.folder, suite.sources[0].path) == (tmp_path / "other", "bm_a/run.py")


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ([], r"(?s)no benchmarks in .*def test_sort.*pyperf.Runner.*def time_sort"),
        (["docs"], "no benchmarks in docs"),
        (["absent.py"], "neither a folder nor a Python file"),
        (["it's"], "neither a folder nor a Python file"),
        (["docs/conf.py::test_a"], "--suite docs/conf.py --bench test_a"),
    ],
)
def test_nothing_to_run_names_the_next_step(tmp_path, named, message):
    with pytest.raises(UserError, match=message):
        find_suite(write(tmp_path, {"docs/conf.py": ""}), named)


ASV = {"asv/__init__.py": "", "asv/a.py": "def time_it(): ..."}


def test_an_asv_folder_may_stand_beside_tests(tmp_path):
    helper = {"tests/__init__.py": "", "tests/helper.py": "def time_it(): ..."}
    write(tmp_path, ASV | helper | {"tests/test_a.py": TEST})
    assert found(tmp_path, "asv", "tests") == {"asv": "asv", "tests/test_a.py": "pytest"}


def test_the_configs_asv_folder_may_hold_tests_too(tmp_path):
    write(tmp_path, ASV | {"asv/test_a.py": TEST})
    both = {"asv": "asv", "asv/test_a.py": "pytest"}
    assert found(tmp_path, "asv", asv_folder=tmp_path / "asv") == both


@pytest.mark.parametrize(
    ("named", "message"),
    [
        (["asv", "other"], "both asv suites"),
        (["other"], "no __init__.py"),
        (["asv/a.py"], "Name the suite's folder"),
    ],
)
def test_an_asv_suite_that_is_named_wrongly_says_how(tmp_path, named, message):
    write(tmp_path, ASV | {"other/a.py": "def track_it(): ..."})
    with pytest.raises(UserError, match=message):
        found(tmp_path, *named, asv_folder=tmp_path / "asv")
