"""A checkout is whole, or it is an error."""

import shutil

import pytest

from pairbench.project.git.checkouts import check_out
from pairbench.project.git.command import GitError
from tests.support.projects import DemoProject, make_project


@pytest.fixture
def demo(tmp_path):
    """Its first commit has a file that a partial clone of it lacks."""
    project = make_project(tmp_path / "demo", {"old.txt": "old"})
    project.commit(files={"old.txt": None})
    project.git("config", "uploadpack.allowFilter", "true")
    return project


def partial_clone(demo, kind="blob:none"):
    clone = DemoProject(demo.root.with_name("clone"))
    demo.git("clone", "-q", f"--filter={kind}", "--origin=company", demo.root.as_uri(), clone.root)
    return clone


def first_commit(clone):
    target = clone.root.with_name("first")
    check_out(clone.root, clone.git("rev-parse", "HEAD~1"), target)
    return target


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_whose_remote_is_not_origin(demo, kind):
    assert (first_commit(partial_clone(demo, kind)) / "old.txt").read_text() == "old"


def test_access_in_the_local_config_is_used_and_not_kept(demo):
    clone = partial_clone(demo)
    clone.git("config", "remote.company.url", (demo.root.parent / "absent").as_uri())
    clone.git(
        "config", f"url.{demo.root.as_uri()}.insteadOf", (demo.root.parent / "absent").as_uri()
    )
    clone.git("config", "http.extraHeader", "Authorization: s3cret")
    target = first_commit(clone)
    assert (target / "old.txt").read_text() == "old"
    assert "s3cret" not in (target / ".git/config").read_text()


def test_a_filter_in_the_local_config_gives_the_real_file(demo):
    demo.commit(files={".gitattributes": "*.big filter=lfs", "a.big": "pointer"})
    demo.commit()
    demo.git("config", "filter.lfs.smudge", "sed s/pointer/content/")
    assert (first_commit(demo) / "a.big").read_text() == "content"


def test_an_unreachable_remote_is_an_error(demo):
    clone = partial_clone(demo)
    shutil.rmtree(demo.root)
    with pytest.raises(GitError):
        first_commit(clone)


def test_a_lost_file_is_an_error(demo):
    blob = demo.git("rev-parse", "HEAD~1:old.txt")
    (demo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(GitError, match=r"old\.txt"):
        first_commit(demo)
