"""What stands in for a tool or a Python that this machine lacks."""

import shutil
import sys
from pathlib import Path

import pytest

from pairbench.errors import BuildError, UserError
from pairbench.project.builds import selection
from pairbench.project.builds.builder import Builder
from pairbench.project.builds.cells import Interpreter
from pairbench.project.builds.conda import as_pip_requirement
from pairbench.project.builds.interpreters import OWN_PYTHON as OWN
from pairbench.project.builds.selection_memo import select_cells
from pairbench.project.config.loading import load_project
from tests.support.projects import DemoProject, Messages, built, make_project

#: Python 2.1 is on no machine.
INCLUDES = {
    "pythons": ["dummy"],
    "exclude": [{"python": "dummy"}],
    "include": [{"python": "2.1", "numba": "0.55"}, {"python": "2.1", "numba": ""}],
}


@pytest.fixture
def select(tmp_path, monkeypatch):
    monkeypatch.setenv("CONDA_EXE", "no-such-conda")
    monkeypatch.setattr(selection, "find_micromamba", lambda: None)
    monkeypatch.setattr(selection, "find_spec", lambda name: None)

    DemoProject(tmp_path).write({"benchmarks/__init__.py": ""})

    def cells(*specs, requirements=(), **keys):
        DemoProject(tmp_path).configure(version=1, repo=".", **keys)
        return select_cells(load_project(tmp_path, requirements=requirements), specs, Messages())

    return cells


@pytest.fixture
def micromamba(select, tmp_path, monkeypatch):
    """A stand-in that logs its arguments, and can solve all but numpy 1.16."""
    script = tmp_path / "micromamba"
    script.write_text(
        f'#!/bin/sh\necho "$@" >> {script}.log\n'
        f"if [ -e {script}.offline ]; then echo 'Download error'; exit 1; fi\n"
        'case "$*" in *numpy=1.16*) echo "Could not solve for environment specs"; exit 1; esac\n'
    )
    script.chmod(0o755)
    monkeypatch.setenv("MAMBA_EXE", str(script))
    monkeypatch.setattr(selection, "find_micromamba", lambda: str(script))
    return tmp_path / "micromamba.log"


@pytest.mark.parametrize("tool", ["conda", "mamba", "rattler"])
def test_uv_stands_in_for_a_missing_tool_with_the_same_requirements(select, tmp_path, tool):
    (tmp_path / "environment.yml").write_text(
        "dependencies: [python=3.9, numpy=1, pytables>=3, {pip: [six]}]"
    )
    (cell,), notes = select(environment_type=tool, matrix={"numpy": "2.2"})
    assert (cell.tool, cell.pins) == ("uv", ["numpy"])
    assert {"numpy==2.2.*", "tables>=3", "six", "asv_runner"} <= set(cell.installs[0])
    assert not any(text.startswith(("python", "numpy==1")) for text in cell.installs[0])
    assert tool in notes[0]
    assert select(cell.environment.name)[0] == [cell]


def test_micromamba_comes_before_uv(select, micromamba):
    keys = {"environment_type": "conda", "conda_channels": ["defaults", "bioconda"]}
    (cell,), notes = select(**keys, pythons=["3.99"], matrix={"numpy": "2.2", "pip+six": ""})
    assert (cell.tool, cell.packages) == ("micromamba", ["python=3.99", "pip", "numpy=2.2"])
    assert "six" in cell.installs[0]
    assert "--channel=bioconda --channel=conda-forge" in micromamba.read_text()
    assert "micromamba makes" in notes[0]
    select(matrix={"build": "1.2", "buildbot": ""})
    assert "python-build=1.2 buildbot" in micromamba.read_text()
    (cell,), notes = select(pythons=[OWN], matrix={"numpy": "1.16"})
    assert cell.tool == "uv"
    assert "micromamba cannot solve" in notes[0]


