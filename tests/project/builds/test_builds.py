"""What a build holds, and when it is made again."""

import os
import shutil
from pathlib import Path

import psutil
import pytest

from pairbench.errors import BuildError, UserError
from pairbench.project.builds.cells import Cell
from pairbench.project.builds.shell import Shell
from pairbench.project.config.loading import load_project
from pairbench.records.suite import Environment
from tests.support.projects import (
    BACKEND,
    Messages,
    built,
    evaluate,
    make_project,
    module,
    pyproject,
    shared_env_dir,
)

BUILD = "python -c 'import sys, backend; backend.build_wheel(sys.argv[1])' {build_cache_dir}"


@pytest.fixture
def demo(tmp_path, tmp_path_factory):
    """Its files are its own, so that it finds no other test's build."""
    env_dir = shared_env_dir(tmp_path_factory)
    return make_project(tmp_path / "dé mo", {"demo/origin": str(tmp_path)}, env_dir=env_dir)


def builds_again(demo, rev=None):
    progress = Messages()
    with built(demo, rev, progress):
        return bool(progress.builds)


def test_two_commits_of_one_version_differ_only_in_their_code(demo):
    demo.commit(files={"demo/__init__.py": module(2000)})
    with built(demo, "HEAD~1") as base, built(demo, "HEAD") as head:
        assert [evaluate(each, "demo", "demo.SIZE") for each in (base, head)] == ["1000", "2000"]
        assert len(base.executable) == len(head.executable)
        assert sum(map(len, base.variables.values())) == sum(map(len, head.variables.values()))
        assert head.packages == ("demo",)
        assert evaluate(head, "demo", "demo.__file__").startswith(head.install_root)
        runners = [evaluate(each, "asv_runner", "asv_runner.__file__") for each in (base, head)]
        assert os.path.samefile(*runners)


def test_the_modules_of_a_namespace_package_count_as_the_projects(demo):
    demo.write(
        {"demo/__init__.py": None, "demo/a.py": "", "demo/b/__init__.py": "", "demo/b/c.py": ""}
    )
    with built(demo) as build:
        assert build.packages == ("demo.a", "demo.b")


def test_bytecode_is_there_before_the_first_import(demo):
    with built(demo) as build:
        assert list(Path(build.install_root).glob("env/lib/*/site-packages/demo/__pycache__/*.pyc"))


def test_a_build_is_found_again_by_its_files(demo):
    demo.write({"demo/new.py": ""})
    assert builds_again(demo)
    assert not builds_again(demo)
    commit = demo.commit()
    assert not builds_again(demo, commit)
    demo.configure(build_command=BUILD)
    assert builds_again(demo, commit)


def test_other_compiler_flags_make_a_new_build(demo, monkeypatch):
    assert builds_again(demo)
    monkeypatch.setenv("CFLAGS", "-O0 -DDEMO")
    assert builds_again(demo)
    monkeypatch.setenv("CPATH", "other/headers")
    assert builds_again(demo)


def test_the_cache_keeps_to_its_size(demo):
    demo.configure(build_cache_size=2)
    for size in range(4):
        with built(demo, demo.commit(files={"demo/__init__.py": module(size)})) as build:
            cache = Path(build.install_root).parents[1]
    assert len(list(cache.glob("*/"))) == 2


def test_repo_subdir_is_rebuilt_for_a_change_that_its_build_might_read(demo):
    backend = BACKEND.replace(
        "    record =", "    files['demo/x'] = open('../x').read()\n    record ="
    )
    moved = {"py/pyproject.toml": pyproject(), "py/backend.py": backend}
    demo.configure(repo_subdir="py")
    demo.commit(files=moved | {"py/demo/__init__.py": module(7), "x": "old"})
    assert builds_again(demo)
    demo.write({"x": "new"})
    with built(demo) as build:
        assert evaluate(build, "demo", "demo.SIZE, open(demo.__path__[0] + '/x').read()") == "7 new"
    with pytest.raises(BuildError, match="no folder py"):
        builds_again(demo, "HEAD~1")


def test_a_self_contained_repo_subdir_is_not_rebuilt_for_changes_around_it(demo):
    flit = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    flit += '[project]\nname = "demo"\nversion = "1"\ndescription = ""\n'
    demo.configure(repo_subdir="py/")
    demo.commit(files={"py/pyproject.toml": flit, "py/demo/__init__.py": module()})
    assert builds_again(demo)
    demo.write({"README": "new"})
    assert not builds_again(demo)
    demo.write({"py/demo/new.py": ""})
    assert builds_again(demo)
    demo.write({"benchmarks/reads.py": "import os; os.environ['ASV_ENV_DIR']"})
    assert builds_again(demo)


