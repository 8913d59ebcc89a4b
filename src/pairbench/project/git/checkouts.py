"""A side's files in a folder of their own, with the history and tags that a build may consult."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pairbench.project.git.command import (
    GITLINK,
    GitError,
    ask,
    git,
    git_path,
    init_repository,
    reading_also,
    without_logins,
)

#: Where a partial clone's files, large files and submodules come from.
_SOURCES = re.compile(r"remote\..+\.(url|promisor|partialclonefilter)")
#: How to reach those, and how to turn a stored file into the real one. Other filters than LFS are
#: not made required, as they may need files of the user's clone, such as git-crypt's keys.
_ACCESS = re.compile(
    r"(remote|http|credential|url|ssh|protocol|lfs)\..+|core\.(sshcommand|askpass|gitproxy)"
    r"|submodule\..+\.url|filter\.(lfs\..+|.+\.(smudge|clean|process))"
)


def check_out(repository: Path, commit: str, target: Path, stores: Sequence[Path] = ()) -> None:
    """Put `commit` and its submodules in `target`. `stores` holds further objects.

    `git clone --shared` would do, but for a shallow clone, of which it sees only the branches.
    """
    init_repository(target, like=commit)
    borrowed = [git_path(repository, "objects"), *stores]
    (target / ".git/objects/info/alternates").write_bytes(b"\n".join(map(bytes, borrowed)))
    if (shallow := git_path(repository, "shallow")).exists():
        shutil.copy(shallow, target / ".git")
    tags = git(repository, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    git(target, "update-ref", "--stdin", stdin=tags and f"{tags}\n")
    settings = _local_settings(repository)
    # Credentials stay out of `target`, which CI services keep in their caches.
    with tempfile.TemporaryDirectory(prefix="pairbench-") as private:
        for key, value in settings:
            git(target, "config", "--file", f"{private}/config", "--add", key, value)
        access = ("-c", f"include.path={private}/config")
        git(target, *access, "checkout", "--quiet", "--detach", commit)
        _verify(repository, commit, target)
        if (target / ".gitmodules").exists():
            _check_out_submodules(repository, target, stores, access)
    for key, value in settings:
        if _SOURCES.fullmatch(key):
            git(target, "config", key, without_logins(value) if "http" in value[:4] else value)


def _local_settings(repository: Path) -> list[tuple[str, str]]:
    """Those in the clone's own config that a checkout may need."""
    found = []
    for entry in git(repository, "config", "--local", "--includes", "--list", "-z").split("\0"):
        key, has_value, value = entry.partition("\n")
        if key == "extensions.partialclone":
            # The older way to say it, which git reads from no other file.
            found.append((f"remote.{value}.promisor", "true"))
        elif _ACCESS.fullmatch(key):
            is_path = key.endswith(".url") and (repository / value).exists()
            value = str((repository / value).resolve()) if is_path else value
            found.append((key, value if has_value else "true"))
    if "remote.origin.url" not in dict(found):
        # Submodules with relative URLs start from it.
        found.append(("remote.origin.url", str(repository)))
    return found


def _verify(repository: Path, commit: str, target: Path) -> None:
    """git exits with 0 from a checkout of which it could not read every file."""
    if missing := git(target, "ls-files", "--deleted").splitlines():
        raise GitError(
            f"{len(missing)} files of {commit:.8}, such as {missing[0]}, are not in {repository} "
            "and could not be fetched; make its remote reachable, or clone it without --filter"
        )


def _check_out_submodules(
    repository: Path, target: Path, stores: Sequence[Path], access: Sequence[str]
) -> None:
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
            git(target, *access, "-c", "protocol.file.allow=always", *update)
