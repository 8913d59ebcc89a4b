"""The oldest versions that pyproject.toml and the manual allow do work."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.projects import make_project, module

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
OLDEST_GIT = "2.25"


def gate(pairbench, demo, *flags, variables=None):
    demo.write({"demo/__init__.py": module(2000)})
    command = [*pairbench, "gate", "-b", "track", "--json", "run.json", *flags]
    assert subprocess.run(command, cwd=demo.root, env=variables).returncode == 1
    [case] = json.loads((demo.root / "run.json").read_text())["cases"]
    assert (case["verdict"], case["ratio"]) == ("worse", pytest.approx(2))


def test_the_oldest_dependencies(tmp_path):
    venv, uv = tmp_path / "venv", [find_uv_bin(), "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
    # As a file of requirements, so that pairbench's own dependencies count as direct.
    lowest = ["--resolution=lowest-direct", "-r", ROOT / "pyproject.toml", ROOT]
    subprocess.run([*uv, "pip", "install", "--python", venv, *lowest], check=True)
    demo, pairbench = make_project(tmp_path / "demo"), venv / "bin/pairbench"
    gate([pairbench], demo, "--html", "run.html", "--markdown", "run.md", "--junit", "run.xml")
    for arguments in (
        "--help",
        "export run.json --to csv -o run.csv",
        "export run.json --to pyperf -o pyperf",
        "history HEAD -b track",
        "changes",
        "report -o report.html",
    ):
        subprocess.run([pairbench, *arguments.split()], cwd=demo.root, check=True)


@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba installs the old git")
def test_the_oldest_git(tmp_path):
    create = ["micromamba", "create", "-qy", "-p", tmp_path / "old", "--override-channels"]
    subprocess.run([*create, "-c", "conda-forge", f"git={OLDEST_GIT}"], check=True)
    variables = os.environ | {"PATH": f"{tmp_path / 'old/bin'}{os.pathsep}{os.environ['PATH']}"}
    assert OLDEST_GIT in subprocess.check_output(["git", "--version"], env=variables, text=True)
    gate([sys.executable, "-m", "pairbench"], make_project(tmp_path / "demo"), variables=variables)
