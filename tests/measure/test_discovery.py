"""Which modules discovery loads, and the ids that it gives."""

import pytest

from pairbench.measure.discovery.wanted import Wanted
from tests.support.suites import measure, verdicts, write_suite

TRACK = "def track_it(): return 1\n"
HUNG = "time.sleep(1000)\n"


def test_an_anchored_pattern_leaves_other_modules_alone(tmp_path):
    write_suite(tmp_path, hung=HUNG + TRACK, wanted=TRACK)
    assert list(measure(tmp_path, bench=(r"^wanted\.",), quick=True)) == ["wanted.track_it"]


def test_a_case_is_found_in_a_module_that_does_not_spell_it(tmp_path):
    write_suite(tmp_path, a="params = ['x' * 3]\ndef track_it(text): return 1", b=TRACK)
    assert list(measure(tmp_path, bench=("xxx",), quick=True)) == ["a.track_it('xxx')"]


def test_a_hung_import_leaves_budget_for_the_other_cases(tmp_path):
    write_suite(tmp_path, a_hung=HUNG, healthy=TRACK)
    cases = measure(tmp_path, budget=10.0, quick=True)
    assert verdicts(cases) == {"a_hung": "failed", "healthy.track_it": "unsure"}
    assert "--budget" in cases["a_hung"].reason


@pytest.mark.parametrize(
    ("pattern", "possible"),
    [("^io", False), ("^(io|sort)", True), ("^io|read", True), ("read", True), ("^sorted", False)],
)
def test_only_a_pattern_that_is_tied_to_another_start_rules_a_module_out(pattern, possible):
    assert Wanted([pattern]).is_possible("sort", "") == possible
    assert Wanted([pattern]).is_possible("sort", "time_it.benchmark_name = 'io.time_read'")


def test_labels_that_spell_one_id_are_two_cases(tmp_path):
    write_suite(
        tmp_path,
        a="""
        class Bare(str):
            __repr__ = str.__str__
        params = [[Bare("a"), Bare("a, b")], [Bare("b, c"), Bare("c"), Bare("\\ud800")]]
        def track_it(one, other): return len(one)
        """,
    )
    cases = measure(tmp_path, quick=True)
    assert len(cases) == 6
    assert (cases["a.track_it(a, b, c)"].head, cases["a.track_it(a, b, c) #2"].head) == (1, 4)
    assert r"a.track_it(a, \ud800)" in cases


def test_a_subclass_of_asvs_skip_is_a_skip(tmp_path):
    write_suite(
        tmp_path,
        a="""
        from asv_runner.benchmarks.mark import SkipNotImplemented
        class NoGpu(SkipNotImplemented): pass
        def time_it(): raise NoGpu("no GPU")
        """,
    )
    case = measure(tmp_path)["a.time_it"]
    assert (case.verdict, case.reason) == ("skipped", "no GPU")
