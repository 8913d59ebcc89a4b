import math

import pytest
from asv import _stats
from asv.results import Results

from pairbench.errors import UserError
from pairbench.records.suite import Environment
from pairbench.store.asv.writing import Archive, Measurement, measurement_of, write_results
from tests.support.sample_runs import BASE, HEAD, every_verdict

ENVIRONMENT = Environment(name="virtualenv-py3.11", python="3.11", requirements={"six": "1.16"})
PARAMS = [["1", "2", "3"]]
BENCHMARKS = {"a.time_x": {"params": PARAMS, "param_names": ["n"], "version": "v"}}


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "results", {"machine": "runner"}, BENCHMARKS)


def store(archive, *measurements, side=HEAD):
    return Results.load(str(write_results(archive, side, ENVIRONMENT, measurements)))


def timing(label, *samples):
    return Measurement("a.time_x", (label,), samples[0], samples)


def test_failures_are_null_and_the_unselected_nan(archive):
    stored = store(archive, timing("1", 3.0, 1.0, 2.0), Measurement("a.time_x", ("2",), None))
    median, failure, unselected = stored.get_result_value("a.time_x", PARAMS)
    assert (median, failure) == (2.0, None)
    assert math.isnan(unselected)
    assert stored.params == {"machine": "runner", "python": "3.11", "six": "1.16"}


def test_earlier_results_and_descriptions_stay(archive):
    store(archive, timing("1", 1.0), Measurement("b.track_y", (), 7.0))
    stored = store(archive, timing("3", 3.0))
    assert stored.get_result_value("a.time_x", PARAMS)[::2] == [1.0, 3.0]
    assert stored.get_result_value("b.track_y", []) == [7.0]
    assert "b.track_y" in (archive.folder / "benchmarks.json").read_text()


def test_samples_can_be_appended_or_left_out(archive):
    store(archive, timing("1", 1.0))
    stored = store(archive._replace(append_samples=True), timing("1", 2.0))
    assert stored.get_result_samples("a.time_x", PARAMS)[0] == [1.0, 2.0]
    stored = store(archive._replace(record_samples=False), timing("1", 2.0))
    assert stored.get_result_samples("a.time_x", PARAMS)[0] is None


@pytest.mark.parametrize("count", [3, 5, 6, 7, 40])
def test_asv_sees_a_tenfold_change_with_any_number_of_samples(archive, count):
    sides = [
        store(archive, timing("1", *(level + n / 1000 for n in range(count))), side=side)
        for side, level in ((BASE, 1), (HEAD, 10))
    ]
    samples = [side.get_result_samples("a.time_x", PARAMS)[0] for side in sides]
    statistics = [side.get_result_stats("a.time_x", PARAMS)[0] for side in sides]
    assert _stats.is_different(*samples, *statistics)


def test_a_damaged_result_is_named_and_left_alone(archive):
    path = write_results(archive, HEAD, ENVIRONMENT, [timing("1", 1.0)])
    path.write_text("{")
    with pytest.raises(UserError, match=path.name):
        store(archive, timing("1", 1.0))
    assert path.read_text() == "{"


@pytest.mark.parametrize("name", ["..", "../other", "a/b", ""])
def test_a_machine_name_is_no_path(archive, name):
    with pytest.raises(UserError, match="must not be paths"):
        store(archive._replace(machine={"machine": name}), timing("1", 1.0))


def test_each_verdict_gets_asv_s_value():
    cases = {case.id: case for case in every_verdict().cases}
    assert measurement_of(cases["suite.time_parse"], "head").value is None
    assert math.isnan(measurement_of(cases["suite.time_old"], "head").value)
    tracked = measurement_of(cases["suite.track_balance"], "base")
    assert (tracked.value, tracked.samples) == (-2, ())
    assert len(measurement_of(cases["suite.time_join"], "base").samples) == 32
