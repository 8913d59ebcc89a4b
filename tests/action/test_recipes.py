"""The workflows that docs/ci.md offers for copying."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.action_runner import COMMENT_ACTION, read_action
from tests.support.manual import ROOT, code_blocks
from tests.support.projects import DemoProject, make_project, module, shared_env_dir

RECIPES = [text for _, text in code_blocks(ROOT / "docs/ci.md") if text.startswith("name:")]
(NIGHTLY,) = [yaml.safe_load(text) for text in RECIPES if "schedule:" in text]
SITE = "https://owner.github.invalid/demo"
SUITE = 'import demo\n\ndef track_size():\n    return demo.SIZE\n\ntrack_size.unit = "bytes"\n'


def night(origin, folder):
    """Run the recipe's own scripts in a fresh clone, and return the site."""
    DemoProject(folder).git("clone", origin.root, "checkout")
    exported = folder / "exported"
    exported.touch()
    env = os.environ | NIGHTLY["env"]
    env |= {"PATH": f"{Path(sys.executable).parent}:{env['PATH']}", "GIT_CONFIG_GLOBAL": os.devnull}
    env |= {"GITHUB_ENV": str(exported), "GITHUB_SHA": "abc", "RUNNER_TEMP": str(folder)}
    for step in NIGHTLY["jobs"]["measure"]["steps"]:
        if "run" in step and not step["run"].startswith("pip install"):
            env |= dict(line.split("=", 1) for line in exported.read_text().splitlines())
            done = subprocess.run(
                ["bash", "-ec", step["run"]],
                cwd=folder / "checkout",
                env=env | {"SITE": SITE},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, (step["name"], done.stdout, done.stderr)
    return folder / "site"


def test_the_nightly_recipe_keeps_results_and_finds_the_commit(tmp_path, tmp_path_factory):
    origin = make_project(
        tmp_path,
        {"benchmarks/suite.py": SUITE},
        env_dir=shared_env_dir(tmp_path_factory),
        results_dir=NIGHTLY["env"]["RESULTS"],
    )
    old = origin.git("rev-parse", "HEAD")
    start = origin.commit()
    night(origin, tmp_path_factory.mktemp("night"))
    # Six new commits, of which `--steps 5` passes over the one that matters.
    later = [
        origin.commit(f"Change {n}", {"demo/__init__.py": module(2000)} if n == 2 else {})
        for n in range(6)
    ]
    site = night(origin, tmp_path_factory.mktemp("night"))

    branch = NIGHTLY["env"]["BRANCH"]
    assert origin.git("rev-list", "--count", branch) == "2"
    kept = origin.git("ls-tree", "-r", "--name-only", branch)
    assert start[:8] in kept
    assert old[:8] not in kept
    assert later[2][:8] in kept
    assert not [name for name in kept.split() if name.endswith((".gz", ".py", ".lock"))]
    feed = (site / "changes.xml").read_text()
    assert later[2][:8] in feed
    assert f'"{SITE}/' in feed
    assert (site / "index.html").exists()


def test_this_repository_keeps_its_results_as_the_recipe_does():
    own = yaml.safe_load((ROOT / ".github/workflows/nightly.yml").read_text())
    steps = own["jobs"]["measure"]["steps"]
    shared = [step for step in NIGHTLY["jobs"]["measure"]["steps"] if "name" in step]
    assert [step["name"] for step in shared if step not in steps] == ["Measure"]
    assert own["env"]["RESULTS"] == json.loads((ROOT / "asv.conf.json").read_text())["results_dir"]


def test_the_page_lists_every_input():
    page = (ROOT / "docs/ci.md").read_text()
    assert [name for name in read_action()["inputs"] if f"| `{name}` |" not in page] == []
    assert read_action(COMMENT_ACTION)["inputs"].keys() <= read_action()["inputs"].keys()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("recipe", RECIPES, ids=range(len(RECIPES)))
def test_actionlint_passes(recipe):
    # As local actions, whose inputs it can check.
    local = recipe.replace("uses: OWNER/pairbench/", "uses: ./").replace(
        "uses: OWNER/pairbench", "uses: ./"
    )
    command = ["actionlint", "-stdin-filename", ".github/workflows/ci.yml", "-"]
    done = subprocess.run(command, cwd=ROOT, input=local.replace("@REF", ""), text=True)
    assert done.returncode == 0
