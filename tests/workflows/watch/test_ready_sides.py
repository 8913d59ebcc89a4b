"""What a save costs, and that head then runs exactly the saved code."""

import os
from pathlib import Path

import pytest
from msgspec.structs import replace

from pairbench.project.builds.reuse.proof import find_proof
from pairbench.project.builds.reuse.watching import can_watch
from pairbench.project.config.loading import load_project
from pairbench.project.git.revisions import Repository
from pairbench.records.settings import Options
from pairbench.workflows.gate import choose_sides
from pairbench.workflows.watch import ready_sides
from pairbench.workflows.watch.ready_sides import ReadySides
from tests.support.projects import (
    BACKEND,
    SUITE,
    Messages,
    evaluate,
    make_project,
    module,
    pyproject,
    shared_env_dir,
)

FILES = {"demo/other.py": "", "demo/table.json": "1", "README.md": "", "tool.py": ""}

#: Packs as the `wheel` package does, which is how a build is known to have only copied a module.
PACKER = "def write(path):\n    with open(path, 'rb') as file:\n        return file.read()\n"
COMPILER = """\
    read = [pathlib.Path(name).read_bytes() for name in ("demo/fast.py", "benchmarks/kernel.py")]
    files["demo/ext.abi3.so"] = b"".join(read)
    import subprocess
    files["demo/_version.py"] = subprocess.check_output("git describe --always --dirty".split())
    record = """
BUILD = "python -c 'import backend, sys; backend.build_wheel(sys.argv[1])' {build_cache_dir}"


class Watched:
    def __init__(self, demo, ready):
        self.demo, self.ready = demo, ready

    def save(self, files):
        """The plan, or the files that need a build."""
        self.demo.write(files)
        project = load_project(self.demo.root)
        return self.ready.without_building(project, Repository(project).working_tree())


def watching(demo):
    project = load_project(demo.root)
    sides = choose_sides(project, None, None)
    with ReadySides(sides, (), Options(), Messages()) as ready:
        assert not ready.build(project, sides.head).errors
        watched = Watched(demo, ready)
        copy = watched.save({"benchmarks/new.py": ""}).builds[0].head.install_root
        demo.write({"benchmarks/new.py": None})
        yield watched
    assert not Path(copy).exists()


