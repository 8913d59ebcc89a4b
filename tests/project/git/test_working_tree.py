import pytest

from pairbench.project.config.loading import load_project
from pairbench.project.git.checkouts import check_out
from pairbench.project.git.revisions import Repository
from pairbench.project.git.working_tree import find_snapshot
from pairbench.project.outputs import remember_outputs
from tests.support.projects import DemoProject, fingerprint, make_project, module


@pytest.fixture
def demo(tmp_path):
    return make_project(tmp_path / 'dé "mo: x', {".gitignore": "*.log\n", "old.txt": "old"})


def working_tree(demo, *ignore):
    return Repository(load_project(demo.root)).working_tree(ignore)


def copy_of(demo, target):
    snapshot = find_snapshot(load_project(demo.root), working_tree(demo).tree)
    check_out(demo.root, snapshot.commit, target, [snapshot.objects])
    return DemoProject(target)


def test_a_clean_tree_is_its_commit(demo):
    assert working_tree(demo).commit == demo.git("rev-parse", "HEAD")


def test_edits_are_taken_as_git_would_and_the_repository_is_untouched(demo):
    demo.write({"staged.py": "1"})
    demo.git("add", "staged.py")
    demo.write({"staged.py": "2", "new dir/ü\n.py": "", "old.txt": None, "noise.log": ""})
    demo.write({"old.txt/now a folder": "", "demo/__init__.py": module(2)})
    (demo.root / "link").symlink_to("demo")
    (demo.root / "backend.py").chmod(0o755)
    before = fingerprint(demo.root)
    side = working_tree(demo)
    assert fingerprint(demo.root, skip=["env"]) == before
    assert side.commit is None
    demo.commit()
    assert side.tree == demo.git("rev-parse", "HEAD^{tree}")


def test_asvs_folders_and_the_outputs_are_no_edits_even_if_git_sees_them(demo):
    names = ["env/abc/x.py", "results/m/r.json", "html/index.html", "run.json", ".0123456789ab.tmp"]
    names += ["benchmarks/__pycache__/a.pyc", "venv/pyvenv.cfg", "venv/lib/a.py"]
    demo.write(dict.fromkeys(names, ""))
    assert working_tree(demo, demo.root / "run.json").commit is not None


def test_an_earlier_commands_outputs_are_no_edits(demo, monkeypatch):
    monkeypatch.chdir(demo.root)
    working_tree(demo, demo.root / "run.json")
    remember_outputs([demo.root / "out/page.html", demo.root / "old.txt"])
    demo.write({"run.json": "", "out/page.html": ""})
    assert working_tree(demo).commit is not None
    demo.write({"old.txt": "a file that git tracks"})
    assert working_tree(demo).commit is None


def test_the_snapshot_can_be_described_from_tags(demo, tmp_path):
    demo.git("tag", "-a", "v1.2", "-m", "Release")
    demo.write({"new.py": ""})
    assert copy_of(demo, tmp_path / "copy").git("describe", "--dirty").startswith("v1.2-1-g")


def test_edits_inside_a_submodule_are_taken(demo, tmp_path):
    library = make_project(tmp_path / "library", {"kept.py": "kept"})
    demo.git("submodule", "--quiet", "add", library.root, "vendor/lib")
    demo.commit()
    demo.write({"vendor/lib/demo/__init__.py": "edited", "vendor/lib/new.py": "new"})
    before = fingerprint(demo.root)
    copy = copy_of(demo, tmp_path / "copy").root / "vendor/lib"
    texts = [(copy / name).read_text() for name in ("demo/__init__.py", "new.py", "kept.py")]
    assert texts == ["edited", "new", "kept"]
    assert fingerprint(demo.root, skip=["env"]) == before


def test_a_submodule_that_the_user_never_fetched_is_cloned(demo, tmp_path):
    library = make_project(tmp_path / "library", {"kept.py": "kept"})
    demo.git("submodule", "--quiet", "add", "../library", "lib")
    demo.commit()
    demo.git("submodule", "--quiet", "deinit", "lib")
    check_out(demo.root, demo.git("rev-parse", "HEAD"), tmp_path / "copy")
    assert (tmp_path / "copy/lib/kept.py").read_text() == (library.root / "kept.py").read_text()


@pytest.mark.parametrize("kind", ["worktree", "shallow", "partial", "sparse"])
def test_other_kinds_of_checkout(demo, tmp_path, kind):
    first = demo.git("rev-parse", "HEAD")
    demo.commit(files={"old.txt": "newer"})
    other = DemoProject(tmp_path / "other")
    if kind == "worktree":
        demo.git("worktree", "add", "--quiet", "--detach", other.root)
    else:
        demo.git("config", "uploadpack.allowFilter", "true")
        flags = {"shallow": ["--depth=1"], "partial": ["--filter=blob:none"]}.get(kind, [])
        demo.git("clone", "--quiet", *flags, demo.root.as_uri(), other.root)
    if kind == "sparse":
        other.git("sparse-checkout", "set", "--sparse-index", "benchmarks")
    other.write({"new.py": "new"})
    before = fingerprint(other.root)
    copy = copy_of(other, tmp_path / "copy").root
    assert [(copy / name).read_text() for name in ("new.py", "old.txt")] == ["new", "newer"]
    assert (copy / "demo/__init__.py").exists()
    if kind == "partial":
        check_out(other.root, first, tmp_path / "first")
        assert (tmp_path / "first/old.txt").read_text() == "old"
    # Merely to read a sparse index, git renews the time of a pack.
    if kind != "sparse":
        assert fingerprint(other.root, skip=["env"]) == before


def test_inside_a_git_hook(demo, tmp_path, monkeypatch):
    demo.write({"new.py": "new"})
    before = fingerprint(demo.root)
    monkeypatch.setenv("GIT_DIR", str(demo.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(demo.root / ".git/index"))
    assert (copy_of(demo, tmp_path / "copy").root / "new.py").exists()
    assert fingerprint(demo.root, skip=["env"]) == before
