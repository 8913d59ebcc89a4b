"""A build's key holds every script that builds it, however a command spells its path."""

import pytest

from pairbench.project.builds.build_inputs import source_key
from pairbench.project.config.loading import load_project
from pairbench.project.git.revisions import Repository
from tests.support.projects import make_project

SCRIPT = """\
import helper
print("building demo/__init__.py", (HERE / "flags.cfg").read_text(), file=open("make.log", "w"))
"""
OUTSIDE = {
    "make.sh": '. "$HERE/common.sh"',
    "common.sh": "patch < $HERE/patches/a.diff",
    "patches/a.diff": "",
    "tools.txt": "",
}


@pytest.mark.parametrize(
    ("command", "edited", "builds_anew"),
    [
        ("python {outside}/make.py", "../make.py", True),
        ("python {outside}/make.py", "../helper.py", True),
        ("python {conf_dir}/../make.py", "../helper.py", True),
        ("python {conf_dir}/make.py", "helper.py", True),
        ("in-dir={conf_dir} python make.py", "make.py", True),
        ("pip install -r {outside}/tools.txt", "../tools.txt", True),
        ("pip install --requirement={outside}/tools.txt", "../tools.txt", True),
        ("sh -c 'python {outside}/make.py; true'", "../make.py", True),
        ("python {outside}/make.py", "../flags.cfg", True),
        ("python {conf_dir}/make.py", "flags.cfg", True),
        ("sh {outside}/make.sh", "../patches/a.diff", True),
        ("python {outside}/make.py", "../make.log", False),
        ("python {outside}/make.py", "demo/__init__.py", False),
        ("python {conf_dir}/make.py", "demo/__init__.py", False),
        ("python make.py", "make.py", False),  # Each commit has its own.
        ("python {outside}/make.py --log {outside}/tools.txt", "../tools.txt", False),
    ],
)
def test_an_edited_script_builds_a_cached_commit_anew(tmp_path, command, edited, builds_anew):
    files = {"make.py": SCRIPT, "helper.py": "", "flags.cfg": "", "make.log": ""}
    build_command = [command.replace("{outside}", str(tmp_path))]
    demo = make_project(tmp_path / "demo", files, build_command=build_command)
    demo.write({f"../{name}": text for name, text in (files | OUTSIDE).items()})
    project = load_project(demo.root)
    repository = Repository(project)

    def key():
        return source_key(project, repository.path, repository.resolve("HEAD"), [])

    before = key()
    demo.write({edited: "# edited\n"})
    assert (key() != before) == builds_anew
