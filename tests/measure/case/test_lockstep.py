"""Lockstep in real processes. These assert on what ran, never on how fast."""

import re
import sys

import pytest

from tests.support.suites import measure, write_suite

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's timers")
#: So coarse that any machine's noise stays within it.
COARSE = 3.0


def only_case(root, source):
    write_suite(root, a=source)
    [case] = measure(root, threshold=COARSE).values()
    return case


def test_the_sides_alternate_within_their_calls(tmp_path):
    case = only_case(
        tmp_path,
        """
        import mmap, struct
        with open(os.environ["LOG"], "ab") as stream: stream.truncate(1 << 20)
        def setup():
            global shared
            with open(os.environ["LOG"], "ab+") as stream: shared = mmap.mmap(stream.fileno(), 0)
        def time_it():
            for _ in range(300):
                sum(range(2000))
                (at,) = struct.unpack_from("i", shared)
                shared[4 + at] = ord("h" if HEAD else "b")
                struct.pack_into("i", shared, 0, at + 1)
        """,
    )
    assert (case.verdict, case.protocol.pairing) == ("same", "lockstep")
    last_pair = (tmp_path / "log").read_bytes()[4:].rstrip(b"\0")[-600:]
    assert len(re.findall(b"b+|h+", last_pair)) > 6


def test_a_brief_call_after_its_setup_does_not_pay_for_the_other_sides_turn(tmp_path):
    """As with cold caches, but a hundred times as dear, and only on head."""
    case = only_case(
        tmp_path,
        """
        import mmap
        with open(os.environ["LOG"], "ab+") as stream:
            stream.truncate(1)
            last = mmap.mmap(stream.fileno(), 0)
        left = []
        def setup(): left[:] = [0]
        def time_it():
            left.pop()
            sum(range(20000 if HEAD and last[0] != HEAD else 200))
            last[0] = HEAD
        """,
    )
    assert (case.verdict, case.protocol.pairing) == ("same", "lockstep")
    assert case.ratio < 1 + COARSE


def test_a_benchmark_keeps_its_own_alarm(tmp_path):
    case = only_case(
        tmp_path,
        """
        import signal
        def time_it():
            rung = []
            signal.signal(signal.SIGALRM, lambda *_: rung.append(1))
            signal.alarm(100)
            for _ in range(100): sum(range(2000))
            assert signal.alarm(0) > 50 and not rung
        """,
    )
    assert (case.verdict, case.protocol.pairing) == ("same", "lockstep")


def test_a_frozen_clock_does_not_stop_ours(tmp_path):
    """As freezegun does it: in `time`, and in every module that holds one of its functions."""
    case = only_case(
        tmp_path,
        """
        import sys
        REAL = (time.perf_counter, time.monotonic, time.time)
        def frozen(): return 0.0
        def setup():
            for module in list(sys.modules.values()):
                for name, value in list(getattr(module, "__dict__", {}).items()):
                    if any(value is each for each in REAL): setattr(module, name, frozen)
        def time_it(): sum(range(20000))
        """,
    )
    assert case.verdict == "same"
    assert case.base > 0


def test_a_call_that_lockstep_breaks_takes_whole_turns(tmp_path):
    case = only_case(
        tmp_path,
        """
        import signal
        def time_it():
            signal.signal(signal.SIGRTMAX - 1, signal.SIG_DFL)
            for _ in range(100): sum(range(2000))
        """,
    )
    assert (case.verdict, case.protocol.pairing) == ("same", "turns")


def test_a_sleep_that_only_head_has_takes_whole_turns(tmp_path):
    case = only_case(tmp_path, "def time_it():\n    sum(range(99999)); HEAD and time.sleep(1e-4)")
    assert case.protocol.pairing == "turns"
