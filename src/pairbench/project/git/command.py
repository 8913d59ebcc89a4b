"""Running git."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from pairbench.errors import UserError

#: Set inside git's hooks, where they would turn every command on the user's own repository.
_LOCATORS = frozenset(
    {
        "GIT_DIR",
        "GIT_COMMON_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_PREFIX",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    }
)
#: The mode of a submodule's entry in a tree.
GITLINK = "160000"
_SHA1_LENGTH = 40


class GitError(UserError):
    """git failed. The message holds what it said."""


def callers_variables() -> dict[str, str]:
    """This process's environment, less what ties git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATORS}


def git(
    folder: Path, *arguments: str, stdin: str = "", variables: Mapping[str, str] | None = None
) -> str:
    """Run git in `folder`, without prompts or hooks, and return its output less a last newline."""
    # Without optional locks, `git status` does not refresh the user's index.
    quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    options = ["-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor="]
    try:
        done = subprocess.run(
            ["git", "-C", folder, *options, *arguments],
            input=os.fsencode(stdin),
            capture_output=True,
            env={**callers_variables(), **quiet, **(variables or {})},
        )
    except FileNotFoundError as error:
        raise UserError("git is not on PATH; install it, or use `-E existing`") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise GitError(without_logins(f"`git {' '.join(arguments)}` failed in {folder}: {said}"))
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask(folder: Path, *arguments: str, variables: Mapping[str, str] | None = None) -> str | None:
    """Like `git`, for a question to which failure is the answer "there is none"."""
    try:
        return git(folder, *arguments, variables=variables)
    except GitError:
        return None


def init_repository(folder: Path, like: str) -> None:
    """An empty repository for hashes `like` this one. git before 2.29 knows only SHA-1."""
    folder.mkdir(parents=True, exist_ok=True)
    hashing = [] if len(like) == _SHA1_LENGTH else ["--object-format=sha256"]
    git(folder, "init", "--quiet", "--template=", *hashing)


def reading_also(stores: Iterable[Path]) -> dict[str, str]:
    """The variables that let git find objects in `stores` too. Quotes keep a colon in a path."""
    quoted = (json.dumps(str(store), ensure_ascii=False) for store in stores)
    return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(quoted)}


def without_logins(text: str) -> str:
    """A URL may hold a token, and messages end up in logs and in comments on pull requests."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def git_path(folder: Path, name: str) -> Path:
    """Where the repository at `folder` keeps `name`, be it bare, a worktree or a submodule."""
    return (folder / git(folder, "rev-parse", "--git-path", name)).resolve()