@pytest.fixture(scope="module")
def pure(tmp_path_factory):
    env_dir = shared_env_dir(tmp_path_factory)
    demo = make_project(tmp_path_factory.mktemp("pure"), FILES, env_dir=env_dir)
    (demo.root / "demo/alias.py").symlink_to("linked.py")
    demo.commit(files={"demo/linked.py": ""})
    yield from watching(demo)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Its build makes an extension, and does not say from which sources."""
    extension = '    files["demo/fast.abi3.so"] = b"\\0"\n    record = '
    files = {
        "backend.py": BACKEND.replace("    record = ", extension),
        **dict.fromkeys(["demo/other.py", "demo/c.pyx", "grammar.md"], ""),
    }
    env_dir = shared_env_dir(tmp_path_factory)
    yield from watching(make_project(tmp_path_factory.mktemp("c"), files, env_dir=env_dir))


@pytest.fixture(autouse=True)
def clean(request):
    yield
    for name in {"pure", "compiled"} & set(request.fixturenames):
        demo = request.getfixturevalue(name).demo
        demo.git("checkout", "--quiet", ".")
        demo.git("clean", "-qfd")


def sizes(plan):
    return [int(evaluate(build, "demo", "demo.SIZE")) for build in plan.builds[0]]


def test_an_edit_reaches_head_alone_whatever_its_size_and_time(pure):
    for size in (2000, 3000):
        plan = pure.save({"demo/__init__.py": module(size)})
        base, head = plan.builds[0]
        # As if both were saved in one second, when byte code of one would pass for the other's.
        os.utime(next(Path(head.install_root).glob("env/lib/*/*/demo/__init__.py")), (0, 0))
        assert sizes(plan) == [1000, size]
    assert len(head.executable) == len(base.executable)


def test_an_edit_that_is_undone_is_undone_in_head(pure):
    pure.save({"demo/__init__.py": module(2000)})
    assert sizes(pure.save({"demo/__init__.py": module(), "demo/other.py": "A = 1"})) == [1000] * 2


@pytest.mark.parametrize(
    "files",
    [
        {"demo/new.py": ""},
        {"demo/other.py": None},
        {"demo/table.json": "2"},
        {"pyproject.toml": pyproject() + "\n"},
        {"backend.py": BACKEND + "\n"},
        {"tool.py": "\n"},
    ],
    ids=",".join,
)
def test_what_a_build_may_read_or_must_list_is_built(pure, files):
    assert pure.save(files | {"demo/__init__.py": module(2000)}) == set(files)


@pytest.mark.parametrize(
    "name", ["benchmarks/suite.py", "benchmarks/new.py", "README.md", "demo/.other.py.swp"]
)
def test_the_suite_prose_and_swap_files_need_no_build(pure, name):
    assert sizes(pure.save({name: SUITE + "\n"})) == [1000, 1000]


@pytest.mark.parametrize("name", ["demo/other.py", "demo/c.pyx"])
def test_what_may_feed_an_extension_is_built(compiled, name):
    assert compiled.save({name: "A = 1"}) == {name}


def test_the_suite_of_a_compiled_project_needs_no_build(compiled):
    assert sizes(compiled.save({"benchmarks/new.py": SUITE})) == [1000, 1000]


def test_a_syntax_error_is_found_as_python_reads_the_file(pure):
    root = pure.demo.root
    (root / "demo/other.py").write_bytes(b"\xef\xbb\xbfA = 1\r\n")
    assert pure.ready.syntax_error(root, ["demo/other.py", "gone.py", "README.md"]) == ""
    pure.demo.write({"demo/other.py": "A = 1\ndef f(:\n"})
    found = pure.ready.syntax_error(root, ["demo/other.py"])
    assert found.startswith("demo/other.py:2: SyntaxError: ")


def test_what_a_run_has_cached_does_not_outlive_an_edit(pure):
    """Numba keeps a function's machine code, with all that it calls, until its own file changes."""
    head = pure.save({"demo/__init__.py": module(2000)}).builds[0].head
    package = next(Path(head.install_root).glob("env/lib/*/*/demo"))
    left = [package / "__pycache__/other.f-1.py311.nbi", package / "parsetab.py"]
    left.append(Path(head.checkout, "demo/tables.pickle"))
    for file in left:
        file.touch()
    assert sizes(pure.save({"demo/__init__.py": module(3000)})) == [1000, 3000]
    assert [file for file in left if file.exists()] == []
    assert list(package.glob("__pycache__/other.*.pyc"))


@pytest.mark.parametrize(
    "name", ["demo/maps.swg", "demo/cell.swc", "benchmarks/helper.pyx", "benchmarks/pins.txt"]
)
def test_a_source_is_built_whatever_its_name_or_folder(compiled, name):
    assert compiled.save({name: "A = 1"}) == {name}


@pytest.mark.parametrize("commands", [None, [BUILD]], ids=["default", "build_command"])
def test_only_what_the_build_is_known_not_to_have_read_skips_it(
    tmp_path, tmp_path_factory, commands
):
    if not can_watch(tmp_path):
        pytest.skip("this file system does not record reads")
    backend = BACKEND.replace("    record = ", COMPILER).replace("path.read_bytes()", "write(path)")
    read = {"demo/fast.py": "A = 1", "benchmarks/kernel.py": "B = 1"}
    files = {
        "backend.py": f"from own.wheel.wheelfile import write\n{backend}",
        "own/wheel/wheelfile.py": PACKER,
        **dict.fromkeys(["ext.c", "README.md"], "text"),
    }
    env_dir = shared_env_dir(tmp_path_factory)
    demo = make_project(tmp_path / "demo", files | read, env_dir=env_dir, build_command=commands)
    for watched in watching(demo):
        plan = watched.save({"demo/__init__.py": module(2000), "README.md": "new"})
        assert sizes(plan) == [1000, 2000]
        assert watched.save(dict.fromkeys(read, "C = 2")) == set(read)
        # The record speaks for nothing that another step has made.
        built = plan.builds[0].base
        assert find_proof(built, []).packed == {"demo/__init__.py"}
        assert find_proof(built, [demo.root / "README.md"]) is None
        assert find_proof(replace(built, products=("table.py",)), []) is None


