"""A change that also edits the suite, from the command line, on values that are exact."""

import json

import pytest

from pairbench.cli.main import run
from tests.support.projects import make_project, module, shared_env_dir

SUITE = """\
import demo

def size():
    return demo.SIZE

def track_size():
    return size()

def track_other():
    return 1

track_size.unit = track_other.unit = "bytes"
"""
SLOWER = module(2000) + "def added(): return 1\n"
RENAMED = SLOWER.replace("SIZE", "LENGTH")


@pytest.fixture
def gate(tmp_path, tmp_path_factory, monkeypatch, capsys):
    files = {"benchmarks/suite.py": SUITE}
    demo = make_project(tmp_path / "demo", files, env_dir=shared_env_dir(tmp_path_factory))
    monkeypatch.chdir(demo.root)

    def call(code, suite, *arguments):
        demo.write({"demo/__init__.py": code, "benchmarks/suite.py": suite})
        exit_code = run(["gate", "--json", str(tmp_path / "run.json"), *arguments])
        cases = json.loads((tmp_path / "run.json").read_text())["cases"]
        found = {case["id"].removeprefix("suite.track_"): case["verdict"] for case in cases}
        return exit_code, found, " ".join(capsys.readouterr().out.split())

    return call


def test_old_cases_are_judged_where_heads_copy_does_not_load_on_base(gate):
    suite = f"from demo import added\n{SUITE}def track_added(): return added()\n"
    code, verdicts, text = gate(SLOWER, suite)
    assert (code, verdicts) == (1, {"added": "new", "other": "same", "size": "worse"})
    assert "base's own copy of the suite" in text
    assert "dited" not in text


def test_a_deleted_benchmark_is_gone(gate):
    suite = "def track_other():\n    return 1\ntrack_other.unit = 'bytes'"
    assert gate(SLOWER, suite, "--strict")[:2] == (4, {"other": "same", "size": "gone"})


def test_an_emptied_body_is_named_and_hides_nothing(gate):
    code, verdicts, text = gate(SLOWER, SUITE.replace("return size()", "return 1"))
    assert (code, verdicts) == (1, {"other": "same", "size": "worse"})
    assert "Edited since base: suite.track_size." in text


def test_an_emptied_helper_hides_nothing(gate):
    assert gate(SLOWER, SUITE.replace("demo.SIZE", "1"), "-b", "size")[:2] == (1, {"size": "worse"})


def test_each_side_runs_its_own_copy_where_the_api_was_renamed(gate):
    suite = SUITE.replace("return size()", "return demo.LENGTH")
    code, verdicts, text = gate(RENAMED, suite, "-b", "size")
    assert (code, verdicts) == (1, {"size": "worse"})
    assert "each side ran its own" in text


def test_a_module_that_the_change_breaks_was_not_broken_before(gate):
    code, verdicts, text = gate(SLOWER, f"1 / 0\n{SUITE}", "-b", "size", "--ignore-broken")
    assert (code, verdicts) == (3, {"size": "failed"})
    assert "Broken on both sides" not in text
