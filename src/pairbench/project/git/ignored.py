"""Where a suite lies, and what the user's checkout holds there that no commit does."""

from pathlib import Path

from msgspec.structs import replace

from pairbench.project.config.project import Project
from pairbench.project.git.command import ask, git
from pairbench.records.suite import Suite
from pairbench.suite_files import SuiteFiles

#: A clone that is further ahead of the project's repository counts as another project.
_SHARED_WITHIN = 200


def placed(project: Project) -> Suite:
    """The project's suite, with its checkout and the files that git ignores there."""
    suite, repo = project.suite, project.repo
    within = (
        isinstance(repo, Path) and (repo / ".git").exists() and suite.folder.is_relative_to(repo)
    )
    top = Path(repo) if within else SuiteFiles(suite).top
    names = []
    if (top / ".git").exists():
        others = ("ls-files", "-z", "--others", "--exclude-standard")
        names = (ask(top, *others, "--ignored", "--directory") or "").split("\0")
        # With a closing slash it is another repository, which merely lies in this one.
        names += [name for name in (ask(top, *others) or "").split("\0") if name.endswith("/")]
    ignored = tuple(sorted({name.rstrip("/") for name in names if name}))
    return replace(suite, top=top, ignored=ignored, over_commits=within)


def is_clone(folder: Path, of: Path) -> bool:
    """Whether two checkouts share recent history, as when `repo` is the project's own URL."""
    if not (folder / ".git").exists():
        return False
    commits = ask(folder, "rev-list", f"-{_SHARED_WITHIN}", "HEAD", "--")
    # Nothing is fetched for a partial clone by a walk that may miss objects.
    walk = ("rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
    return bool(commits and git(of, *walk, stdin=f"{commits}\n"))