def test_a_module_of_the_suite_that_is_compiled_is_built(compiled):
    assert compiled.save({"benchmarks/fast.py": "A = 1"}) == {"benchmarks/fast.py"}


def test_prose_may_feed_generated_code(compiled):
    assert compiled.save({"grammar.md": "new"}) == {"grammar.md"}


def test_a_module_that_is_also_installed_through_a_link_is_built(pure):
    assert pure.save({"demo/linked.py": "A = 1"}) == {"demo/linked.py"}


def test_a_script_that_the_config_runs_is_built(tmp_path, tmp_path_factory):
    """Nothing is installed, so each side runs from its checkout and what the build left there."""
    files = {"benchmarks/make.py": "import generate", "generate.py": "open('table.py', 'w')"}
    commands = {"build_command": ["python -m benchmarks.make"], "install_command": []}
    env_dir = shared_env_dir(tmp_path_factory)
    for watched in watching(make_project(tmp_path, files, env_dir=env_dir, **commands)):
        edits = {name: text + "\n" for name, text in files.items()}
        assert watched.save(edits) == set(files)


def test_an_edit_never_goes_through_a_link_into_the_cached_build(tmp_path, tmp_path_factory):
    """As `flit install --symlink` leaves it."""
    link = (
        "import os, site; os.symlink(os.path.abspath('demo'), site.getsitepackages()[0] + '/demo')"
    )
    commands = {"build_command": [], "install_command": ["in-dir={build_dir} python link.py"]}
    env_dir = shared_env_dir(tmp_path_factory)
    demo = make_project(tmp_path, {"link.py": link}, env_dir=env_dir, **commands)
    project = load_project(demo.root)
    sides = choose_sides(project, None, None)
    with ReadySides(sides, (), Options(), Messages()) as ready:
        plan = ready.build(project, sides.head)
        needed = Watched(demo, ready).save({"demo/__init__.py": module(2000)})
        assert sizes(plan) == [1000, 1000]
        assert needed == {"demo/__init__.py"}


def test_a_suite_that_git_ignores_may_come_to_need_more(tmp_path, tmp_path_factory, monkeypatch):
    demo = make_project(tmp_path, env_dir=shared_env_dir(tmp_path_factory))
    (demo.root / ".git/info/exclude").write_text("scratch/\n")
    demo.write({"scratch/__init__.py": "", "scratch/suite.py": SUITE})
    demo.configure(benchmark_dir="scratch")
    project = load_project(demo.root)
    sides = choose_sides(project, None, None)
    with ReadySides(sides, (), Options(), Messages()) as ready:
        ready.build(project, sides.head)
        watched = Watched(demo, ready)
        assert sizes(watched.save({"demo/__init__.py": module(2000)})) == [1000, 2000]
        monkeypatch.setattr(ready_sides, "suite_requirements", lambda project: ["numpy"])
        assert watched.save({"scratch/suite.py": "import numpy\n" + SUITE}) == set()


@pytest.mark.parametrize("folder", ["{conf_dir}/..", None], ids=["relative", "absolute"])
def test_a_script_outside_builds_both_sides_anew(tmp_path, tmp_path_factory, folder):
    script = "open('size.txt', 'w').write('{}')"
    commands = {"build_command": [f"python {folder or tmp_path}/make.py"], "install_command": []}
    demo = make_project(tmp_path / "demo", env_dir=shared_env_dir(tmp_path_factory), **commands)
    demo.write({"../make.py": script.format(1)})
    for watched in watching(demo):
        assert watched.save({"../make.py": script.format(2)}) == set()
        project = load_project(demo.root)
        plan = watched.ready.build(project, Repository(project).working_tree())
        assert [Path(b.checkout, "size.txt").read_text() for b in plan.builds[0]] == ["2", "2"]
