"""A side's files in a folder of their own, with the history and tags that a build may consult."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pairbench.project.git.command import GITLINK, ask, git, git_path, reading_also

_SHA1_LENGTH = 40


def check_out(repository: Path, commit: str, target: Path, stores: Sequence[Path] = ()) -> None:
    """Put `commit` and its submodules in `target`. `stores` holds further objects.

    `git clone --shared` would do, but for a shallow clone, of which it sees only the branches.
    """
    target.mkdir(parents=True, exist_ok=True)
    hashing = "sha1" if len(commit) == _SHA1_LENGTH else "sha256"
    git(target, "init", "--quiet", "--template=", f"--object-format={hashing}")
    borrowed = [git_path(repository, "objects"), *stores]
    (target / ".git/objects/info/alternates").write_bytes(b"\n".join(map(bytes, borrowed)))
    if (shallow := git_path(repository, "shallow")).exists():
        shutil.copy(shallow, target / ".git")
    tags = git(repository, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    git(target, "update-ref", "--stdin", stdin=tags and f"{tags}\n")
    _copy_origin(repository, target)
    git(target, "checkout", "--quiet", "--detach", commit)
    if (target / ".gitmodules").exists():
        _check_out_submodules(repository, target, stores)


def _copy_origin(repository: Path, target: Path) -> None:
    """It serves submodules with relative URLs, large files, and what a partial clone left out."""
    git(target, "config", "remote.origin.url", str(repository))
    wanted = r"^remote\.origin\.(url|promisor|partialclonefilter)$"
    for line in (ask(repository, "config", "--get-regexp", wanted) or "").splitlines():
        git(target, "config", *line.split(" ", 1))


def _check_out_submodules(repository: Path, target: Path, stores: Sequence[Path]) -> None:
    """Prefer the user's copy, which needs no network and has the commits not yet pushed."""
    variables = reading_also(stores)
    for entry in git(target, "ls-files", "--stage", "-z").split("\0"):
        if not entry.startswith(GITLINK):
            continue
        commit, path = entry.split(" ")[1], entry.partition("\t")[2]
        local = repository / path
        present = (local / ".git").exists()
        if present and ask(local, "cat-file", "-e", commit, variables=variables) is not None:
            check_out(local, commit, target / path, stores)
        else:
            update = ["submodule", "update", "--init", "--recursive", "--", path]
            git(target, "-c", "protocol.file.allow=always", *update)
