"""When a compiled wheel serves again. The backend is real, and the compiler is a few lines."""

import os
import subprocess
import sys
import zipfile
from textwrap import dedent, indent

import pytest

from pairbench.project.builds.reuse.kept import KeptWheels
from pairbench.project.builds.reuse.proof import find_proof
from pairbench.project.builds.reuse.watching import can_watch
from pairbench.project.builds.reuse.wheel_files import digest
from pairbench.records.suite import Build, Environment
from tests.support.projects import DemoProject

PYPROJECT = """\
[project]
name = "demo"
version = "1"
[tool.poetry]
include = [{ path = "demo/*.so", format = "wheel" }]
[tool.poetry.build]
script = "compile.py"
generate-setup-file = false
"""
FILES = {
    "pyproject.toml": PYPROJECT,
    "fast.c": "old C",
    "NEWS": "old news",
    "demo/__init__.py": "VERSION = 1",
    "demo/slow.py": "old = 1",
}
COMPILE = """\
import os, runpy, shutil, subprocess
from pathlib import Path
def generate():
{}
Path("demo/fast.so").write_text(Path("fast.c").read_text() + str(generate() or ""))
"""
# As setuptools has it: the copy keeps the times of its source.
FILE_UTIL = """\
import os
def _copy_file_contents(src, dst):
    with open(src, "rb") as source, open(dst, "wb") as target:
        target.write(source.read())
    os.utime(dst, (int(os.stat(src).st_atime), int(os.stat(src).st_mtime)))
"""
COPY = (
    "runpy.run_path('_/distutils/file_util.py')['_copy_file_contents']('demo/slow.py', 'copy.py')\n"
)
BUILD = "import sys, poetry.core.masonry.api as api; api.build_wheel(sys.argv[1])"
NEW = {"demo/slow.py": "new = 2"}


class Builds:
    def __init__(self, root):
        self.root, self.generator, self.count = root, "pass", 0
        self.script = BUILD

    def make(self, edits=None, tools=()):
        """Whether a kept wheel served, and what the new one holds."""
        self.count += 1
        self.checkout = DemoProject(self.root / str(self.count) / "project")
        script = COMPILE.format(indent(dedent(self.generator), "    "))
        self.checkout.write(FILES | {"compile.py": script, "_/distutils/file_util.py": FILE_UTIL})
        self.checkout.write(edits or {})
        self.checkout.git("init", "--quiet")
        self.checkout.commit()
        (wheels := self.checkout.root.with_name("wheels")).mkdir()

        def build(variables):
            command = [sys.executable, "-Bc", self.script, wheels]
            subprocess.run(command, cwd=self.checkout.root, env=os.environ | variables, check=True)

        kept = KeptWheels(self.root / "kept")
        reused = kept.provide(self.checkout.root, wheels, [], tools, build)
        with zipfile.ZipFile(next(wheels.glob("*.whl"))) as wheel:
            return reused, {name: wheel.read(name).decode() for name in wheel.namelist()}

    @property
    def exchangeable(self):
        """The modules that `watch` would copy into the last build."""
        root, environment = str(self.checkout.root.parent), Environment(name="", python="")
        build = Build(environment=environment, executable="", variables={}, install_root=root)
        proof = find_proof(build, [])
        return proof.packed if proof else set()


@pytest.fixture
def builds(tmp_path):
    if not can_watch(tmp_path):
        pytest.skip("this file system does not record reads")
    return Builds(tmp_path)


def test_it_serves_while_only_unread_files_differ(builds):
    builds.generator = COPY
    assert not builds.make()[0]
    reused, wheel = builds.make(NEW | {"NEWS": "new news"})
    assert (reused, wheel["demo/slow.py"], wheel["demo/fast.so"]) == (True, "new = 2", "old C")
    assert f"demo/slow.py,{digest(b'new = 2')},7" in wheel["demo-1.dist-info/RECORD"]
    left = [(builds.checkout.root / name).read_text() for name in ("demo/fast.so", "copy.py")]
    assert left == ["old C", "new = 2"]
    assert "demo/slow.py" in builds.exchangeable


def test_other_sources_names_or_tools_are_built(builds):
    builds.make()
    assert builds.make({"fast.c": "new C"})[1]["demo/fast.so"] == "new C"
    assert "demo/more.py" in builds.make({"demo/more.py": "more = 1"})[1]
    assert not builds.make(tools=["CFLAGS=-O0"])[0]
    assert builds.make(NEW)[0]


