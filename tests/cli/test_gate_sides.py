"""Which copy of each file a side gets, from the command line, on values that are exact."""

import json

import pytest

from pairbench.cli.main import run
from tests.support.layouts import benchmarks
from tests.support.projects import fingerprint, make_project, module, shared_env_dir
from tests.support.shop import shop  # noqa: F401

READS = """\
import demo, os, sys
from pathlib import Path
TOP = Path(__file__).parents[1]
def track_it():
    return {}
track_it.unit = "bytes"
"""


@pytest.fixture
def pairbench(tmp_path, capsys):
    def call(*arguments):
        code = run([*arguments, "--json", str(tmp_path / "run.json")])
        said = capsys.readouterr()
        cases = json.loads((tmp_path / "run.json").read_text())["cases"] if code != 2 else []
        return code, cases, " ".join((said.out + said.err).split())

    return call


@pytest.fixture
def asv_project(tmp_path, tmp_path_factory, monkeypatch):
    def make(value, files):
        files = files | {"benchmarks/suite.py": READS.format(value)}
        demo = make_project(tmp_path / "demo", files, env_dir=shared_env_dir(tmp_path_factory))
        monkeypatch.chdir(demo.root)
        return demo

    return make


@pytest.mark.parametrize("file", ["benchmarks/n.txt", "data/n.txt"])
def test_data_that_the_suite_reads_is_a_part_of_it(asv_project, pairbench, file):
    demo = asv_project(f"demo.SIZE * int((TOP / {file!r}).read_text())", {file: "4"})
    demo.write({file: "8"})
    code, (case,), text = pairbench("gate")
    assert (code, case["verdict"], case["base"]) == (0, "same", 8000)
    assert f"were edited since base: {file}." in text
    demo.write({file: "0", "demo/__init__.py": module(2000)})
    code, (case,), _ = pairbench("gate")
    assert (code, case["base"], case["head"]) == (1, 4000, 8000)


def test_a_file_that_the_suite_only_names_for_the_project_is_each_sides_own(asv_project, pairbench):
    loader = "def load(path):\n    return int(path.read_text())\n"
    demo = asv_project("demo.load(TOP / 'n.cfg')", {"n.cfg": "4", "demo/__init__.py": loader})
    demo.write({"n.cfg": "8"})
    code, (case,), _ = pairbench("gate", "--affected")
    assert (code, case["base"], case["head"]) == (1, 4, 8)


@pytest.mark.parametrize(
    "value",
    [
        "int(open(os.environ['ASV_CONF_DIR'] + '/tool.py').read()[4:])",
        "1\nsys.path.append(os.environ['ASV_CONF_DIR'])\nimport tool",
    ],
)
def test_a_side_that_reads_the_other_sides_copy_stops_the_run(asv_project, pairbench, value):
    demo = asv_project(value, {"tool.py": "N = 4"})
    demo.write({"tool.py": "N = 8"})
    got, _, text = pairbench("gate")
    assert got == 2
    assert "on a side whose commit has another tool.py" in text


def test_nothing_is_written_in_the_checkout_or_kept_for_the_next_run(shop, pairbench):
    writes = (
        "from pathlib import Path\nimport shop\n"
        "NAMES = 'data/a', 'downloads/b', Path(shop.__file__).with_name('c')\n"
        "SEEN = sum(int(Path(name).read_text()) for name in NAMES)\n"
        "def spoil():\n"
        "    for name in (*NAMES, 'data/new', 'downloads/new'):\n"
        "        Path(name).write_text('100')\n"
        "    return SEEN\n"
    )
    files = dict.fromkeys(["data/a", "downloads/b", "shop/c"], "1") | {".gitignore": "downloads"}
    project = shop(files | {"tests/test_a.py": benchmarks({"a": "spoil()"}, writes)})
    before = fingerprint(project.root)
    for _ in ("made", "kept"):
        _, (case,), _ = pairbench("gate", "--quick", "--base", "HEAD")
        assert (case["base"], case["head"]) == pytest.approx((0.003, 0.003))
    assert fingerprint(project.root) == before


def test_old_commits_get_what_the_suite_has_come_to_need(shop, pairbench):
    project = shop({"shop/__init__.py": "N = 1"})
    project.commit(files={"shop/__init__.py": "N = 3"})
    imports = "import shop, near\nfrom tests.helper import M\nK = int(open('data/k.txt').read())\n"
    ini = '[tool.pytest.ini_options]\npythonpath = ["."]\n'
    project.write(
        {
            "pyproject.toml": (project.root / "pyproject.toml").read_text() + ini,
            "speed/test_a.py": benchmarks({"a": "shop.N * M * K * near.L"}, imports),
            "speed/near.py": "L = 2",
            "tests/helper.py": "M = 5",
            "data/k.txt": "7",
        }
    )
    _, (case,), _ = pairbench("gate", "--quick", "--base", "HEAD~1", "--head", "HEAD")
    assert (case["base"], case["head"]) == pytest.approx((0.07, 0.21))


def test_a_deleted_file_of_benchmarks_is_gone(shop, pairbench):
    tests = benchmarks({"it": "1"})
    shop({"a/test_a.py": tests, "b/test_b.py": tests}).write({"b/test_b.py": None})
    _, cases, _ = pairbench("gate", "--quick")
    assert [case["id"] for case in cases if case["verdict"] == "gone"] == ["b/test_b.py::test_it"]


def test_a_clone_whose_config_names_the_projects_url(asv_project, pairbench):
    value = "sys.path.append(str(TOP)) or __import__('tool').N"
    demo = asv_project(value, {"tool.py": "N = 4"})
    demo.commit(files={"tool.py": "N = 8"})
    demo.configure(repo=demo.root.as_uri())
    code, (case,), _ = pairbench("gate")
    assert (code, case["base"], case["head"]) == (1, 4, 8)
