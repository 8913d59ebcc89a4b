"""The project's git repository: names, ranges and the working tree, as sides."""

import fcntl
import re
import shlex
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from pairbench.errors import UserError
from pairbench.project.builds.cache import digest, locked
from pairbench.project.config.project import Project
from pairbench.project.git.command import GitError, ask, git, without_logins
from pairbench.project.git.working_tree import take_snapshot
from pairbench.records.run import Side

WORKING_TREE = "working tree"
ACCEPT_TRAILER = "Pairbench-Accept"

_FORMAT = "--format=%H %T %at %s"
#: Remotes whose copy of the main branch may be ahead of the local one, or the only one.
_REMOTES = ("origin", "upstream")
_BRANCH_REFS = ("refs/heads", "refs/remotes")


class Repository:
    """Reads the repository that the config names. It never writes there."""

    def __init__(self, project: Project) -> None:
        self._project = project
        repo = project.keys.repo
        self._local = (project.root / repo).resolve()
        #: Whether `repo` is a URL, which is mirrored under `env_dir`.
        self.is_remote = bool(re.match(r"[\w+.@-]+:", repo)) and not self._local.is_dir()

    @cached_property
    def path(self) -> Path:
        """The top of the checkout, or a bare repository. Asking for it fetches nothing."""
        project = self._project
        if project.keys.dvcs == "hg" or (self._local / ".hg").is_dir():
            raise UserError(
                "only git repositories can be built; for Mercurial, install each side yourself "
                "and name the interpreters with `gate --base-python` and `--head-python`"
            )
        if self.is_remote:
            return project.state_dir / f"mirror-{digest(project.keys.repo)}.git"
        if not (self._local / ".git").exists() and not (self._local / "objects").is_dir():
            raise UserError(
                f'"repo" in {project.path} leads to {self._local}, which is not the top of a git '
                "repository; correct it, or measure what is installed with `pairs -E existing`"
            )
        return self._local

    @property
    def has_working_tree(self) -> bool:
        return not self.is_remote and (self.path / ".git").exists()

    @property
    def main_branch(self) -> str:
        return self._main_branch()[0]

    @property
    def where(self) -> str:
        """Its URL or path, for messages."""
        return without_logins(self._project.keys.repo) if self.is_remote else str(self.path)

    def resolve(self, rev: str) -> Side:
        """The commit that `rev` names. A branch that only a remote has is found too."""
        if ".." in rev:
            raise UserError(f"{rev!r} is a range; name one commit")
        for name in (rev, *(f"{remote}/{rev}" for remote in _REMOTES)):
            if found := self._list("-1", "--end-of-options", f"{name}^{{commit}}"):
                return _side(found[0], label=None if found[0].startswith(rev) else rev)
        raise UserError(f"{self.where} has no commit {rev!r}; {self._how_to_get(rev)}")

    def working_tree(self, ignore: Sequence[Path] = ()) -> Side:
        """The checkout as it is now, less `ignore` and asv's own folders.

        With edits it has no commit. Where there is no checkout, it is the main branch's tip.
        """
        if not self.has_working_tree:
            return self.resolve(self._main_branch()[0])
        head = self.resolve("HEAD")
        project = self._project
        source = self.path / project.keys.repo_subdir
        outputs = [project.env_dir, project.state_dir, project.results_dir, project.html_dir]
        outputs += [path.resolve() for path in ignore]
        outputs = [path for path in outputs if not source.is_relative_to(path)]
        tree = take_snapshot(project, self.path, outputs)
        if tree not in (None, head.tree):
            return Side(label=WORKING_TREE, tree=tree)
        return Side(
            label=WORKING_TREE,
            commit=head.commit,
            tree=head.tree,
            subject=head.subject,
            date=head.date,
        )

    def fork_point(self, head: str = "HEAD") -> Side:
        """The commit where `head` left the main branch."""
        branch, *refs = self._main_branch()
        commit = ask(self._fetched, "merge-base", "--end-of-options", head, *refs)
        if commit is None:
            self.resolve(head)
            advice = self._how_to_get(branch) if self._is_shallow() else "name one with --base"
            raise UserError(f"{head} and {branch} share no commit in {self.where}; {advice}")
        (line,) = self._list("-1", commit)
        tips = git(self._fetched, "rev-parse", *refs).split()
        return _side(line, label=branch if commit == tips[0] else None)

    def commits(self, range_spec: str) -> list[Side]:
        """The first-parent commits of one of asv's ranges, such as `v1.0..main`, oldest first."""
        try:
            words = shlex.split(range_spec)
            listing = git(self._fetched, "rev-list", "--first-parent", _FORMAT, *words, "--")
        except (GitError, ValueError) as error:
            raise UserError(
                f"{range_spec!r} is no range of commits in {self.where}; write one like "
                f"v1.0..main, and {self._how_to_get(None)}"
            ) from error
        return [_side(line) for line in reversed(listing.split("\n")[1::2])]

    def accepted(self, base: Side, head: Side) -> tuple[str, ...]:
        """The patterns of the `Pairbench-Accept` trailers in the commits that head adds."""
        span = f"{base.commit}..{head.commit or 'HEAD'}"
        search = ["-i", f"--grep=^{ACCEPT_TRAILER}:", "--format=%B", span, "--"]
        # Any line counts, as a squash or a footer moves trailers out of the last paragraph.
        lines = rf"^{ACCEPT_TRAILER}:[ \t]*(\S.*?)\s*$"
        found = re.findall(lines, git(self._fetched, "rev-list", *search), re.I | re.M)
        return tuple(dict.fromkeys(found))

    @cached_property
    def _fetched(self) -> Path:
        if self.is_remote:
            _update_mirror(self._project, self.path)
        return self.path

    def _list(self, *arguments: str) -> list[str]:
        # rev-list puts a line "commit HASH" before each entry.
        return (ask(self._fetched, "rev-list", _FORMAT, *arguments, "--") or "").split("\n")[1::2]

    def _main_branch(self) -> list[str]:
        """Its name, and then each ref that stands for it."""
        named = [name for name in self._project.keys.branches if name and name != "HEAD"]
        listing = git(self._fetched, "for-each-ref", "--format=%(refname) %(symref)", *_BRANCH_REFS)
        targets = dict(line.split(" ") for line in listing.split("\n") if line)
        default = targets.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
        if not self.has_working_tree:
            default = ask(self.path, "symbolic-ref", "--short", "HEAD") or ""
        for name in [*named[:1], default, "main", "master"]:
            places = ["heads", "remotes", *(f"remotes/{remote}" for remote in _REMOTES)]
            if refs := [ref for place in places if (ref := f"refs/{place}/{name}") in targets]:
                return [name, *refs]
        wanted = named[0] if named else "main"
        raise UserError(
            f"{self.where} has no branch {wanted!r} to compare with; name the base with --base, "
            f'set "branches" in {self._project.path.name}, or {self._how_to_get(wanted)}'
        )

    def _is_shallow(self) -> bool:
        # Unlike `ask`, this lets git's own complaint through, as for a repository of another user.
        return git(self.path, "rev-parse", "--is-shallow-repository") == "true"

    def _how_to_get(self, rev: str | None) -> str:
        name = re.split(r"[~^]", rev or "")[0].removeprefix("origin/")
        wanted = ""
        if re.fullmatch(r"[0-9a-f]{40,}", name):
            wanted = f" {name}"
        elif name in (*self._project.keys.branches, "main", "master") and name != "HEAD":
            wanted = " " + shlex.quote(f"+refs/heads/{name}:refs/remotes/origin/{name}")
        elif self._is_shallow():
            wanted = " '+refs/heads/*:refs/remotes/origin/*'"
        if self._is_shallow():
            return f"as this clone is shallow, run `git fetch --unshallow --tags origin{wanted}`"
        if self.is_remote:
            return 'check the name; commits that were never pushed need a local "repo"'
        return f"check the name, or run `git fetch origin{wanted}`"


def _update_mirror(project: Project, mirror: Path) -> None:
    with locked(project.make_state_dir() / "mirror.lock", fcntl.LOCK_EX):
        if mirror.exists():
            git(
                mirror,
                "fetch",
                "--prune",
                "--tags",
                "--force",
                "origin",
                "+refs/heads/*:refs/heads/*",
            )
        else:
            draft = mirror.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            git(project.root, "clone", "--bare", "--", project.keys.repo, str(draft))
            draft.rename(mirror)


def _side(line: str, label: str | None = None) -> Side:
    commit, tree, time, subject = line.split(" ", 3)
    readable = subject.encode(errors="replace").decode()
    return Side(
        label=label or commit[:8], commit=commit, tree=tree, subject=readable, date=int(time) * 1000
    )
