"""Reuse of compiled code with real backends and compilers, which need an index."""

import shutil

import pytest

from pairbench.project.builds.reuse.proof import find_proof
from tests.support.projects import Messages, built, evaluate, make_project, shared_env_dir

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("cc"), reason="needs cc")]

PROJECT = '[project]\nname = "demo"\nversion = "1"\n'
SETUPTOOLS = '[build-system]\nrequires = ["setuptools", "{}"]\n' + PROJECT
SETUP = """\
import setuptools
from {0} import {1}
setuptools.setup(packages=["demo"], ext_modules={1}(["demo/fast.py"]))
"""
MESON = """\
project('demo', 'c', 'cython')
py = import('python').find_installation(pure: false)
py.install_sources('demo/__init__.py', 'demo/slow.py', subdir: 'demo')
source = import('fs').copyfile('demo/fast.py', 'fast.pyx')
py.extension_module('fast', source, install: true, subdir: 'demo')
"""
HATCH_HOOK = """\
import subprocess, sysconfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
class Hook(BuildHookInterface):
    def initialize(self, version, build_data):
        subprocess.run(["cython", "demo/fast.py", "-o", "fast.c"], check=True)
        include = "-I" + sysconfig.get_path("include")
        subprocess.run(["cc", "-shared", "-fPIC", include, "fast.c", "-odemo/fast.so"], check=True)
"""
BACKENDS = {
    "cython": {
        "pyproject.toml": SETUPTOOLS.format("cython"),
        "setup.py": SETUP.format("Cython.Build", "cythonize"),
    },
    "mypyc": {
        "pyproject.toml": SETUPTOOLS.format("mypy"),
        "setup.py": SETUP.format("mypyc.build", "mypycify"),
    },
    "meson": {
        "pyproject.toml": '[build-system]\nrequires = ["meson-python", "cython"]\n'
        f'build-backend = "mesonpy"\n{PROJECT}',
        "meson.build": MESON,
    },
    "hatch": {
        "pyproject.toml": '[build-system]\nrequires = ["hatchling", "cython"]\n'
        f'build-backend = "hatchling.build"\n{PROJECT}[tool.hatch.build.hooks.custom]\n',
        "hatch_build.py": HATCH_HOOK,
    },
}


@pytest.mark.parametrize("backend", BACKENDS)
def test_only_a_module_that_is_not_compiled_is_exchanged(tmp_path, tmp_path_factory, backend):
    modules = {"demo/__init__.py": "", "demo/fast.py": "N = 1\n", "demo/slow.py": "N = 2\n"}
    env_dir = shared_env_dir(tmp_path_factory)
    demo = make_project(tmp_path / "demo", modules | BACKENDS[backend], env_dir=env_dir)
    seen = []
    for edit in ({}, {"demo/slow.py": "N = 3\n"}, {"demo/fast.py": "N = 4\n"}):
        demo.write(edit)
        with built(demo, progress=(progress := Messages())) as build:
            values = "demo.fast.N, demo.slow.N, demo.fast.__file__[-2:]"
            reused = any(line.startswith("Reused") for line in progress.lines)
            seen.append((evaluate(build, "demo.fast, demo.slow", values), reused))
    assert seen == [("1 2 so", False), ("1 3 so", True), ("4 3 so", False)]


@pytest.mark.parametrize(
    "commands",
    [
        None,
        ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"],
        ["python -m pip install build", "python -m build --wheel -o {build_cache_dir}"],
    ],
    ids=["default", "pip", "build"],
)
def test_a_version_from_git_leaves_a_proof(tmp_path, tmp_path_factory, commands):
    files = {
        "pyproject.toml": '[build-system]\nrequires = ["setuptools", "setuptools-scm", "cython"]\n'
        '[project]\nname = "demo"\ndynamic = ["version"]\n'
        '[tool.setuptools_scm]\nversion_file = "demo/_version.py"\n',
        "setup.py": BACKENDS["cython"]["setup.py"],
        "demo/__init__.py": "",
        "demo/fast.py": "N = 1\n",
        "demo/slow.py": "N = 2\n",
    }
    env_dir = shared_env_dir(tmp_path_factory)
    with built(make_project(tmp_path, files, env_dir=env_dir, build_command=commands)) as build:
        assert find_proof(build, []).packed == {"demo/slow.py"}
