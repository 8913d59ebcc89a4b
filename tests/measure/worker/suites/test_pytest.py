"""pytest suites on the real engine. A run starts pytest four times, so the tests share runs."""

import pytest

from tests.support.checkouts import logged, measure, write

INI = """
[pytest]
addopts = --strict-markers --strict-config -m "not benchmark and not slow" --cov=x --cov-report term
    -p no:benchmark -n 2 --benchmark-skip --benchmark-disable
    --benchmark-autosave --benchmark-json=out.json elsewhere
    --benchmark-columns=min --codspeed-mode walltime
required_plugins = pytest-benchmark
markers = slow
faulthandler_timeout = 5
xfail_strict = true
filterwarnings = error
"""
CONFTEST = """
import pytest

def pytest_benchmark_update_json(config, benchmarks, output_json): ...

def pytest_runtest_setup(item):
    assert not item.config.getoption("--benchmark-skip")

@pytest.fixture(scope="session", autouse=True)
def shared():
    log("session up")
    yield
    log("session down")

@pytest.fixture
def wrapped(benchmark):
    return benchmark
"""
TESTS = """
import asyncio, gc, unittest, pytest
from pytest_benchmark.fixture import BenchmarkFixture
from pytest_codspeed import BenchmarkFixture

def test_plain():
    log("no benchmark")

@pytest.mark.parametrize("benchmark", [1])
def test_other_meaning(benchmark):
    log("no benchmark")

@pytest.mark.slow
def test_deselected(benchmark):
    log("no benchmark")

@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize("sort", [sorted], ids=["built in"])
def test_result(benchmark, sort, size):
    benchmark.extra_info["size"] = size
    assert benchmark(sort, [1, 2][:size], reverse=True) == [2, 1][-size:]
    assert benchmark.stats["min"] <= benchmark.stats.stats.mean
    assert gc.isenabled() and os.path.exists("pytest.ini")

def test_stats(benchmark, pytestconfig):
    benchmark.pedantic(int, rounds=pytestconfig.getoption("benchmark_min_rounds") * 2)
    found = benchmark.stats.as_dict()
    assert (found["stats"]["rounds"], found["options"]["min_rounds"]) == (10, 5)

def test_own_count(benchmark):
    calls = []
    assert benchmark.pedantic(lambda: calls.append(1) or len(calls), rounds=3, warmup_rounds=1) == 4

async def later(word):
    await asyncio.sleep(0)
    log("awaited", word)

def test_coroutine(benchmark):
    benchmark(later, "function")

def test_lambda(benchmark):
    benchmark(lambda: later("lambda"))

def test_within_a_loop(benchmark):
    async def main():
        await benchmark(later, "within")
    asyncio.run(main())

def test_decorator(wrapped):
    @wrapped
    def result():
        assert gc.isenabled()
        return 7
    assert result == 7

@pytest.mark.benchmark(group="g", disable_gc=True, min_rounds=3, warmup=False)
def test_marker_options(benchmark):
    benchmark(lambda: log("gc", gc.isenabled()))

def test_pedantic(codspeed_benchmark):
    def fill(items):
        assert not items
        items.append(1)
        log("pedantic call")
        return items
    def setup():
        log("pedantic setup")
        return ([],), {}
    def teardown(items):
        log("pedantic teardown")
    assert codspeed_benchmark.pedantic(fill, setup=setup, teardown=teardown, warmup_rounds=2) == [1]

def test_iterations(benchmark):
    benchmark.pedantic(log, ["three call"], teardown=lambda _: log("three end"), iterations=3)

@pytest.mark.benchmark
def test_whole(tmp_path):
    log("whole", tmp_path.is_dir())

class TestUnit(unittest.TestCase):
    @pytest.mark.codspeed_benchmark
    def test_whole(self):
        log("unit")

def test_assertion(benchmark):
    assert benchmark(lambda: SIDE) == "base"

def test_twice(benchmark):
    benchmark(int)
    benchmark(int)

def test_import(benchmark):
    import not_installed_anywhere

def test_fixture(benchmark, mocker): ...

@pytest.mark.filterwarnings("ignore")
def test_unused(benchmark): ...

@pytest.mark.skipif(True, reason="not today")
def test_skipif(benchmark): ...

@pytest.mark.benchmark
def test_skip_inside():
    pytest.skip("from within")

@pytest.mark.xfail(reason="known")
def test_xfail(benchmark):
    benchmark(lambda: 1 / 0)

@pytest.mark.xfail
def test_xpass(benchmark):
    benchmark(int)
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("pytest")


@pytest.fixture(scope="module")
def cases(root):
    files = {"pytest.ini": INI, "conftest.py": CONFTEST, "b/speed.py": TESTS}
    files["elsewhere/test_it.py"] = "import pytest\npytest.importorskip('not_installed')"
    write(root / "checkout", files)
    return {key.removeprefix("b/speed.py::"): case for key, case in measure(root).items()}


@pytest.mark.parametrize(
    "name",
    [
        "test_result[built in-1]",
        "test_stats",
        "test_own_count",
        "test_decorator",
        "test_marker_options",
        "test_pedantic",
        "test_iterations",
        "test_whole",
        "TestUnit::test_whole",
    ],
)
def test_each_way_to_write_a_benchmark_is_measured(cases, name):
    case = cases[name]
    assert case.verdict == "unsure", (case.reason, case.failures)
    assert case.rounds[0].base
    assert case.rounds[0].head


@pytest.mark.parametrize(
    ("name", "verdict", "reason"),
    [
        ("test_assertion", "failed", "assert 'head' == 'base'"),
        ("test_twice", "failed", "only be used once"),
        ("test_import", "failed", "add it with --with not-installed-anywhere"),
        ("test_fixture", "failed", "fixture 'mocker' not found; if a plugin provides that"),
        ("test_xpass", "failed", "XPASS(strict)"),
        ("test_unused", "skipped", "does not call"),
        ("test_skipif", "skipped", "not today"),
        ("test_skip_inside", "skipped", "from within"),
        ("test_xfail", "skipped", "xfail: known"),
    ],
)
def test_pytests_outcome_is_the_cases(cases, name, verdict, reason):
    assert cases[name].verdict == verdict
    assert reason in cases[name].reason


def test_a_case_has_its_node_id_and_its_parameters(cases):
    case = cases["test_result[built in-2]"]
    assert (case.name, case.params) == (
        "b/speed.py::test_result",
        {"sort": "built in", "size": "2"},
    )


def test_tests_that_are_no_benchmarks_do_not_run(cases, root):
    assert not {"test_plain", "test_other_meaning[1]", "test_deselected"} & set(cases)
    assert "no benchmark" not in logged(root)


def test_the_options_decide_what_happens_around_a_call(cases, root):
    def steps(word):
        return [line.split()[1] for line in logged(root) if line.startswith(f"{word} ")]

    # Two rounds of warm-up, the one of a quick run, and one for the result.
    assert steps("pedantic") == ["setup", "call", "teardown"] * 4
    assert steps("three") == ["call", "call", "call", "end"]
    assert (steps("gc"), steps("whole")) == (["False"], ["True"])


def test_a_coroutine_is_awaited(cases, root):
    words = [line.split()[1] for line in logged(root) if line.startswith("awaited")]
    # The test that is a coroutine itself awaits one more.
    assert sorted(words) == ["function", "lambda", "within", "within"]


def test_a_session_fixture_lives_once_for_all_cases(cases, root):
    lines = logged(root)
    # A second time for those that failed, which are tried again in new interpreters.
    assert [line for line in lines if line.startswith("session")] == [lines[0], lines[-1]] * 2
    assert lines[0] == "session up"


def test_nothing_is_written_in_the_checkout(cases, root):
    names = {path.name for path in (root / "checkout").rglob("*")}
    assert names == {"pytest.ini", "conftest.py", "b", "speed.py", "elsewhere", "test_it.py"}


def test_a_fixture_is_shared_only_by_the_tests_that_need_it(tmp_path):
    tests = """
    import pytest
    ALIVE = []

    @pytest.fixture(scope="module", params=["a", "b"])
    def table(request):
        log("up", request.param)
        ALIVE.append(request.param)
        yield request.param
        log("down", request.param)

    @pytest.mark.parametrize("n", range(4))
    def test_with(benchmark, table, n):
        assert ALIVE == [table]
        benchmark(int)

    def test_without(benchmark):
        assert not ALIVE
        benchmark(int)
    """
    write(tmp_path / "checkout", {"test_a.py": tests})
    assert [case.verdict for case in measure(tmp_path).values()] == ["unsure"] * 9
    assert sorted(logged(tmp_path)) == ["down a", "down b", "up a", "up b"]


def test_a_file_that_cannot_be_collected_says_why(tmp_path):
    test = "def test_a(benchmark): benchmark(int)\n"
    files = {"a/conftest.py": "import absent_one", "a/test_a.py": test}
    write(tmp_path / "checkout", files | {"test_b.py": "import absent_two\n" + test})
    cases = measure(tmp_path)
    assert "'absent_one'; add it with --with absent-one" in cases["a/test_a.py"].reason
    assert "'absent_two'; add it with --with absent-two" in cases["test_b.py"].reason


def test_an_id_may_hold_an_address_or_the_path_of_a_sides_file(tmp_path):
    tests = """
    import pytest
    @pytest.mark.parametrize("value", [object(), object(), __file__], ids=str)
    def test_a(benchmark, value):
        benchmark(int)
    """
    write(tmp_path / "checkout", {"test_a.py": tests})
    cases = measure(tmp_path)
    assert [case.verdict for case in cases.values()] == ["unsure"] * 3
    assert set(cases) == {
        "test_a.py::test_a[<object object>] (0)",
        "test_a.py::test_a[<object object>] (1)",
        f"test_a.py::test_a[{tmp_path / 'checkout/test_a.py'}]",
    }
