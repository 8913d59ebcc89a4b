import subprocess
import sys

import pytest
from asv.environment import get_environments

from pairbench.errors import UserError
from pairbench.project.builds.asv.matrix import asv_config, pip_arguments
from pairbench.project.builds.builder import Builder
from pairbench.project.config.loading import read_project
from tests.support.projects import DemoProject, Messages

OWN = "{}.{}".format(*sys.version_info[:2])
MATRIX = {
    "req": {"six": ["1.15.0", None], "pip+pympler": ["1.1"], "attrs": []},
    "env": {"A": ["1", "a/b"]},
    "env_nobuild": {"B": "2"},
}


@pytest.fixture
def select(tmp_path):
    def builder(*specs, **keys):
        DemoProject(tmp_path).configure(version=1, repo=".", **keys)
        return Builder(read_project(tmp_path), specs, Messages())

    return builder


@pytest.mark.parametrize("specs", [[], ["virtualenv"], [f"virtualenv:{OWN}"], ["existing"]])
def test_the_environments_are_asvs(select, tmp_path, monkeypatch, specs):
    monkeypatch.chdir(tmp_path)
    rules = {
        "exclude": [{"req": {"six": None}, "env": {"A": "1"}}],
        "include": [{"python": OWN, "req": {"numpy": "2.1"}}],
    }
    ours = select(*specs, environment_type="virtualenv", matrix=MATRIX, **rules).environments
    theirs = get_environments(asv_config(read_project(tmp_path)), specs)
    assert [(e.name, e.python, e.requirements, e.env_vars) for e in ours] == [
        (e.name, e.python, e.requirements, e.env_vars) for e in theirs
    ]


def test_an_environment_by_its_name(select):
    name = f"virtualenv-py{OWN}-attrs-A1-B2"
    assert [each.name for each in select(name, matrix=MATRIX).environments] == [name]
    with pytest.raises(UserError, match=f"it has .*{name}"):
        select("virtualenv-py0")


def test_a_missing_python_is_left_out_with_a_note(select):
    builder = select(pythons=["2.1", OWN])
    assert [each.python for each in builder.environments] == [OWN]
    assert "Python 2.1 is not on PATH" in builder.notes[0]


@pytest.mark.parametrize("matrix", [{"six": [1.10]}, {"req": {}, "six": []}, {"req": ["six"]}])
def test_a_bad_matrix(select, matrix):
    with pytest.raises(UserError, match="the matrix"):
        select(matrix=matrix)


def test_asv_is_imported_only_the_first_time(select, tmp_path):
    script = (
        "import sys; from pairbench.project.builds import builder as builds\n"
        "from pairbench.project.config import loading as config\n"
        "builds.Builder(config.read_project(None), [], None); print('asv' in sys.modules)"
    )
    select("existing")
    runs = [subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) for _ in "ab"]
    assert runs == [b"True\n", b"False\n"]


@pytest.mark.parametrize(
    ("key", "version", "arguments"),
    [
        ("six", "", ["six"]),
        ("pip+ruamel.yaml", "0.18.*", ["ruamel.yaml==0.18.*"]),
        ("dask[array]", ">=2024", ["dask[array]>=2024"]),
        ("pip+tomli; python_version < '3.11'", "", ['tomli; python_version < "3.11"']),
        ("pip+numpy", "--pre", ["--pre", "numpy"]),
        ("pip+./vendor", "", ["./vendor"]),
    ],
)
def test_matrix_entries_as_pip_arguments(key, version, arguments):
    assert pip_arguments(key, version) == arguments
