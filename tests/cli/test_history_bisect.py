"""Both commands with real builds and processes. The case is a count, so no test needs a clock."""

import json
import subprocess
import sys

import pytest

from pairbench.cli.main import run
from tests.support.projects import make_project, module, shared_env_dir


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Commit 2 of 0 to 2 makes `track_size` a quarter larger. The checkout has an edit."""
    project = make_project(
        tmp_path_factory.mktemp("history") / "a project",
        env_dir=shared_env_dir(tmp_path_factory),
        branches=["main"],
    )
    project.commit("Add unrelated code", {"demo/other.py": "X = 1\n"})
    project.commit("Grow", {"demo/__init__.py": module(1250)})
    project.write({"demo/__init__.py": module(7)})
    return project


def pairbench(demo, *arguments):
    def state():
        return demo.git("diff", "HEAD"), demo.git("for-each-ref"), demo.git("ls-files", "--stage")

    before = state()
    code = run([*map(str, arguments), "--config", str(demo.config), "-b", "track_size"])
    assert state() == before
    return code


def asv(demo, *arguments):
    command = [sys.executable, "-m", "asv", *arguments]
    done = subprocess.run(command, cwd=demo.root, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def test_history_feeds_changes_and_asv(demo, tmp_path, capsys):
    page, found = tmp_path / "history.html", tmp_path / "changes.json"
    assert pairbench(demo, "history", "ALL", "-m", "ci", "--html", page) == 0
    printed = capsys.readouterr().out
    assert "3 new commits" in printed
    assert "+25.0%" in printed
    assert "<html" in page.read_text()

    assert pairbench(demo, "changes", "--json", found) == 0
    (change,) = json.loads(found.read_text())["changes"]
    assert change["commit"] == demo.git("rev-parse", "main")
    assert change["interval"] == pytest.approx([1.25, 1.25], abs=1e-3)

    assert "1.25" in asv(demo, "compare", "main~1", "main")
    assert "Skipping" not in asv(demo, "publish")
    (graph,) = (demo.root / "html/graphs").glob("**/pairbench-paired/**/suite.track_size.json")
    assert [value for _, value in json.loads(graph.read_text())] == [1000, 1000, 1250]


def test_bisect_names_the_commit(demo, tmp_path, capsys):
    assert pairbench(demo, "bisect", "--good", "main~2", "--json", tmp_path / "found.json") == 0
    assert "Grow" in capsys.readouterr().out
    found = json.loads((tmp_path / "found.json").read_text())
    (change,) = found["changes"]
    assert (found["format"], found["kind"]) == (1, "bisect")
    assert change["commit_range"] == demo.git("rev-parse", "main~1", "main").split()


def test_list(demo, capsys):
    assert pairbench(demo, "history", "HEAD", "--list") == 0
    assert capsys.readouterr().out == "suite.track_size\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["history", "main..main~1"], "holds no commit"),
        (["history", "ALL", "--steps", "0"], "--steps"),
        (["history", "ALL", "--precision", "0%"], "--precision"),
        (["history", "ALL", "--anchor", "nowhere"], "no commit 'nowhere'"),
        (["history", "ALL", "-E", "existing"], "existing environment"),
        (["bisect", "--good", "main", "--bad", "main~1"], "swap"),
    ],
)
def test_a_wrong_call(demo, capsys, arguments, said):
    assert pairbench(demo, *arguments) == 2
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("command", [["history", "ALL", "-m", "q"], ["bisect", "--good", "main~2"]])
def test_quick_runs_the_ends_once_and_stores_nothing(demo, tmp_path, command):
    outputs = ["--markdown", tmp_path / "a.md", "--junit", tmp_path / "a.xml"]
    assert pairbench(demo, *command, "--quick", "--fail-above", "10%", *outputs) == 0
    assert all("track_size" in path.read_text() for path in outputs[1::2])
    assert not list(demo.root.glob("results/**/q"))
