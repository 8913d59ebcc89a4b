"""A case finds the folder, files and children that its import left, as it does under asv."""

import pytest

from tests.support.suites import measure, survivors, verdicts, write_suite


def test_what_an_import_did_is_there_for_each_case(tmp_path):
    write_suite(
        tmp_path,
        writes="""
        with open("data", "w") as stream: stream.write("1")
        def track_it(): return int(open("data").read())
        """,
        moves="""
        os.chdir(os.path.dirname(__file__))
        def track_it(): return os.path.exists("moves.py")
        """,
        cache="""
        def setup_cache():
            os.chdir(os.path.dirname(__file__))
            return 1
        def track_it(cache): return cache
        """,
        reads="""
        SOURCE = open(__file__)
        def track_first(): return bool(SOURCE.read())
        def track_second(): return bool(SOURCE.read())
        """,
        child="""
        import multiprocessing
        SERVER = multiprocessing.Process(target=time.sleep, args=(1000,), daemon=True)
        SERVER.start()
        def track_it(): return SERVER.is_alive()
        """,
    )
    cases = measure(tmp_path, quick=True)
    assert [(case.base, case.head) for case in cases.values()] == [(1, 1)] * 6
    assert not survivors(tmp_path)


def test_a_handler_for_children_does_not_hide_how_a_case_ended(tmp_path):
    write_suite(
        tmp_path,
        a="""
        import signal
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        def track_it(): os._exit(3)
        """,
    )
    assert "exited with code 3" in measure(tmp_path)["a.track_it"].reason


def test_parameters_that_name_a_sides_own_files_are_one_case(tmp_path):
    write_suite(
        tmp_path,
        a="""
        import types
        module = types.ModuleType("backend")
        module.__file__ = f"/{HEAD}/backend.py"
        params = [__file__, module]
        def track_it(value): return 1
        """,
    )
    assert verdicts(measure(tmp_path)) == {
        f"a.track_it('{tmp_path / 'benchmarks/a.py'}')": "same",
        "a.track_it(<module 'backend'>)": "same",
    }


@pytest.mark.slow
def test_a_timeout_that_allows_asvs_two_calls_is_enough(tmp_path):
    write_suite(tmp_path, a="timeout = 2.9\nrepeat = 1\ndef time_it(): time.sleep(1)")
    case = measure(tmp_path, budget=5.0)["a.time_it"]
    assert (case.verdict, case.failures) == ("unsure", {})


def test_a_handler_that_hangs_in_a_fork_of_a_fork_costs_no_case(tmp_path):
    write_suite(
        tmp_path,
        a="""
        import threading
        once = threading.Lock()
        os.register_at_fork(after_in_child=once.acquire)
        def track_it(): return 1
        """,
    )
    assert measure(tmp_path, quick=True)["a.track_it"].head == 1
