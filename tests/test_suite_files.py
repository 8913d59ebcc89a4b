import pytest

from pairbench.records.suite import Source, Suite
from pairbench.suite_files import SuiteFiles


@pytest.mark.parametrize(
    ("source", "held", "own"),
    [
        (
            "tests/perf/test_a.py",
            ["tests/data/x", "tests/util.py", "conftest.py"],
            ["perftools.py"],
        ),
        ("test_a.py", ["test_a.py", "pytest.ini"], ["helpers.py", "tests/util.py", "data/x"]),
        ("shop/test_a.py", ["shop/conftest.py"], ["shop/core.py", "other/conftest.py"]),
        ("shop/tests/test_a.py", ["shop/tests/util.py"], ["shop/core.py", "shop/testing/x.py"]),
        ("perf_engine/test_a.py", [], ["perf_engine/core.py"]),
        ("perf/tests/test_a.py", ["perf/tests/util.py"], ["perf/core.py"]),
    ],
)
def test_what_belongs_to_a_file_of_benchmarks(tmp_path, source, held, own):
    suite = Suite(folder=tmp_path, sources=(Source("pytest", source),), packages=("shop", "perf"))
    assert list(filter(SuiteFiles(suite).holds, [source, *held, *own])) == [source, *held]