def test_a_version_from_tags_and_a_submodule_build_from_the_working_tree(demo, tmp_path):
    library = make_project(tmp_path / "library", {"part.py": "VALUE = 1"})
    demo.git("submodule", "--quiet", "add", library.root, "demo/vendor")
    describe = "__import__('subprocess').getoutput('git describe --tags')[1:].split('-')[0]"
    backend = BACKEND.replace("    stem =", f"    project['version'] = {describe}\n    stem =")
    demo.commit(files={"backend.py": backend})
    demo.git("tag", "v4.2")
    demo.write({"demo/vendor/part.py": "VALUE = 2"})
    with built(demo) as build:
        modules = "demo.vendor.part as part, importlib.metadata as m"
        assert evaluate(build, modules, "part.VALUE, m.version('demo')") == "2 4.2"


def test_the_projects_commands_get_asvs_syntax_and_their_own_pip(demo):
    note = "import os, sys; open('demo/note', 'w').write(os.environ['X'] + sys.argv[1])"
    demo.configure(
        uninstall_command="return-code=any python -c 'exit(5)'",
        build_command=[f'X={{project}}: python -c "{note}" {{commit}}', BUILD],
        install_command="in-dir={env_dir} pip install --no-index {wheel_file}",
    )
    commit = demo.commit()
    with built(demo) as build:
        assert (
            evaluate(build, "demo", "open(demo.__path__[0] + '/note').read()") == f"demo:{commit}"
        )
        assert evaluate(build, "demo", "demo.__file__").startswith(build.install_root)
        assert not Path(build.install_root, "project/demo/__pycache__").exists()


def test_an_install_that_needs_no_wheel(demo):
    point = "import site, sys; open(site.getsitepackages()[0] + '/d.pth', 'w').write(sys.argv[1])"
    demo.configure(build_command=[], install_command=f'python -c "{point}" {{build_dir}}')
    with built(demo) as build:
        assert build.packages == ("demo",)
        assert list(Path(build.install_root).glob("project/demo/__pycache__/*.pyc"))
        assert evaluate(build, "demo", "demo.__file__").startswith(build.install_root)


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("python -c 'print(6 * 7); exit(3)'", ["python -c", "exited with code 3", "42"]),
        ("python -c 'print(6 * 7)'", ["no wheel", "python -c", "42"]),
        ("python -c 'input()'", ["EOFError"]),
        ("no-such-tool", ["no-such-tool", "could not start"]),
    ],
)
def test_a_failure_names_the_side_the_command_and_its_output(demo, command, parts):
    demo.configure(build_command=command)
    with pytest.raises(BuildError) as caught:
        builds_again(demo, "main")
    assert all(part in str(caught.value) for part in ["main (", *parts])


def test_an_unknown_placeholder_is_the_configs_fault(demo):
    demo.configure(build_command="python {wheel_dir}")
    with pytest.raises(UserError, match="wheel_dir"):
        builds_again(demo)


def test_a_build_that_hangs_is_ended_with_its_children(demo, tmp_path):
    builds_again(demo)
    hang = f"sh -c 'sleep 60 & echo $! > {tmp_path}/child; wait'"
    demo.configure(build_command=hang, install_timeout=1)
    with pytest.raises(BuildError, match="install_timeout"):
        builds_again(demo)
    child = int((tmp_path / "child").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_a_build_that_keeps_talking_may_outlast_the_timeout(demo):
    talk = ["sh", "-c", "for n in $(seq 25); do echo $n; sleep 0.1; done"]
    cell = Cell(environment=Environment(name="", python=""), tool="virtualenv")
    demo.configure(install_timeout=2)
    assert Shell(load_project(demo.root), cell, demo.root).run(talk).endswith("25")


def test_each_side_finds_its_own_checkout_as_under_asv(demo):
    demo.commit(files={"data.txt": "old"})
    demo.write({"data.txt": "new"})
    for _ in ("made", "cached"):
        with built(demo, "HEAD") as base, built(demo) as head:
            for build, text in ((base, "old"), (head, "new")):
                told = build.variables
                assert Path(told["ASV_BUILD_DIR"], "data.txt").read_text() == text
                assert Path(told["ASV_ENV_DIR"], "project/data.txt").read_text() == text
                assert list(Path(told["ASV_BUILD_CACHE_DIR"]).glob("demo-*.whl"))


def test_workers_get_the_variables_that_asvs_would(demo, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "/dropped")
    monkeypatch.setenv("ASV_PYTHONPATH", "/kept")
    monkeypatch.setenv("CALLERS", "seen")
    builds_again(demo, "HEAD")
    demo.configure(matrix={"env_nobuild": {"THREADS": "2"}})
    progress = Messages()
    with built(demo, "HEAD", progress) as build:
        expected = {"PYTHONPATH": "/kept", "CALLERS": "seen", "THREADS": "2", "ASV": "true"}
        assert build.variables.items() >= expected.items()
        assert build.environment.env_vars == {"THREADS": "2"}
        assert build.variables["ASV_COMMIT"] == demo.git("rev-parse", "HEAD")
        assert shutil.which("python", path=build.variables["PATH"]) == build.executable
    assert not progress.lines
