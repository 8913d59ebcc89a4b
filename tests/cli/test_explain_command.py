import json

import pytest

from pairbench.cli.main import run as pairbench
from tests.support.projects import make_project

SUITE = """\
def step():
    return sum(range(2000))

def time_steps(steps):
    for _ in range(steps):
        step()

time_steps.params = [1, 5]
time_steps.param_names = ["steps"]
"""


def test_an_axis_from_the_command_line_to_both_files(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(make_project(tmp_path, {"benchmarks/suite.py": SUITE}).root)
    arguments = ["explain", "-E", "existing", "--axis", "steps"]
    assert pairbench([*arguments, "--list"]) == 0
    assert capsys.readouterr().out == "suite.time_steps(5)\n"
    outputs = ["--json", "why.json", "--html", "why.html"]
    assert pairbench([*arguments, "-b", "steps", "--budget", "1s", *outputs]) == 0
    assert "base: steps=1\nhead: steps=5\n" in capsys.readouterr().out
    document = json.loads((tmp_path / "why.json").read_text())
    assert (document["format"], document["kind"]) == (1, "explain")
    [step] = [f for f in document["cases"][0]["functions"] if f["name"] == "step"]
    assert (step["file"], step["line"]) == ("benchmarks/suite.py", 1)
    assert (step["base_calls"], step["head_calls"]) == (1, 5)
    assert "benchmarks/suite.py:1" in (tmp_path / "why.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the cases to explain with -b"),
        (["-b", "x", "--axis", "variant", "--base", "main"], "--axis already names the sides"),
        (["-b", "x", "--instructions"], "needs valgrind, and valgrind is not on PATH"),
        (["-b", "x", "--json", "a", "--html", "a"], "named for two outputs"),
    ],
)
def test_a_wrong_call_is_refused_before_any_build(
    arguments, message, capsys, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert pairbench(["explain", *arguments]) == 2
    assert message in capsys.readouterr().err
