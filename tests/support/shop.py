"""A small packaged project with no benchmarks, and the command line to run in it."""

import json

import pytest

from pairbench.cli.main import run
from tests.support.layouts import package, repository, settings


@pytest.fixture
def pairbench(tmp_path, capsys):
    """Gives the exit code, the cases by id, and all that was said, in one line."""

    def call(*arguments):
        file = tmp_path / "run.json"
        file.unlink(missing_ok=True)
        code = run([*arguments, "--json", str(file)])
        said = capsys.readouterr()
        cases = json.loads(file.read_text()).get("cases", []) if file.exists() else []
        return code, {case["id"]: case for case in cases}, " ".join((said.out + said.err).split())

    return call


@pytest.fixture
def shop(tmp_path, tmp_path_factory, monkeypatch):
    def make(files, more=""):
        own = package("shop", more=settings(tmp_path_factory) + more) | {"shop/__init__.py": ""}
        project = repository(tmp_path / "shop", own | files)
        monkeypatch.chdir(project.root)
        return project

    return make


def verdicts(cases):
    return {id_: case["verdict"] for id_, case in cases.items()}
