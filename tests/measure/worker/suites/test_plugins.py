"""pytest suites beside the plugins that projects install, and without any."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.checkouts import logged, measure, write

TIMERS = """
import freezegun, itertools, pytest, time

def test_option(benchmark):
    benchmark(time.sleep, 0.05)

@pytest.mark.benchmark(timer=time.perf_counter_ns)
def test_nanoseconds(benchmark):
    benchmark(time.sleep, 0.05)

@pytest.mark.benchmark(timer=itertools.count(0, 7).__next__)
def test_ticks(benchmark):
    benchmark(int)

@pytest.mark.benchmark(timer=time.monotonic)
@freezegun.freeze_time("2020-01-01")
def test_frozen(benchmark):
    benchmark(time.sleep, 0.05)

@pytest.mark.flaky(reruns=3)
@pytest.mark.timeout(0.01)
def test_beside_others(benchmark, worker_id, cov):
    import sys, threading
    log(worker_id, sys.gettrace(), threading.active_count())
    benchmark(time.sleep, 0.05)
"""
ADDOPTS = """
[pytest]
addopts = -p xdist -p rerunfailures -p pytest_cov -p timeout -n 2 --reruns 2 --cov=.
    --benchmark-timer=time.process_time --strict-markers
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("plugins")


@pytest.fixture(scope="module")
def cases(root):
    write(root / "checkout", {"pytest.ini": ADDOPTS, "test_a.py": TIMERS})
    return {key.partition("::")[2]: case for key, case in measure(root).items()}


def test_a_timer_of_the_command_line_is_used(cases):
    assert cases["test_option"].head < 0.025


@pytest.mark.parametrize("name", ["test_nanoseconds", "test_frozen"])
def test_a_clock_gives_real_seconds(cases, name):
    assert cases[name].unit == "seconds"
    assert 0.05 <= cases[name].head < 60


def test_a_counter_gives_no_seconds(cases):
    assert (cases["test_ticks"].head, cases["test_ticks"].unit) == (7, "ticks")


def test_no_plugin_moves_traces_or_interrupts_a_test(cases, root):
    assert cases["test_beside_others"].verdict == "unsure"
    assert logged(root) == ["master None 1"]


def interpreter_with(root, *packages):
    """One that can import only pytest and these."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "venv"], check=True)
    [site] = (root / "venv").glob("lib/*/site-packages")
    for name in (
        "pytest",
        "_pytest",
        "py",
        "pluggy",
        "iniconfig",
        "packaging",
        "pygments",
        *packages,
    ):
        origin = Path(importlib.util.find_spec(name).origin)
        path = origin.parent if origin.name == "__init__.py" else origin
        for each in (path, *path.parent.glob(f"{name}-*.dist-info")):
            os.symlink(each, site / each.name)
    return str(root / "venv/bin/python")


@pytest.mark.parametrize(
    ("packages", "plugin"),
    [((), "pytest_benchmark"), (("pytest_codspeed", "rich"), "pytest_codspeed")],
)
def test_both_fixtures_work_with_one_plugin_or_none(tmp_path, packages, plugin):
    tests = """
    def test_a(benchmark):
        log(type(benchmark).__module__.partition(".")[0])
        assert benchmark(abs, -1) == 1

    def test_b(codspeed_benchmark):
        assert codspeed_benchmark.pedantic(list.pop, setup=lambda: (([1],), {}), rounds=2) == 1
    """
    ini = "[pytest]\naddopts = --benchmark-skip --codspeed --cov=x --cov-report term -n auto"
    write(tmp_path / "checkout", {"pytest.ini": ini, "test_a.py": tests})
    cases = measure(tmp_path, python=interpreter_with(tmp_path, *packages))
    assert [(case.verdict, case.failures) for case in cases.values()] == [("unsure", {})] * 2
    assert logged(tmp_path) == [plugin]
