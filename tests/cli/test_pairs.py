"""`pairbench pairs` and the shared flags, as a user types them."""

import json
import sys

import pytest

from pairbench.cli.main import _COMMANDS, run
from tests.support.suites import write_suite

SUITE = """
class Table:
    params, param_names, unit = ["before", "after"], ["variant"], "bytes"
    def track_size(self, variant): return 200 if variant == "after" else 100
def time_without_the_axis(): raise RuntimeError
"""
PAIRS = ["pairs", "-E", f"existing:{sys.executable}"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write_suite(tmp_path, a=SUITE)
    monkeypatch.chdir(tmp_path)


def test_the_run_file_has_the_fixed_keys(tmp_path, capsys):
    assert run([*PAIRS, "--json", "out/run.json", "--markdown", "a.md", "--junit", "a.xml"]) == 1
    document = json.loads((tmp_path / "out/run.json").read_text())
    assert (document["format"], document["kind"]) == (1, "pairs")
    expected = {
        "id": "a.Table.track_size('after')",
        "name": "a.Table.track_size",
        "params": {"variant": "'after'"},
        "verdict": "worse",
        "ratio": pytest.approx(2),
        "interval": pytest.approx([2, 2]),
        "unit": "bytes",
        "base": 100,
        "head": 200,
        "reason": None,
    }
    assert [{key: case[key] for key in expected} for case in document["cases"]] == [expected]
    for text in (capsys.readouterr().out, *((tmp_path / f).read_text() for f in ("a.md", "a.xml"))):
        assert "track_size" in text


def test_list_measures_nothing(tmp_path, capsys):
    assert run([*PAIRS, "--list", "--json", "run.json"]) == 0
    assert capsys.readouterr().out == "a.Table.track_size('after')\n"
    assert not (tmp_path / "run.json").exists()


def test_list_says_why_a_module_cannot_be_loaded(tmp_path, capsys):
    write_suite(tmp_path, a=SUITE, b="raise ValueError('no data')")
    assert run([*PAIRS, "--list"]) == 0
    assert "b fails: ValueError: no data" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--threshold", "fast"], "--threshold"),
        (["--threshold", "0%"], "--threshold"),
        (["--threshold", "0.03"], "3%"),
        (["--budget", "soon"], "--budget"),
        (["--shard", "0/2"], "from 1"),
        (["-b", "time_("], "regular expression"),
        (["-b", "nothing"], "no case was selected"),
        (["--axis", "size"], '"size"'),
        (["--json", "benchmarks"], "is a folder"),
        (["--json", "a", "--junit", "a"], "two outputs"),
        (["--json", "asv.conf.json/run.json"], "no writable folder"),
        (["--json", "asv.conf.json", "--resume"], "asv.conf.json"),
        (["--config", "missing.json"], "missing.json"),
        (["--thershold", "3%"], "--thershold"),
    ],
)
def test_a_bad_call_gets_one_line_and_exit_code_2(capsys, flags, named):
    assert run([*PAIRS, *flags]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.removeprefix("Listing the cases\n").count("\n")) == ("", 1)
    assert named in output.err


@pytest.mark.parametrize("command", _COMMANDS)
def test_every_command_has_help_with_an_example(capsys, command):
    assert run([command, "--help"]) == 0
    assert f"  pairbench {command}" in capsys.readouterr().out