@pytest.mark.parametrize(
    "generator",
    [
        "return Path('demo/slow.py').read_text()",
        "import demo.slow; return dir(demo.slow)",
        "return subprocess.check_output(['cat', 'demo/slow.py'])",
        "return subprocess.check_output(['git', 'show', 'HEAD:demo/slow.py'])",
        "subprocess.run(['git', 'describe', '--always'])\n"
        "return subprocess.check_output(['git', 'log', '-p', '-1', 'demo/slow.py'], env={})",
        "return Path(shutil.copy2('demo/slow.py', 'copy.py')).read_text()",
        COPY + "text = Path('copy.py').read_text(); os.remove('copy.py'); return text",
        "old = os.stat('demo/slow.py'); text = Path('demo/slow.py').read_text()\n"
        "os.utime('demo/slow.py', ns=(old.st_atime_ns, old.st_mtime_ns)); return text",
    ],
    ids=["read", "imported", "program", "git", "quiet git", "copied", "backend's copy", "put back"],
)
def test_a_module_that_went_into_the_compiled_code_is_never_stale(builds, generator):
    builds.generator = generator
    assert "old" in builds.make()[1]["demo/fast.so"].removeprefix("old C")
    assert "demo/slow.py" not in builds.exchangeable
    assert "new" in builds.make(NEW)[1]["demo/fast.so"]


def test_a_version_from_git_is_stale_only_for_watch(builds):
    """setuptools-scm drops git's variables, and asks whether any file has changed."""
    builds.generator = """
        subprocess.run(["git", "status", "--porcelain", "--untracked-files=no"], env={})
        return subprocess.check_output(["git", "describe", "--always", "--dirty"], env={})
    """
    builds.make()
    assert "demo/slow.py" in builds.exchangeable
    assert builds.make(NEW)[1]["demo/fast.so"][7:14] in builds.checkout.git("rev-parse", "HEAD")


def test_commands_are_always_run_and_followed_into_an_isolated_backend(builds):
    """pip gives the backend a PYTHONPATH of its own."""
    builds.script = (
        "import os, subprocess, sys\n"
        f"command = [sys.executable, '-Bc', {BUILD!r}, sys.argv[1]]\n"
        "subprocess.run(command, env=os.environ | {'PYTHONPATH': 'elsewhere'}, check=True)"
    )
    assert not builds.make(tools=None)[0]
    assert "demo/slow.py" in builds.exchangeable
    assert not list(builds.root.glob("kept/*"))


@pytest.mark.parametrize(
    "unpack", ["open(wheel, 'rb').read()", "subprocess.check_output(['cat', wheel])"]
)
def test_a_wheel_that_the_build_reads_again_proves_nothing(builds, unpack):
    builds.script += f"\nimport glob, subprocess; [wheel] = glob.glob(sys.argv[1] + '/*'); {unpack}"
    builds.make()
    assert not builds.exchangeable


def test_watching_survives_what_setuptools_does_for_an_sdist(builds):
    builds.generator = f"del os.link\n{COPY}"
    builds.make()
    assert "demo/slow.py" in builds.exchangeable


def test_a_module_that_the_build_adds_to_is_built_again(builds):
    builds.generator = "with open('demo/slow.py', 'a') as file: file.write('; added = 1')"
    builds.make()
    assert builds.make(NEW)[1]["demo/slow.py"] == "new = 2; added = 1"


def test_modules_with_the_same_text_are_not_confused(builds):
    builds.make({"demo/twin.py": "old = 1"})
    wheel = builds.make({"demo/twin.py": "new = 2"})[1]
    assert (wheel["demo/slow.py"], wheel["demo/twin.py"]) == ("old = 1", "new = 2")


def test_a_wheel_that_names_its_checkout_stays_there(builds):
    builds.generator = "return os.getcwd()"
    builds.make()
    assert builds.make(NEW)[1]["demo/fast.so"] == f"old C{builds.checkout.root}"


def test_a_library_that_is_cut_short_is_plain_data(builds):
    assert builds.make({"demo/sample.bin": "\x7fELF\x02\x01"})[1]["demo/fast.so"] == "old C"
