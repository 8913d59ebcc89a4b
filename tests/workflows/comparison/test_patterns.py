"""Regular expressions, and ids pasted from --list."""

import pytest

from pairbench.records.run import Case
from pairbench.workflows.comparison.patterns import Patterns, pattern_problem

IDS = [
    *("m.time_a(1)", "m.time_a(10)", "m.time_a1", "m.time_a('x|m')", "m.time_a('(')"),
    *("m.time_a([[1], 2])", "t.py::test_a[n-1000]", "t.py::test_a[1]", "t.py::test_a1"),
]
CASES = [Case(id=id_, name=id_.split("(")[0].split("[")[0], params={}, env="py") for id_ in IDS]


def selected(pattern):
    return [case.id for case in CASES if Patterns(CASES).match([pattern], case)]


@pytest.mark.parametrize("id_", IDS)
@pytest.mark.filterwarnings("error")
def test_a_pasted_id_selects_its_case_alone(id_):
    assert pattern_problem(id_, permissive=True) is None
    assert selected(id_) == selected(f"{id_} [py]") == [id_]
    assert id_ not in selected(f"{id_} [other]")


def test_a_regular_expression_is_searched_in_the_id_or_the_name():
    assert selected(r"time_a\(1") == ["m.time_a(1)", "m.time_a(10)"]
    assert selected("test_a$") == ["t.py::test_a[n-1000]", "t.py::test_a[1]"]
    assert "no regular expression" in pattern_problem("time_a(")


def test_a_look_ahead_rules_parameters_out():
    assert selected(r"test_a(?!\[n-|1)") == ["t.py::test_a[1]"]


@pytest.mark.parametrize("pattern", ["", " ", "|", "a|", "|a", "a||b"])
def test_an_unset_variable_accepts_nothing(pattern):
    assert "empty" in pattern_problem(pattern, permissive=True)


@pytest.mark.parametrize("pattern", [".", ".*", "a|b", r"a\|", "a(b|)"])
def test_a_wide_pattern_may_be_meant(pattern):
    assert pattern_problem(pattern, permissive=True) is None
