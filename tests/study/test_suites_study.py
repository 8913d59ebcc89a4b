from study.suites import tables
from study.suites.parts import PARTS
from study.trials import records, running
from study.trials.records import Outcome, Result, Trial


def run(part, tool, seconds, verdict, truth):
    trial = Trial(suite="sorting", part=part, tool=tool, change=part)
    return Result(trial=trial, seconds=seconds, cases={"a": Outcome(verdict=verdict, truth=truth)})


def test_each_kind_of_suite_has_its_own_rivals():
    counts = running.read_counts(["pytest-clean=1/0/1", "pyperf-five=0/1"], PARTS)
    trials = running.plan("s", counts, lambda p: PARTS[p].changes, lambda p: PARTS[p].tools)
    assert [(trial.tool, trial.change) for trial in trials] == [
        ("pairbench", "clean-0"),
        ("pytest-codspeed", "clean-0"),
        ("pyperf", "five-0"),
    ]


def test_a_rival_is_set_beside_pairbench_on_the_same_kind_of_suite(tmp_path):
    results = [
        run("pytest-clean", "pairbench", 4, "same", 1),
        run("pytest-clean", "pytest-benchmark", 8, "worse", 1),
        run("pyperf-clean", "pairbench", 3, "same", 1),
        run("pyperf-clean", "pyperf", 100, "same", 1),
        run("pyperf-five", "pyperf", 200, "worse", 1.05),
    ]
    records.write(tmp_path / "records.gz", results)
    tables.publish(tmp_path / "records.gz")
    text = (tmp_path / "suites.md").read_text()
    always = "1/1 [2.5%, 100%]"
    assert f"| pytest-benchmark | {always} | {always} |  |  | 8.0 s (1 run) | 0.50 |" in text
    assert f"| {always} | 100.0 s (1 run) | 0.03 |" in text
    assert "| pytest-codspeed |" not in text
