import json

import pytest

from pairbench.errors import UserError
from pairbench.project.git.ranges import Ranges, line_between
from pairbench.project.git.revisions import Repository
from pairbench.store.asv.result_files import commits_with_results
from tests.support.fake_commits import FakeCommits


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = FakeCommits(tmp_path_factory.mktemp("ranges"), 10)
    repo.demo.git("tag", "v2", repo.hashes[2])
    repo.demo.git("tag", "--annotate", "--message=Release", "v10", repo.hashes[7])
    result = repo.project.results_dir / "laptop" / f"{repo.hashes[4][:8]}-env.json"
    result.parent.mkdir(parents=True)
    result.write_text(json.dumps({"commit_hash": repo.hashes[4]}))
    return repo


def select(repo, spec, steps=None, measured=(), warn=pytest.fail):
    ranges = Ranges(
        repo.project,
        Repository(repo.project),
        {repo.hashes[i] for i in measured},
        warn,
        lambda: commits_with_results(repo.project.results_dir, warn),
    )
    return [repo.hashes.index(side.commit) for side in ranges.select(spec, steps)]


@pytest.mark.parametrize(
    ("spec", "steps", "measured", "expected"),
    [
        ("v2..v10", None, (), [3, 4, 5, 6, 7]),
        ("v10^!", None, (), [7]),
        ("v2", None, (), [0, 1, 2]),
        ("HEAD", None, (), [9]),
        ("ALL", None, (5,), list(range(10))),
        ("ALL", 3, (), [0, 5, 9]),
        ("ALL", 1, (), [9]),
        ("TAGS", None, (), [2, 7]),
        ("EXISTING", None, (8, 1), [1, 4, 8]),
        ("NEW", None, (), [5, 6, 7, 8, 9]),
        ("NEW", None, (1, 7), [7, 8, 9]),
        ("NEW", 1, (1,), [1, 9]),
        ("NEW", 1, (9,), [9]),
    ],
)
def test_ranges(repo, spec, steps, measured, expected):
    assert select(repo, spec, steps, measured) == expected


def test_a_hashfile_as_windows_saves_it_in_any_order(repo, tmp_path):
    lines = [repo.hashes[8], "", " v2 ", "nonsense", repo.hashes[8][:9], "--all"]
    (tmp_path / "list").write_text("\r\n".join(lines), encoding="utf-8-sig")
    warnings = []
    assert select(repo, f"HASHFILE:{tmp_path}/list", warn=warnings.append) == [2, 8]
    assert len(warnings) == 2
    assert "'nonsense'" in warnings[0]


@pytest.mark.parametrize(("spec", "said"), [("HASHFILE:none", "cannot read"), ("v9..", "no range")])
def test_a_wrong_range(repo, spec, said):
    with pytest.raises(UserError, match=said):
        select(repo, spec)


@pytest.mark.parametrize(("good", "bad", "said"), [("v2", "v2", "same"), ("v10", "v2", "swap")])
def test_wrong_ends(repo, good, bad, said):
    repository = Repository(repo.project)
    with pytest.raises(UserError, match=said):
        line_between(repository, repository.resolve(good), repository.resolve(bad))
