from study.ordinary_tests.gates import Gate, Timed
from study.ordinary_tests.page import is_found, page


def gate(kind, verdict, suspect="lib.parse", function="parse", seconds=1.0, alone=None):
    return Gate(
        "lib", kind, "abc", function, seconds, 4.0, [Timed("t", verdict, 2, suspect, alone)]
    )


def test_a_change_is_found_only_in_its_direction_and_under_its_function():
    assert is_found(gate("gain", "better"))
    assert is_found(gate("reversed", "worse"))
    assert not is_found(gate("gain", "worse"))
    assert not is_found(gate("gain", "better", suspect="lib.reparse"))


def test_a_worse_holds_only_where_the_long_run_excludes_no_change():
    rows = [(99, (1.01, 1.1)), (14, (0.99, 1.1)), (16, None)]
    gates = [gate("ordinary", "worse", function=None, seconds=s, alone=a) for s, a in rows]
    assert "| lib | 3 of 3 | 0 of 3 | 1 of 3 | 4.0 s | 15 s (14 to 16) | 1 of 2 |" in page(gates)
