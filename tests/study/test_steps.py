"""The study of step detection: its scoring, and the targets on made-up results."""

import sys

import numpy as np

from study.steps import generated, planted, scale
from study.steps.__main__ import main


def test_scoring_counts_far_and_extra_reports_against_a_tool():
    score = planted.Score()
    found = [planted.Found("a", 13), planted.Found("b", 24), planted.Found("c", 5)]
    score.add(found, {"a": 10, "b": 20}, 0.1, series=10)
    assert (score.hits, score.alarms, score.f1) == (1, 1, 0.4)


def test_steps_are_found_through_mixed_runners():
    def make(rng):
        return generated.history_of(generated.timings("mixed runners", 60, 200, rng))

    assert planted.score(make, 0.05, range(6), ["pairbench"])["pairbench"].f1 >= 0.85
    clean = planted.score(make, 0, range(6), ["pairbench"])["pairbench"]
    assert clean.alarms <= clean.series / 100


def test_a_folder_is_shuffled_and_scored_for_both_tools(tmp_path, monkeypatch, capsys):
    values = generated.timings("quiet", 10, 40, np.random.default_rng(0))
    folder = generated.write_folder(tmp_path, values)
    monkeypatch.setattr(sys, "argv", ["steps", str(folder), "--trials", "2", "--sizes", "50"])
    main()
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()[2:]]
    assert [row[1:3] for row in rows] == [["pairbench", "1.00"], ["asv", "1.00"]]


def test_the_scale_mode_measures_the_real_command(tmp_path):
    cost = scale.measure(scale.prepare(tmp_path, 5, 20))
    assert cost.peak_bytes > 20e6
    assert (tmp_path / "5x20.json").exists()
