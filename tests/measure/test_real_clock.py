"""The scenarios about time and scale, on the real clock."""

import os

import pytest

from tests.support.suites import measure, verdicts, write_suite

pytestmark = pytest.mark.slow

WORK = "def work(units):\n    for _ in range(units): sum(range(1000))\n"


def test_a_first_call_of_a_second_then_microseconds(tmp_path):
    write_suite(
        tmp_path,
        a=WORK + "compiled = []\ndef time_it():\n"
        "    if not compiled: compiled.append(time.sleep(1))\n    work(3)",
    )
    case = measure(tmp_path, threshold=0.1)["a.time_it"]
    assert case.verdict == "same"
    assert case.head < 0.01


def test_a_slow_setup_gets_a_verdict_and_is_blamed_for_the_time(tmp_path):
    write_suite(
        tmp_path, a=WORK + "def setup(): time.sleep(0.5)\ndef time_it(): work(5 if HEAD else 1)"
    )
    case = measure(tmp_path)["a.time_it"]
    assert case.verdict == "worse"
    assert case.cost.setup > 0.7 * case.cost.total


def test_a_call_of_seconds_needs_few_rounds(tmp_path):
    write_suite(tmp_path, a="def time_it(): time.sleep(3 if HEAD else 2)")
    case = measure(tmp_path)["a.time_it"]
    assert (case.verdict, case.ratio) == ("worse", pytest.approx(1.5, rel=0.03))
    assert len(case.rounds) < 11


def test_long_calls_run_in_lockstep_unless_they_watch_the_clock(tmp_path):
    write_suite(
        tmp_path,
        a=WORK + "def time_work(): work(11_000 if HEAD else 10_000)\n"
        "def time_spin():\n    end = time.perf_counter() + (0.22 if HEAD else 0.2)\n"
        "    while time.perf_counter() < end: pass",
    )
    cases = measure(tmp_path)
    assert verdicts(cases) == {"a.time_work": "worse", "a.time_spin": "worse"}
    assert [case.protocol.pairing for case in cases.values()] == ["turns", "lockstep"]
    assert cases["a.time_spin"].base == pytest.approx(0.2, rel=0.05)
    assert cases["a.time_spin"].ratio == pytest.approx(1.1, rel=0.02)


def test_a_short_spin_keeps_its_own_cpu(tmp_path):
    write_suite(
        tmp_path,
        a="def time_spin():\n    end = time.perf_counter() + (0.0105 if HEAD else 0.01)\n"
        "    while time.perf_counter() < end: pass",
    )
    case = measure(tmp_path)["a.time_spin"]
    assert (case.verdict, case.ratio) == ("worse", pytest.approx(1.05, rel=0.01))
    assert not case.notes


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two CPUs")
def test_losing_a_thread_is_worse_by_the_wall_clock(tmp_path):
    write_suite(
        tmp_path,
        a="""
        import hashlib
        from concurrent.futures import ThreadPoolExecutor
        DATA = bytes(40_000_000)
        def time_it():
            with ThreadPoolExecutor(1 if HEAD else 2) as pool:
                list(pool.map(hashlib.sha256, [DATA, DATA]))
        """,
    )
    assert measure(tmp_path)["a.time_it"].verdict == "worse"


@pytest.mark.parametrize(
    "extra",
    [
        "time.sleep(0.002)",
        "next(calls) % 15 or time.sleep(0.03)",
        "subprocess.run(['true'])",
        "lock.acquire(timeout=0.002)",
    ],
)
def test_a_wait_that_only_head_has_is_worse(tmp_path, extra):
    write_suite(
        tmp_path,
        a=WORK + "import itertools, subprocess, threading\n"
        "calls, lock = itertools.count(1), threading.Lock()\nlock.acquire()\n"
        f"def time_it():\n    work(100)\n    if HEAD: {extra}",
    )
    assert measure(tmp_path)["a.time_it"].verdict == "worse"


def test_a_sleep_in_a_sliced_call_counts_in_full(tmp_path):
    write_suite(
        tmp_path,
        a="""
        import threading
        def spin():
            end = time.thread_time() + 0.3
            while time.thread_time() < end: pass
        def time_it():
            thread = threading.Thread(target=spin); thread.start(); thread.join()
            if HEAD: time.sleep(0.1)
        """,
    )
    case = measure(tmp_path)["a.time_it"]
    assert (case.verdict, case.protocol.sliced) == ("worse", True)
    assert case.head - case.base == pytest.approx(0.1, rel=0.3)


def test_a_setup_cache_runs_once_a_side_on_a_noisy_clock(tmp_path):
    write_suite(
        tmp_path,
        a=WORK + "params = range(20)\ndef time_it(n): work(50)\n"
        "def setup_cache(): open(os.environ['LOG'], 'a').write('x')",
    )
    assert set(verdicts(measure(tmp_path, threshold=0.1)).values()) == {"same"}
    assert (tmp_path / "log").read_text() == "xx"


def test_one_slow_case_among_two_thousand(tmp_path):
    write_suite(
        tmp_path,
        a=WORK
        + "params, repeat = range(2000), 6\ndef time_it(n): work(6 if HEAD and n == 1234 else 5)",
    )
    found = verdicts(measure(tmp_path, threshold=0.1))
    assert [name for name, verdict in found.items() if verdict == "worse"] == ["a.time_it(1234)"]
    assert len(found) == 2000
    assert "unmeasured" not in found.values()


def test_a_cost_that_every_twentieth_call_pays(tmp_path):
    write_suite(
        tmp_path,
        a=WORK + "import itertools\ncalls = itertools.count(1)\n"
        "def time_it(): work(60 * (21 if HEAD and next(calls) % 20 == 0 else 1))",
    )
    case = measure(tmp_path)["a.time_it"]
    assert case.verdict == "worse"
    # A sample in lockstep holds many calls, so each may have its share of the cost.
    assert 1.5 < case.ratio < 2.5
