"""A first call counts wherever the suite's own tool would time it. The clocks are exact."""

import textwrap

import pytest

from tests.support.checkouts import measure, write

CLOCK = """
NOW = [0.0]
def timer():
    return NOW[0]
def work():
    NOW[0] += 0.001 if NOW[0] else 0.05 if SIDE == "head" else 0.01
"""
PYTEST = """
import pytest
pytestmark = pytest.mark.benchmark(timer=timer)

def test_once(benchmark):
    benchmark.pedantic(work)

def test_rounds(benchmark):
    benchmark.pedantic(work, rounds=2, iterations=3)

def test_input_for_one_call(benchmark):
    items = [1]
    benchmark.pedantic(lambda: (items.pop(), work()))

def test_warmed(benchmark):
    benchmark.pedantic(work, warmup_rounds=1)

def test_calibrated(benchmark):
    benchmark(work)
"""
PYPERF = """
import pyperf
def timed(loops):
    start = timer()
    for _ in range(loops):
        work()
    return timer() - start
pyperf.Runner().bench_time_func("it", timed)
"""
ASV = """
def time_cold():
    work()
time_cold.number, time_cold.repeat, time_cold.warmup_time = 1, 1, 0
def time_warmed():
    work()
"""


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    root = tmp_path_factory.mktemp("first")
    files = {"test_a.py": PYTEST, "cold.py": PYPERF, "warmed.py": PYPERF, "asv/a.py": ASV}
    write(root / "checkout", {name: CLOCK + text for name, text in files.items()})
    write(root / "checkout", {"asv/__init__.py": ""})
    named = "test_a.py", "cold.py --warmups 0 --loops 2 --values 3", "warmed.py", "asv"
    return measure(root, *named, quick=False)


@pytest.mark.parametrize(
    ("name", "ratio"),
    [
        ("test_a.py::test_once", 5),
        ("test_a.py::test_rounds", 55 / 15),
        ("test_a.py::test_input_for_one_call", 5),
        ("cold.py::it", 55 / 15),
        ("a.time_cold", 5),
    ],
)
def test_the_ratio_is_that_of_the_tools_own_calls(cases, name, ratio):
    assert (cases[name].verdict, cases[name].ratio) == ("worse", pytest.approx(ratio))


@pytest.mark.parametrize(
    "name",
    ["test_a.py::test_warmed", "test_a.py::test_calibrated", "warmed.py::it", "a.time_warmed"],
)
def test_a_call_that_the_tool_discards_does_not_count(cases, name):
    assert (cases[name].verdict, cases[name].head) == ("same", pytest.approx(0.001))


@pytest.mark.slow
def test_a_second_call_that_would_wait_for_ever_is_soon_given_up(tmp_path):
    test = """
    import pytest, queue
    @pytest.mark.benchmark(timer=timer)
    def test_it(benchmark):
        items = queue.Queue()
        items.put(1)
        benchmark.pedantic(lambda: (items.get(), work()))
    """
    write(tmp_path / "checkout", {"test_a.py": CLOCK + textwrap.dedent(test)})
    [case] = measure(tmp_path, quick=False).values()
    assert (case.verdict, case.ratio) == ("worse", pytest.approx(5))
    # The time limit of a step is 60 s here.
    assert case.cost.warmup < 60
