import subprocess
import sys
from types import SimpleNamespace

from study.trials import rivals

# The tests bring their own exact clock, and only `slowed` takes longer on head.
SUITE = """
import os, pytest
now = [0.0]
def clock(): now[0] += 1e-9; return now[0]
def work(seconds): now[0] += seconds

@pytest.mark.benchmark(timer=clock)
@pytest.mark.parametrize("kind", ["slowed (a.b)", "steady"])
def test_it(benchmark, kind):
    seconds = 2 if os.environ["SIDE"] == "head" and kind != "steady" else 1
    benchmark.pedantic(work, [seconds], rounds=2)
"""


def test_pytest_benchmark_s_failed_check_names_the_slowed_test(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # It turns the benchmarks off.
    (tmp_path / "test_it.py").write_text(SUITE)

    def python(commit, *arguments, excuse=""):
        monkeypatch.setenv("SIDE", commit)
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True)
        return (done.stdout + done.stderr).decode(), 1.0

    installed = SimpleNamespace(folder=tmp_path, python=python)
    assert rivals.pytest_benchmark(installed, "base", "head", []) == (["test_it[slowed (a.b)]"], 2)


def test_pyperf_s_names_may_hold_spaces():
    output = "nested * 4: Mean +- std dev: [a] 1 ms +- 0 ms -> [b] 2 ms +- 0 ms: 2.00x slower\n"
    found = rivals.read_pyperf(output, ["nested * 4", "not nested"])
    assert [each.verdict for each in found.values()] == ["worse", "same"]
