import os

import pytest

from pairbench.project.builds.records import differing_dependencies
from tests.support.projects import (
    built,
    evaluate,
    make_project,
    make_wheel,
    module,
    pyproject,
    shared_env_dir,
)


@pytest.fixture
def demo(tmp_path, tmp_path_factory):
    project = make_project(tmp_path / "demo", env_dir=shared_env_dir(tmp_path_factory))
    with built(project):
        return project


@pytest.fixture
def wheels(demo, tmp_path, monkeypatch):
    """From here on, pip knows only the releases in this folder."""
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return tmp_path / "wheels"


def version(build, name):
    return evaluate(build, name, f"{name}.VERSION")


def test_a_release_between_two_builds_reaches_neither_side(demo, wheels):
    make_wheel(wheels, "steady", "1.0")
    make_wheel(wheels, "added", "1.0")
    with built(demo, demo.commit(files={"pyproject.toml": pyproject(["steady"])})) as base:
        make_wheel(wheels, "steady", "2.0")
        with built(demo, demo.commit(files={"demo/__init__.py": module(2)})) as head:
            files = [evaluate(each, "steady", "steady.__cached__") for each in (base, head)]
            assert os.path.samefile(*files)
        demo.write({"pyproject.toml": pyproject(["steady", "added", "absent; extra == 'doc'"])})
        with built(demo) as head:
            assert (version(head, "steady"), version(head, "added")) == ("1.0", "1.0")
            assert differing_dependencies(base, head) == ["added none -> 1.0"]


def test_a_version_that_the_change_demands_is_given_and_named(demo, wheels):
    make_wheel(wheels, "raised", "1.0")
    make_wheel(wheels, "raised", "2.0")
    demo.commit(files={"pyproject.toml": pyproject(["raised<2"])})
    demo.write({"pyproject.toml": pyproject(["raised>=2"])})
    with built(demo, "HEAD") as base, built(demo) as head:
        assert differing_dependencies(base, head) == ["raised 1.0 -> 2.0"]


def test_the_index_in_pips_config_file_is_used(demo, tmp_path, monkeypatch):
    make_wheel(tmp_path / "simple/private", "private", "3.0")
    name = "private-3.0-py3-none-any.whl"
    (tmp_path / "simple/private/index.html").write_text(f'<a href="{name}">{name}</a>')
    (tmp_path / "pip.conf").write_text(f"[install]\nindex-url = {(tmp_path / 'simple').as_uri()}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    demo.write({"pyproject.toml": pyproject(["private"])})
    with built(demo) as build:
        installer = "m.distribution('private').read_text('INSTALLER')"
        assert evaluate(build, "importlib.metadata as m", installer) == "uv"


def test_asvs_default_commands_written_out_keep_the_pins(demo):
    """With them, asv itself finds several wheels, and then replaces the pinned version."""
    demo.configure(matrix={"req": {"six": "1.15.0"}, "env": {"FLAG": "on"}})
    demo.write({"pyproject.toml": pyproject(["six"])})
    with built(demo) as build:
        assert evaluate(build, "six, os", "six.__version__, os.environ['FLAG']") == "1.15.0 on"
    demo.configure(
        build_command="python -m pip wheel --no-build-isolation -w {build_cache_dir} {build_dir}",
        install_command="in-dir={env_dir} python -m pip install {wheel_file} --force-reinstall",
    )
    with built(demo) as build:
        assert evaluate(build, "six, demo", "six.__version__") == "1.15.0"
