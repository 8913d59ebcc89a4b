"""A run file that release 0.1 wrote opens, whole, in every later release. Never edit the file."""

import json
from pathlib import Path

import pytest

from pairbench.cli.main import run
from pairbench.store.runs import load_run, save_run

RELEASED = Path(__file__).parents[1] / "fixtures" / "run-0.1.json"


def holds(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_nothing_in_it_is_lost(tmp_path):
    save_run(load_run(RELEASED), tmp_path / "again.json")
    assert holds(*(json.loads(path.read_bytes()) for path in (tmp_path / "again.json", RELEASED)))


@pytest.mark.parametrize("to", ["pyperf", "asv", "csv", "markdown", "junit"])
def test_it_can_be_exported(tmp_path, to):
    assert run(["export", str(RELEASED), "--to", to, "-o", str(tmp_path / "out")]) == 0
    assert any(b"time_work" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())


def test_it_can_be_reported(tmp_path):
    assert run(["report", str(RELEASED), "-o", str(tmp_path)]) == 0
    assert "time_work" in (tmp_path / "README.md").read_text()
