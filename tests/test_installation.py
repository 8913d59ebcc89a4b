"""An installed pairbench works outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.suites import write_suite

ROOT = Path(__file__).parents[1]
SUITE = """
params, param_names, unit = ["before", "after"], ["variant"], "bytes"
def track_size(variant): return 50 if variant == "after" else 100
"""


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)


def wheel(folder):
    uv("build", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"pairbench @ git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.slow)])
def test_pairs_runs_on_a_suite_outside_the_checkout(tmp_path, source):
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", source(tmp_path / "dist"))
    project = write_suite(tmp_path / "project", a=SUITE).parent
    outputs = ["--json", "run.json", "--html", "run.html"]
    command = [tmp_path / "venv/bin/pairbench", "pairs", "-E", "existing", *outputs]
    subprocess.run(command, cwd=project, check=True)
    [case] = json.loads((project / "run.json").read_text())["cases"]
    assert (case["verdict"], case["ratio"]) == ("better", pytest.approx(0.5))
    assert "track_size" in (project / "run.html").read_text()
