"""Making the job's checkout usable, and finding in it the commit to compare with."""

import shutil
from pathlib import Path
from typing import Any

from pairbench.errors import UserError
from pairbench.project.git.command import GitError, ask, git


def admit(workspace: Path) -> None:
    """Let git work in the workspace's repositories, submodules included, whoever owns them.

    A `container:` job runs as root in files that the runner's user owns, and actions/checkout
    vouches for them in a HOME that it then removes. The entry must be global: git releases before
    2.38 ignore it in the environment. A container's HOME ends with the job.
    """
    if not shutil.which("git"):
        raise UserError(
            "git is not on PATH; install it in a step before actions/checkout, "
            "which otherwise downloads the files without their history"
        )
    for marker in workspace.resolve().rglob(".git"):
        if ask(marker.parent, "rev-parse", "--git-dir") is None:
            # A fetch or a clone from the repository is checked under the second name.
            for folder in (marker.parent, marker):
                git(Path("/"), "config", "--global", "--add", "safe.directory", str(folder))


def find_base(checkout: Path, wanted: str, event: dict[str, Any]) -> str:
    """The hash of `wanted`, or else of the base that suits `event`. What is missing is fetched."""
    head = git(checkout, "rev-parse", "--verify", "HEAD")
    if git(checkout, "rev-parse", "--is-shallow-repository") == "true":
        # All of it: the fork point, versions made from tags and commit trailers need the history.
        ask(checkout, "fetch", "--quiet", "--unshallow", "--tags", "origin", head)
    if wanted:
        return _commit(checkout, wanted) or _fetch(checkout, wanted)
    target = (
        event.get("pull_request", {}).get("base", {}).get("ref")
        or event.get("merge_group", {}).get("base_sha")
        or event.get("repository", {}).get("default_branch")
        or "HEAD"
    )
    base = ask(checkout, "merge-base", head, _fetch(checkout, target))
    if base == head:
        before = event.get("before") if "pull_request" not in event else None
        base = (before and _commit(checkout, before)) or _commit(checkout, "HEAD^")
    if base is None:
        raise UserError(f"the checkout has no earlier commit in common with {target}; give base")
    return base


def _fetch(checkout: Path, name: str) -> str:
    try:
        git(checkout, "fetch", "--quiet", "--end-of-options", "origin", name)
    except GitError as error:
        # A checkout that kept no credentials cannot fetch, but may have brought every branch along.
        if commit := _commit(checkout, f"origin/{name}"):
            return commit
        raise UserError(
            f"{error}\nCheck the name {name!r}. If this checkout keeps no credentials, "
            "give actions/checkout `fetch-depth: 0`."
        ) from error
    return git(checkout, "rev-parse", "--verify", "FETCH_HEAD^{commit}")


def _commit(checkout: Path, name: str) -> str | None:
    return ask(checkout, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
