"""What goes wrong in one benchmark costs only its own cases, and leaves nothing behind."""

import sys

import pytest
from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.measure.engine import Workload
from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.builds.interpreters import ready_made
from pairbench.records.suite import Suite
from tests.support.suites import measure, survivors, verdicts, write_suite


def test_each_failure_has_its_own_reason(tmp_path):
    write_suite(
        tmp_path,
        a="""
        import ctypes, subprocess, sys
        def time_raises(): 1 / 0
        def time_hangs(): time.sleep(1000)
        def time_exits(): os._exit(7)
        def time_quits(): sys.exit("bye")
        def time_explains(): raise ValueError("cannot read:" + os.linesep + "  the file is empty")
        def time_segfaults(): ctypes.string_at(0)
        def time_floods():
            while True: sys.stderr.write("x" * 100_000)
        def time_dies_with_a_child():
            if os.fork(): os._exit(5)
            time.sleep(1000)
        time_hangs.timeout = time_floods.timeout = 0.7
        def track_noisy():
            print("y" * 3_000_000)
            subprocess.Popen(["sleep", "1000"], start_new_session=True)
            return len(sys.stdin.read()) + 1
        """,
    )
    cases = measure(tmp_path)
    noisy = cases.pop("a.track_noisy")
    assert (noisy.verdict, noisy.head) == ("same", 1)
    assert "1 MB of output" in noisy.notes[0]
    assert set(verdicts(cases).values()) == {"failed"}
    assert {
        name: case.reason.removesuffix(" (base fails too)") for name, case in cases.items()
    } == {
        "a.time_raises": "ZeroDivisionError: division by zero",
        "a.time_hangs": "timed out after 0.7 s; if it needs longer, raise its `timeout`",
        "a.time_exits": "the process exited with code 7 before it gave a result",
        "a.time_explains": "ValueError: cannot read: the file is empty",
        "a.time_quits": "SystemExit: bye",
        "a.time_segfaults": "the process died of signal 11 (Segmentation fault)",
        "a.time_floods": "timed out after 0.7 s, flooding its output",
        "a.time_dies_with_a_child": "the process exited with code 5 before it gave a result",
    }
    traceback = cases["a.time_raises"].failures["head"]
    assert traceback.splitlines()[1].startswith(f'  File "{tmp_path / "benchmarks/a.py"}"')
    assert len(cases["a.time_floods"].failures["head"]) < 3000
    assert not survivors(tmp_path)


def test_waiting_for_the_other_side_is_not_part_of_a_timeout(tmp_path):
    write_suite(
        tmp_path,
        a="""
        timeout = 4
        def setup(): time.sleep(2.1)
        def track_it(): return 1
        """,
    )
    assert measure(tmp_path, quick=True)["a.track_it"].head == 1


def test_what_does_not_load_costs_only_its_own_cases(tmp_path):
    write_suite(
        tmp_path,
        added="assert HEAD, 'no such function yet'\ndef track_it(): return 1",
        broke="assert not HEAD, 'removed'\ndef track_it(): return 1",
        crash="import ctypes; ctypes.string_at(0)",
        mixed="""
        class Imported:
            def __init__(self, needed): pass
            def time_step(self): pass
        class Opaque:
            def __copy__(self): raise RuntimeError("cannot be walked")
        def mem_opaque(): return Opaque()
        def track_fine(): return 1
        if not HEAD:
            def track_old(): return 1
        """,
    )
    cases = measure(tmp_path)
    assert verdicts(cases) == {
        "added.track_it": "new",
        "broke.track_it": "failed",
        "crash": "failed",
        "mixed.Imported.time_step": "failed",
        "mixed.mem_opaque": "failed",
        "mixed.track_fine": "same",
        "mixed.track_old": "gone",
    }
    assert "no such function yet" in cases["added.track_it"].reason
    assert cases["added.track_it"].head == 1
    assert "needed" in cases["mixed.Imported.time_step"].reason
    assert "cannot be walked" in cases["mixed.mem_opaque"].reason


def test_a_failed_setup_cache_fails_its_users(tmp_path):
    write_suite(
        tmp_path,
        a="""
        class Cached:
            params = [1, 2]
            def setup_cache(self): assert not HEAD, "no data"
            def track_it(self, n): return n
        def track_other(): return 1
        """,
    )
    reasons = [case.reason for case in measure(tmp_path).values()]
    assert reasons == ["setup_cache: AssertionError: no data"] * 2 + [None]


def test_a_side_that_imports_code_from_elsewhere_is_refused(tmp_path):
    suite = Suite(folder=write_suite(tmp_path, a="import json\ndef time_it(): pass"))
    build = replace(ready_made(sys.executable), packages=("json",), install_root=str(tmp_path))
    with ProcessEngine().open(Workload()) as bench:
        with pytest.raises(UserError, match=r"imports json from .* not from its own build"):
            bench.discover(build, suite, "head")
        assert bench.discover(replace(build, install_root="/"), suite, "head").benchmarks


def test_an_interpreter_without_asv_runner_is_named(tmp_path):
    write_suite(tmp_path, a="def time_it(): pass")
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    with pytest.raises(UserError, match="pip install asv_runner"):
        measure(tmp_path, python=str(python))
