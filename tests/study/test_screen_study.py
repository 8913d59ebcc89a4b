from study.screen.__main__ import page
from study.screen.replay import Ending, replay_run
from study.trials.records import Outcome, Result, Trial


def recorded(*values):
    cases = {
        str(value): Outcome(
            verdict="unsure",
            pairing="lockstep",
            evidence=[[value, value, 1, 1, False, 0.001, 20]] * 4,
        )
        for value in values
    }
    trial = Trial(suite="demo", part="screen", tool="pairbench", change="")
    return Result(trial=trial, seconds=1, cases=cases)


def test_luck_that_hides_a_slowdown_is_counted_as_a_miss():
    run = recorded(-0.045, 0.001, 0.002, 0.003, 0.004)
    endings = list(replay_run(run, 1.05))
    assert endings[:2] == [Ending("cleared", 1), Ending("passed on", 2)]
    assert page([run]).splitlines()[-1].endswith("| 80.0% | 20.0% | 10.0% |")
