import re
import shlex

import pytest

from pairbench.errors import UserError
from pairbench.project.config.loading import read_project
from pairbench.project.git.command import without_logins
from pairbench.project.git.revisions import Repository
from tests.support.projects import DemoProject, make_project


@pytest.fixture
def demo(tmp_path):
    return make_project(tmp_path / "dé mo")


def repository(demo):
    return Repository(read_project(demo.root))


def clone(demo, *flags):
    demo.git("clone", "--quiet", *flags, demo.root.as_uri(), demo.root.with_name("clone"))
    return DemoProject(demo.root.with_name("clone"))


def test_names_resolve_to_commits(demo):
    commit = demo.commit("Ünï <b> subject")
    demo.git("tag", "-a", "v1", "-m", "Release")
    side = repository(demo).resolve("v1")
    assert (side.label, side.commit, side.subject) == ("v1", commit, "Ünï <b> subject")
    assert side.date == int(demo.git("log", "-1", "--format=%at")) * 1000
    assert repository(demo).resolve(commit).label == commit[:8]


@pytest.mark.parametrize("rev", ["nope", "--all", "HEAD~9", "HEAD~1..HEAD", "HEAD:demo"])
def test_what_names_no_commit_is_refused(demo, rev):
    demo.commit()
    with pytest.raises(UserError, match=r"has no commit|is a range"):
        repository(demo).resolve(rev)


def test_a_range_is_first_parent_and_oldest_first(demo):
    start, first = demo.git("rev-parse", "HEAD"), demo.commit("First")
    demo.git("switch", "--quiet", "-c", "topic")
    demo.commit("On the topic")
    demo.git("switch", "--quiet", "main")
    demo.git("merge", "--quiet", "--no-ff", "-m", "Merge", "topic")
    commits = [side.commit for side in repository(demo).commits(f"{start}..main")]
    assert commits == [first, demo.git("rev-parse", "HEAD")]
    with pytest.raises(UserError, match="no range of commits"):
        repository(demo).commits("nope..main")


@pytest.mark.parametrize(
    ("branch", "listed"), [("main", None), ("master", None), ("main", ["HEAD"]), ("dev", ["dev"])]
)
def test_the_fork_point_ignores_later_work_on_the_main_branch(demo, branch, listed):
    demo.configure(branches=listed)
    demo.git("branch", "-M", branch)
    fork = demo.commit()
    demo.commit("Later")
    demo.git("switch", "--quiet", "-c", "topic", fork)
    demo.commit("Mine")
    assert repository(demo).fork_point().commit == fork


@pytest.mark.parametrize("listed", [["1.14", "main"], ["main", "1.14"], ["gone", None, "1.14"]])
@pytest.mark.parametrize("target", ["main", "1.14"])
def test_the_base_is_the_nearest_fork_point_of_any_branch(demo, listed, target):
    demo.configure(branches=listed)
    demo.commit()
    demo.git("switch", "--quiet", "-c", "1.14")
    demo.commit("A fix for the release")
    demo.git("switch", "--quiet", "main")
    demo.commit("Later")
    demo.git("switch", "--quiet", "-c", "topic", target)
    demo.commit("Mine")
    base = repository(demo).fork_point()
    assert (base.commit, base.label) == (demo.git("rev-parse", target), target)


def test_the_only_remote_need_not_be_origin(demo):
    copy = clone(demo, "--origin=company")
    copy.git("switch", "--quiet", "-c", "topic")
    copy.git("branch", "-D", "main")
    copy.commit("Mine")
    assert repository(copy).fork_point().commit == demo.git("rev-parse", "HEAD")


def test_a_stale_local_main_gives_way_to_the_remote(demo):
    copy = clone(demo)
    newer = demo.commit("Upstream")
    copy.git("fetch", "--quiet")
    copy.git("switch", "--quiet", "-c", "topic", "origin/main")
    copy.commit("Mine")
    assert repository(copy).fork_point().commit == newer
    copy.git("branch", "-D", "main")
    assert repository(copy).resolve("main").commit == newer


@pytest.mark.parametrize("flags", [(), ("--no-single-branch",)])
@pytest.mark.parametrize("base", [None, "main~0^{commit}~1", "HEAD~1"])
def test_a_shallow_clone_names_a_fetch_that_works(demo, base, flags):
    fork = demo.git("rev-parse", "HEAD")
    demo.commit("Later")
    demo.git("switch", "--quiet", "-c", "topic", fork)
    demo.commit("Mine")
    copy = clone(demo, "--depth=1", *flags)
    copy.git("update-ref", "--no-deref", "-d", "refs/remotes/origin/HEAD")

    def find():
        return repository(copy).resolve(base) if base else repository(copy).fork_point()

    with pytest.raises(UserError, match="shallow") as caught:
        find()
    copy.git(*shlex.split(re.search("`git (fetch .*?)`", str(caught.value))[1]))
    assert find().commit == fork


def test_a_url_is_mirrored_under_env_dir_and_kept_up_to_date(demo, tmp_path):
    elsewhere = DemoProject(tmp_path / "suite")
    elsewhere.root.mkdir()
    elsewhere.configure(version=1, repo=demo.root.as_uri())
    repository(elsewhere).resolve("main")
    newer = demo.commit()
    assert repository(elsewhere).working_tree().commit == newer
    assert sorted(path.name for path in elsewhere.root.iterdir()) == ["asv.conf.json", "env"]


def test_a_token_in_a_url_is_never_shown():
    assert without_logins("at https://me:s3@cret@host/a@b") == "at https://host/a@b"


def test_trailers_count_only_between_the_sides(demo):
    base = demo.commit("Old\n\nPairbench-Accept: old")
    demo.commit("One\r\n\r\nPairbench-Accept: Sort\\.time_(a|b)\r\n\r\nA footer from a squash")
    demo.commit("Two, not a Pairbench-Accept: this\n\npairbench-accept: two\nPairbench-Accept:")
    found = repository(demo)
    assert found.accepted(found.resolve(base), found.working_tree()) == ("two", r"Sort\.time_(a|b)")


def test_a_folder_that_is_no_repository(tmp_path):
    DemoProject(tmp_path).configure(version=1, repo=".")
    with pytest.raises(UserError, match="not the top of a git repository"):
        repository(DemoProject(tmp_path)).working_tree()
