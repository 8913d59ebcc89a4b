"""pyperf scripts on the real engine."""

import pytest

from tests.support.checkouts import logged, measure, write

SCRIPT = """
import pickle, sys, pyperf
from beside import SECONDS
log("definitions")

class Own: ...

async def nap(word):
    log(word)

if __name__ == "__main__":
    runner = pyperf.Runner()
    runner.argparser.add_argument("--factor", type=int)
    factor = runner.parse_args().factor
    for n in range(2):
        runner.bench_func(f"late {n}", lambda: log("late", n, bool(pickle.dumps(Own()))))
    runner.bench_time_func("own", lambda loops, x: loops * x, SECONDS * factor, inner_loops=4)
    runner.bench_time_func("size", lambda loops: 10 * loops, metadata={"unit": "byte"})
    runner.bench_async_func("async", nap, "awaited")
    runner.timeit("timeit", "log(word)", setup="word = 'statement'", duplicate=2, globals=globals())
    runner.bench_command("command", [sys.executable, "-S", "-c", "pass"])
    runner.bench_command("bad command", ["false"])
    log("end")
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("pyperf")


@pytest.fixture(scope="module")
def cases(root):
    files = {
        "b/run.py": SCRIPT,
        "b/beside.py": "SECONDS = 2.0",
        "b/lacking.py": "import pyperf, not_there\npyperf.Runner()",
        "b/twice.py": "import pyperf\nr = pyperf.Runner()\nfor _ in 'ab': r.bench_func('a', int)",
    }
    write(root / "checkout", files)
    return measure(root, "b/run.py --factor 6", "b/run.py --wrong", "b/lacking.py", "b/twice.py")


@pytest.mark.parametrize("name", ["late 0", "late 1", "own", "async", "timeit", "command"])
def test_each_method_of_the_runner_is_measured(cases, name):
    case = cases[f"b/run.py::{name}"]
    assert case.verdict == "unsure", (case.reason, case.failures)


def test_a_value_is_the_scripts_own_over_its_inner_loops(cases):
    assert list(cases["b/run.py::own"].rounds[0].head) == [3.0]
    size = cases["b/run.py::size"]
    assert (list(size.rounds[0].head), size.unit) == ([10.0], "bytes")


def test_a_benchmark_runs_at_its_place_in_the_script(cases, root):
    lines = logged(root)
    assert lines[lines.index("late 0 True") + 1] == "end"
    assert (lines.count("late 1 True"), lines.count("awaited"), lines.count("statement")) == (
        1,
        1,
        2,
    )
    # A discovery, two tries with the wrong argument, one load for all cases, and one for a failure.
    assert lines.count("definitions") == 5


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("b/run.py::bad command", "exit status 1"),
        ("b/run.py --wrong", "unrecognized arguments: --wrong"),
        ("b/lacking.py", "add it with --with not-there"),
        ("b/twice.py", "two benchmarks are called 'a'"),
    ],
)
def test_a_failure_has_its_reason(cases, name, reason):
    assert cases[name].verdict == "failed"
    assert reason in cases[name].reason


@pytest.mark.parametrize("asks", ["args.worker", "runner.is_worker()", "'--worker' in sys.argv"])
def test_a_script_runs_as_manager_and_then_as_worker(tmp_path, asks):
    script = f"""
    import sys, pyperf
    runner = pyperf.Runner(add_cmdline_args=lambda cmd, args: cmd.append(args.word))
    runner.argparser.add_argument("word", nargs="?")
    args = runner.parse_args()
    data = []
    if {asks}:
        data.append(args.word)
    else:
        args.word = "given"
    runner.bench_func("it", lambda: log(*data))
    """
    write(tmp_path / "checkout", {"run.py": script})
    measure(tmp_path)
    assert logged(tmp_path) == ["given"]


def test_two_runs_of_one_script_are_both_measured(tmp_path):
    script = "import pyperf\npyperf.Runner().bench_time_func('it', lambda loops: loops**2)"
    write(tmp_path / "checkout", {"run.py": script})
    cases = measure(tmp_path, "run.py --loops 2", "run.py --loops 3")
    assert {key: case.head for key, case in cases.items()} == {"run.py::it": 2, "run.py::it #2": 3}