def test_a_python_that_the_project_has_dropped_is_not_tried(select, micromamba, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nrequires-python = ">=3.10.2"')
    (cell,), notes = select(environment_type="conda", pythons=["2.7", "3.10"])
    assert cell.environment.python == "3.10"
    assert "2.7 is outside" in notes[1]


def test_a_channel_that_did_not_answer_is_asked_again(select, micromamba):
    offline = micromamba.with_suffix(".offline")
    offline.touch()
    (cell,), notes = select(environment_type="conda")
    assert cell.tool == "uv"
    assert "micromamba failed" in notes[0]
    offline.unlink()
    assert select()[0][0].tool == "micromamba"


def test_what_micromamba_cannot_solve_is_asked_only_once(select, micromamba):
    first = select(environment_type="conda", matrix={"numpy": "1.16"})
    micromamba.unlink()
    assert select() == first
    assert not micromamba.exists()


def test_the_notes_blame_micromamba_only_for_what_it_cannot_solve(select, micromamba, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nrequires-python = ">=3.10"')
    _, (tool, python) = select(environment_type="conda", pythons=["2.7"], matrix={"numpy": "1.16"})
    assert f"micromamba cannot solve python={OWN} pip numpy=1.16, uv installs" in tool
    assert "2.7" not in tool
    assert "2.7 is outside" in python


@pytest.mark.parametrize("spec", ["conda", "mamba", "nonsense", f"conda:{OWN}"])
def test_a_named_tool_is_never_replaced(select, spec):
    with pytest.raises(UserError, match=f"{spec[:5]}.*`-E virtualenv`"):
        select(spec)
    assert select("virtualenv")[0]


@pytest.mark.parametrize("spec", ["virtualenv:2.1", "uv:2.1", ":2.1"])
def test_a_named_python_is_never_replaced(select, spec):
    with pytest.raises(UserError, match=f"`-E virtualenv:{OWN}`"):
        select(spec)


def test_this_python_stands_in_where_none_can_be_had(select):
    (cell,), notes = select(pythons=["2.1", "pypy2.1"])
    assert cell.environment.python == OWN
    assert f"so Python {OWN} is used" in notes[0]


def test_a_fetched_python_that_is_gone_is_fetched_again(select, tmp_path, monkeypatch):
    """As after a cache was restored on a new runner."""
    places = [tmp_path / "new runner", tmp_path / "old runner"]

    def fetch(python, progress):
        path = Path(shutil.copy(sys.executable, places.pop()))
        return Interpreter(str(path), python, path.stat().st_mtime_ns)

    monkeypatch.setattr(selection, "fetch_python", fetch)
    (cell,), _ = select(pythons=["2.1", "2.10"])
    assert cell.environment.python == "2.10"
    assert select()[0] == [cell]
    Path(cell.interpreter.path).unlink()
    assert select()[0][0].interpreter.path == str(tmp_path / "new runner")


@pytest.mark.parametrize("specs", [[], [f"virtualenv:{OWN}"]])
def test_another_python_keeps_the_requirements_of_include(select, specs):
    (cell,), notes = select(*specs, **INCLUDES)
    assert (cell.environment.python, cell.environment.requirements) == (OWN, {"numba": ""})
    assert "for Python 2.1" in notes[-1]
    assert select(cell.environment.name)[0] == [cell]


def test_includes_beside_a_matrix_are_named_when_dropped(select):
    (cell,), notes = select(f"virtualenv:{OWN}", include=INCLUDES["include"])
    assert cell.environment.requirements == {}
    assert "and with them numba" in notes[0]


def test_with_replaces_the_matrixs_pins(select):
    matrix = {"pip+NumPy": ["1.16", "1.17"]}
    (cell,), _ = select(matrix=matrix, requirements=["numpy==2.1"])
    assert [text for text in cell.installs[0] if "umpy" in text.lower()] == ["numpy==2.1"]
    assert (cell.environment.name, cell.pins) == (f"virtualenv-py{OWN}-numpy2.1", ["numpy"])


def test_standing_environments_give_way_to_the_flag(select, tmp_path):
    select(pairbench={"environments": ["uv"]})
    found = (Builder(load_project(tmp_path), specs, Messages()) for specs in ([], ["virtualenv"]))
    assert [each.environments[0].name for each in found] == [f"uv-py{OWN}", f"virtualenv-py{OWN}"]


def test_pypy_gets_no_pympler(select, monkeypatch):
    found = Interpreter(sys.executable, "", 0)
    monkeypatch.setattr(selection, "python_on_path", lambda python: found)
    cells, _ = select(pythons=["pypy3", OWN])
    assert ["pympler" in cell.installs[0] for cell in cells] == [False, True]


@pytest.mark.parametrize(
    ("spec", "requirement"),
    [
        ("numpy", "numpy"),
        ("numpy=2.2.*", "numpy==2.2.*"),
        ("conda-forge::numpy 2.2", "numpy==2.2.*"),
        ("numpy=2.2.1=py311_0", "numpy==2.2.1.*"),
        ("numpy==2.2.1", "numpy==2.2.1"),
        ("matplotlib-base >=3,<4", "matplotlib>=3,<4"),
    ],
)
def test_conda_specs_for_pip(spec, requirement):
    assert as_pip_requirement(spec) == requirement


def test_a_plugin_that_takes_over_the_checkout_is_refused_by_name(tmp_path):
    plugin = (
        "from asv.environment import Environment\n"
        "class Delegated(Environment):\n"
        "    tool_name = 'delegated'\n"
        "    def checkout_project(self, repo, commit_hash): pass\n"
    )
    keys = {"environment_type": "delegated", "plugins": [".delegate"]}
    demo = make_project(tmp_path, {"delegate.py": plugin}, **keys)
    with pytest.raises(BuildError, match=r"delegate\.Delegated .* checkout_project"), built(demo):
        pass
