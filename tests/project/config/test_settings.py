import json

import pytest

from pairbench.errors import UserError
from pairbench.project.config.loading import read_project
from pairbench.project.config.settings import parse_duration, parse_percent
from pairbench.records.settings import BenchmarkSettings, Settings


@pytest.fixture
def read_settings(tmp_path):
    def read(keys):
        (tmp_path / "asv.conf.json").write_text(json.dumps({"version": 1, "repo": "."} | keys))
        return read_project(tmp_path).settings

    return read


@pytest.mark.parametrize(
    ("text", "fraction"),
    [(3, 0.03), ("3", 0.03), (" 3 % ", 0.03), (2.5, 0.025), ("0.5%", 0.005), (1, 0.01), (0, 0)],
)
def test_percentages(text, fraction):
    assert parse_percent(text) == fraction


@pytest.mark.parametrize("text", [0.03, "0.03", ".03"])
def test_a_bare_fraction_is_refused_with_both_readings(text):
    with pytest.raises(UserError, match=r"write 3% or 0\.03%"):
        parse_percent(text)


@pytest.mark.parametrize("text", ["", "-3", "3,5%", "nan", "inf", "1.1x", True, [3], "9" * 400])
def test_what_is_no_percentage(text):
    with pytest.raises(UserError, match="not a percentage"):
        parse_percent(text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [(90, 90), ("90s", 90), ("10m", 600), ("10 min", 600), ("1h30m", 5400), ("0.5H", 1800)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["0", "-1m", "10ms", "soon", "1h30", True, "1" * 50 + "x"])
def test_what_is_no_duration(text):
    with pytest.raises(UserError, match="like 90s"):
        parse_duration(text)


def test_every_setting(read_settings):
    own = {
        "threshold": "5%",
        "fail_above": 10,
        "budget": "2m",
        "affected": True,
        "ignore_broken": True,
        "setup_once": True,
        "exclude": "Slow",
        "environments": ["uv:3.12"],
        "benchmarks": {
            "Noisy": {"threshold": 20, "advisory": "shares a disk"},
            "rate": {"direction": "higher", "one_side_alive": True, "launch_method": "spawn"},
            "Noisy.*steady": {"advisory": False},
        },
    }
    config = {"pairbench": own, "launch_method": "forkserver", "default_benchmark_timeout": 5}
    assert read_settings(config) == Settings(
        threshold=0.05,
        fail_above=0.1,
        budget=120,
        affected=True,
        ignore_broken=True,
        setup_once=True,
        exclude=("Slow",),
        environments=("uv:3.12",),
        launch_method="forkserver",
        timeout=5,
        benchmarks={
            "Noisy": BenchmarkSettings(threshold=0.2, advisory="shares a disk"),
            "rate": BenchmarkSettings(
                direction="higher", one_side_alive=True, launch_method="spawn"
            ),
            "Noisy.*steady": BenchmarkSettings(advisory=""),
        },
    )


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"treshold": 3}, '"treshold" in pairbench; did you mean "threshold"'),
        ({"fail-above": 3}, 'did you mean "fail_above"'),
        ({"benchmarks": {"x": {"advisery": True}}}, 'did you mean "advisory"'),
        ({"direction": "higher"}, "set per benchmark"),
        ({"benchmarks": {"x": {"budget": 3}}}, "whole run"),
        ({"zzz": 1}, "the keys are threshold, fail_above, budget, benchmarks"),
        ({"threshold": 0}, "pairbench.threshold: it must be above 0%"),
        ({"benchmarks": {"x": {"threshold": 0.1}}}, 'benchmarks["x"].threshold: 0.1 is ambiguous'),
        ({"benchmarks": {"f(": {}}}, '"f(" is not a regular expression'),
        ({"benchmarks": {"x": {"direction": "up"}}}, "none of lower, higher"),
        ({"benchmarks": {"x": {"one_side_alive": "yes"}}}, "true or false"),
        ({"benchmarks": {"x": {"advisory": "false"}}}, "without quotes"),
        ({"benchmarks": ["x"]}, "must be an object"),
        ({"jobs": 0}, "a whole number of 1 or more"),
        ({"exclude": [""]}, "not empty"),
        ({"with": ["numpy scipy"]}, "is no requirement"),
        ("3%", "must be an object"),
    ],
)
def test_a_wrong_setting_is_named(read_settings, own, message):
    with pytest.raises(UserError) as caught:
        read_settings({"pairbench": own})
    assert message in str(caught.value)
