"""The project's git repository: names, ranges and the working tree, as sides."""

import re
import shlex
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from pairbench.errors import UserError
from pairbench.files import locked
from pairbench.project.cache_keys import cache_key
from pairbench.project.config.project import Project
from pairbench.project.git.checkouts import check_out
from pairbench.project.git.command import GitError, ask, git, without_logins
from pairbench.project.git.working_tree import commit_of, snapshot_stores, take_snapshot
from pairbench.project.outputs import remember_outputs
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
        #: Whether `repo` is a URL, which is mirrored in the state folder.
        self.is_remote = isinstance(project.repo, str)

    @cached_property
    def path(self) -> Path:
        """The top of the checkout, or a bare repository. Asking for it fetches nothing."""
        project, local = self._project, Path(self._project.repo)
        if project.is_mercurial or (local / ".hg").is_dir():
            raise UserError(
                "only git repositories can be built; for Mercurial, install each side yourself "
                "and name the interpreters with `gate --base-python` and `--head-python`"
            )
        if self.is_remote:
            return project.state_dir / f"mirror-{cache_key(project.repo)}.git"
        if not (local / ".git").exists() and not (local / "objects").is_dir():
            named = f', which "repo" in {project.path} names,' if project.recipe.asv else ""
            raise UserError(
                f"{local}{named} is not the top of a git repository; name one with --repo, or "
                "measure what is installed with --base-python and --head-python, or "
                "`pairs -E existing`"
            )
        return local

    @property
    def has_working_tree(self) -> bool:
        return not self.is_remote and (self.path / ".git").exists()

    @property
    def main_branch(self) -> str:
        return next(iter(self._branches()))

    @property
    def where(self) -> str:
        """Its URL or path, for messages."""
        return without_logins(str(self._project.repo)) if self.is_remote else str(self.path)

    def resolve(self, rev: str) -> Side:
        """The commit that `rev` names. A branch that only a remote has is found too."""
        if ".." in rev:
            raise UserError(f"{rev!r} is a range; name one commit")
        for name in (rev, *(f"{remote}/{rev}" for remote in _REMOTES)):
            if found := self._list("-1", "--end-of-options", f"{name}^{{commit}}"):
                return _side(found[0], label=None if found[0].startswith(rev) else rev)
        raise UserError(f"{self.where} has no commit {rev!r}; {self._how_to_get(rev)}")

    def working_tree(self, ignore: Sequence[Path] = ()) -> Side:
        """The checkout as it is now, less `ignore` and all else that pairbench wrote.

        With edits it has no commit. Where there is no checkout, it is the main branch's tip.
        """
        if not self.has_working_tree:
            return self.resolve(self.main_branch)
        head = self.resolve("HEAD")
        project = self._project
        remember_outputs(ignore, project)
        outputs = [*project.generated_dirs, *(path.resolve() for path in ignore)]
        outputs = [path for path in outputs if not project.source_dir.is_relative_to(path)]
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
        """The nearest commit where `head` left any of the project's branches."""
        branches, where = self._branches(), self._fetched
        refs = [ref for each in branches.values() for ref in each]
        forks = ask(where, "merge-base", "--all", "--end-of-options", head, *refs)
        if forks is None:
            self.resolve(head)
            branch = self.main_branch
            advice = self._how_to_get(branch) if self._is_shallow() else "name one with --base"
            raise UserError(f"{head} and {branch} share no commit in {self.where}; {advice}")
        commit = min(
            forks.split(), key=lambda fork: int(git(where, "rev-list", "--count", head, f"^{fork}"))
        )
        (line,) = self._list("-1", commit)
        tips = (name for name in branches if git(where, "rev-parse", branches[name][0]) == commit)
        return _side(line, label=next(tips, None))

    def check_out(self, side: Side, target: Path) -> None:
        """Write all of `side`'s files in `target`."""
        project = self._project
        check_out(self.path, commit_of(project, side), target, snapshot_stores(project, side))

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

    def _branches(self) -> dict[str, list[str]]:
        """The config's branches or else the default one, each with the refs that stand for it."""
        named = [name for name in self._project.branches if name and name != "HEAD"]
        listing = git(self._fetched, "for-each-ref", "--format=%(refname) %(symref)", *_BRANCH_REFS)
        targets = dict(line.split(" ") for line in listing.split("\n") if line)
        # A contributor's remote may have the change itself on its main branch.
        remotes = git(self._fetched, "remote").split()
        remotes = [name for name in _REMOTES if name in remotes] or remotes or ["origin"]
        prefix = f"refs/remotes/{remotes[0]}/"
        default = targets.get(f"{prefix}HEAD", "").removeprefix(prefix)
        if not self.has_working_tree:
            default = ask(self.path, "symbolic-ref", "--short", "HEAD") or ""
        places = ["heads", "remotes", *(f"remotes/{remote}" for remote in remotes)]
        found = {
            name: refs
            for name in (default, "main", "master", *named)
            if (refs := [ref for place in places if (ref := f"refs/{place}/{name}") in targets])
        }
        usual = [name for name in found if name in (default, "main", "master")][:1]
        if len(named) < len(self._project.branches) or found.keys().isdisjoint(named):
            named += usual
        if chosen := {name: refs for name, refs in found.items() if name in named}:
            return chosen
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
        elif name in (*self._project.branches, "main", "master") and name != "HEAD":
            wanted = " " + shlex.quote(f"+refs/heads/{name}:refs/remotes/origin/{name}")
        elif self._is_shallow():
            wanted = " '+refs/heads/*:refs/remotes/origin/*'"
        if self._is_shallow():
            return f"as this clone is shallow, run `git fetch --unshallow --tags origin{wanted}`"
        if self.is_remote:
            return "check the name; commits that were never pushed need a local --repo"
        return f"check the name, or run `git fetch origin{wanted}`"


def _update_mirror(project: Project, mirror: Path) -> None:
    with locked(project.make_state_dir() / "mirror.lock"):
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
            git(project.root, "clone", "--bare", "--", str(project.repo), str(draft))
            draft.rename(mirror)


def _side(line: str, label: str | None = None) -> Side:
    commit, tree, time, subject = line.split(" ", 3)
    readable = subject.encode(errors="replace").decode()
    return Side(
        label=label or commit[:8], commit=commit, tree=tree, subject=readable, date=int(time) * 1000
    )
