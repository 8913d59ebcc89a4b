from study.trials import records
from study.trials.records import Outcome, Result, Trial
from study.verdicts import tables


def run(part, tool, seconds, verdict, truth, **more):
    trial = Trial(suite="synthetic", part=part, tool=tool, change=part)
    outcome = Outcome(verdict=verdict, truth=truth, tighter=verdict, **more)
    return Result(trial=trial, seconds=seconds, cases={"sorting": outcome})


def test_the_tables_hold_each_target(tmp_path):
    results = [
        run("clean", "pairbench", 10, "same", 1, interval=(0.99, 1.01)),
        run("clean", "asv", 40, "same", 1),
        run("five", "pairbench", 10, "worse", 1.05, interval=(1.06, 1.08)),
        run("fine", "pairbench", 60, "worse", 1.01),
        run("setup", "pairbench", 30, "worse", 1.2),
        run("setup", "pairbench", 70, "worse", 1.2),
        run("setup", "asv", 50, "same", 1.2),
    ]
    records.write(tmp_path / "records.gz", results)
    text = tables.publish(tmp_path / "records.gz")
    assert "constants were tuned on" in text
    assert "| 99% intervals that hold the planted ratio | 1/2 " in text
    assert "| ten cases | nothing else | 10.0 s (1 run) | 40.0 s (1 run) | 0.25 |" in text
    assert "| 2/2 [15.8%, 100%] | 1/2 " in text
    assert "| 0.5% | nothing else | 1 `worse` | 1/1 [2.5%, 100%] |  | 60.0 s (1 run) | 1.50" in text
    assert (tmp_path / "verdicts.md").read_text() == text
    assert (tmp_path / "verdicts.png").exists()
