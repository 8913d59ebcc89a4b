import shutil

import pytest

from pairbench.project.config.loading import load_project
from pairbench.project.git.checkouts import check_out
from pairbench.project.git.revisions import Repository
from pairbench.project.shipping import as_commit, pack_code, pack_files, unpack
from tests.support.projects import DemoProject, make_project, module


@pytest.fixture
def demo(tmp_path):
    return make_project(tmp_path / "here" / "my pröject")


def ship(demo, tmp_path, config=None, ignore=()):
    """The working tree as a host gets it: its project, and its checkout. The original is gone."""
    project = load_project(config or demo.config)
    side = Repository(project).working_tree(ignore)
    archives = pack_files(project, ignore), pack_code(project, [side])
    commit = as_commit(project, side).commit
    shutil.rmtree(tmp_path / "here")
    there = unpack(archives, tmp_path / "there", tmp_path / "cache")
    check_out(Repository(there).path, commit, tmp_path / "checkout")
    return there, DemoProject(tmp_path / "checkout")


def test_edits_and_tags_arrive_but_old_files_do_not(demo, tmp_path):
    demo.commit("Old", {"old.txt": "only in an old commit"})
    old = demo.git("rev-parse", "HEAD:old.txt")
    demo.git("tag", "-a", "v1.0", "-m", "Release")
    demo.commit("New", {"old.txt": None})
    demo.write({"demo/__init__.py": module(7), "demo/new.py": "NEW = 1\n"})
    there, checkout = ship(demo, tmp_path)
    assert (checkout.root / "demo/__init__.py").read_text() == module(7)
    assert (checkout.root / "demo/new.py").exists()
    assert checkout.git("describe").startswith("v1.0-2-g")
    assert old not in checkout.git("cat-file", "--batch-all-objects", "--batch-check")
    assert there.state_dir.is_relative_to(tmp_path / "cache")


def test_the_whole_suite_arrives_but_no_output_or_ignored_file(demo, tmp_path):
    demo.commit("Data", {".gitignore": "*.bin\n", "data/input.txt": "1"})
    demo.write(dict.fromkeys(["benchmarks/a.bin", "b.bin", "results/c", "env/d", "run.json"], ""))
    (tmp_path / "here/far.txt").write_text("far")
    (demo.root / "benchmarks/link.txt").symlink_to(tmp_path / "here/far.txt")
    (demo.root / "benchmarks/up").symlink_to("..")
    there, _ = ship(demo, tmp_path, ignore=[demo.root / "run.json"])
    assert (there.suite.folder / "a.bin").exists()
    assert (there.suite.folder / "link.txt").read_text() == "far"
    assert (there.suite.folder / "../data/input.txt").exists()
    assert not {"b.bin", "results", "env", "run.json"} & {p.name for p in there.root.iterdir()}


def test_a_config_inside_the_suite(demo, tmp_path):
    demo.configure(repo="..", benchmark_dir=".", pairbench={"threshold": "7%"})
    config = demo.config.rename(demo.root / "benchmarks/asv.conf.json")
    there, _ = ship(demo, tmp_path, config)
    assert (there.suite.folder / "suite.py").exists()
    assert not (there.root / "env").exists()
    assert there.settings.threshold == 0.07


def test_a_shallow_clone(demo, tmp_path):
    demo.commit("Second", {"demo/__init__.py": module(2)})
    demo.git("clone", "--depth=1", demo.root.as_uri(), tmp_path / "here/clone")
    _, checkout = ship(DemoProject(tmp_path / "here/clone"), tmp_path)
    assert checkout.git("log", "--format=%s") == "Second"


def test_an_edited_submodule(demo, tmp_path):
    inner = make_project(tmp_path / "here/inner")
    demo.git("submodule", "add", inner.root, "vendor")
    demo.commit("Vendor")
    demo.write({"vendor/demo/__init__.py": module(5)})
    _, checkout = ship(demo, tmp_path)
    assert (checkout.root / "vendor/demo/__init__.py").read_text() == module(5)
