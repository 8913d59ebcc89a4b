"""From real commands in a checkout to the page, and from the page back to a command."""

import json
import shlex

import pytest

from pairbench.cli.main import run as pairbench
from tests.support.projects import make_project, module, shared_env_dir

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_gate_is_explained_reported_and_repeated(tmp_path, tmp_path_factory, monkeypatch, visit):
    demo = make_project(tmp_path / "demo", env_dir=shared_env_dir(tmp_path_factory))
    monkeypatch.chdir(demo.root)
    main = demo.git("rev-parse", "HEAD").strip()
    demo.git("checkout", "-b", "topic")
    topic = demo.commit("Double the work", {"demo/__init__.py": module(2000)})
    pairbench(["gate", "--quick", "--json", "run.json", "--html", "page.html"])
    assert pairbench(["explain", "-b", "time_work", "--budget", "1s", "--json", "why.json"]) == 0
    assert pairbench(["report", "run.json", "why.json", "-o", "out"]) == 0
    page = visit(demo.root / "out/index.html", "case?id=suite.time_work")
    expect(page.locator(".flames")).to_have_count(1)

    assert pairbench(["report", "-o", "latest"]) == 0
    page = visit(demo.root / "latest/index.html", "case?id=suite.track_size")
    _, *arguments = shlex.split(page.locator(".command pre").text_content())
    demo.git("checkout", "main")
    pairbench([*arguments, "--json", "again.json"])
    again = json.loads((demo.root / "again.json").read_text())
    assert (again["base"]["commit"], again["head"]["commit"]) == (main, topic)
    assert [case["ratio"] for case in again["cases"]] == [2]
