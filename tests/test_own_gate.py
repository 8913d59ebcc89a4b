"""This repository's own gate catches the undoing of each optimization that gained."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAIRS = json.loads((ROOT / "benchmarks/commits.json").read_text())


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    return folder


@pytest.mark.parametrize("pair", PAIRS)
def test_undoing_an_optimization_fails_the_gate(clone, pair):
    subprocess.run(["git", "restore", "."], cwd=clone, check=True)
    package = clone / "impl" / pair
    (package / "after.py").write_text((package / "before.py").read_text())
    gate = [sys.executable, "-m", "pairbench", "gate", "--base", "HEAD", "--json", "run.json"]
    done = subprocess.run(
        [*gate, "-b", f"^{pair}.Default"], cwd=clone, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stdout + done.stderr
    cases = json.loads((clone / "run.json").read_text())["cases"]
    assert [case["verdict"] for case in cases] == ["worse"]
