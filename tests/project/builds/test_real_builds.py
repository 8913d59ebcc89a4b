"""Real build backends and environment tools, which need an index and take a while."""

import os
import shutil
from importlib.util import find_spec

import pytest

from tests.support.projects import built, evaluate, make_project, module, shared_env_dir

pytestmark = pytest.mark.slow

SCM = """\
[build-system]
requires = ["setuptools>=77", "setuptools_scm"]
build-backend = "setuptools.build_meta"
[project]
name = "demo"
dynamic = ["version"]
dependencies = ["six"]
[tool.setuptools]
packages = ["demo"]
[tool.setuptools_scm]
"""
SETUP = "import setuptools; setuptools.setup(name='demo', version='1', packages=['demo'])"


@pytest.fixture
def demo(tmp_path, tmp_path_factory):
    return make_project(tmp_path / "demo", env_dir=shared_env_dir(tmp_path_factory))


def test_setuptools_scm_from_the_working_tree(demo):
    demo.commit(files={"pyproject.toml": SCM})
    demo.git("tag", "v2.0")
    demo.write({"demo/__init__.py": module(5)})
    with built(demo, "HEAD") as base, built(demo) as head:
        found = [
            evaluate(b, "importlib.metadata as m, six", "m.version('demo')") for b in (base, head)
        ]
    assert found[0] == "2.0"
    assert found[1].startswith("2.1.dev1+g")


@pytest.mark.parametrize(
    "commands",
    [
        {},
        {"build_command": [], "install_command": "pip install -e {build_dir}"},
        {"build_command": ["pip install -U six", "python -m build -w -o {build_cache_dir}"]},
    ],
)
def test_a_bare_setup_py(demo, commands):
    demo.configure(**commands)
    demo.write({"pyproject.toml": None, "setup.py": SETUP})
    with built(demo) as build:
        assert build.packages == ("demo",)
        assert evaluate(build, "demo", "demo.__file__").startswith(build.install_root)


@pytest.mark.parametrize("tool", ["uv", "conda", "rattler"])
def test_each_tool_gives_two_separate_sides(tmp_path, tool):
    if tool == "conda" and not shutil.which(os.environ.get("CONDA_EXE", "conda")):
        pytest.skip("conda is not installed")
    if tool == "rattler" and not find_spec("rattler"):
        pytest.skip("py-rattler is not installed")
    config = {"environment_type": tool, "conda_channels": ["conda-forge"]}
    demo = make_project(tmp_path / "demo", matrix={"six": ["1.16.0"]}, **config)
    demo.write({"demo/__init__.py": module(5)})
    with built(demo, "HEAD") as base, built(demo) as head:
        found = [evaluate(each, "demo, six", "demo.SIZE, six.__version__") for each in (base, head)]
    assert found == ["1000 1.16.0", "5 1.16.0"]
