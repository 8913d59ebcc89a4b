"""The commits that asv's range syntax selects, as `asv run` reads it."""

import sys
from collections.abc import Callable, Collection, Iterable
from itertools import takewhile
from pathlib import Path

from pairbench.errors import UserError
from pairbench.project.config.project import Project
from pairbench.project.git.command import ask, git
from pairbench.project.git.revisions import Repository
from pairbench.records.run import Side

_HASHFILE = "HASHFILE:"


class Ranges:
    """`measured` are the hashes that have paired results, and `with_results` finds those that have
    asv's. `warn` is told of unknown commits."""

    def __init__(
        self,
        project: Project,
        repository: Repository,
        measured: Collection[str],
        warn: Callable[[str], None],
        with_results: Callable[[], set[str]],
    ) -> None:
        self._project = project
        self._repository = repository
        self._measured = measured
        self._warn = warn
        self._with_results = with_results

    def select(self, spec: str, steps: int | None) -> list[Side]:
        """Oldest first. `steps` picks that many, evenly spaced from the oldest to the newest."""
        commits = self._all_of(spec)
        if steps is not None and steps < len(commits):
            last, gaps = len(commits) - 1, max(steps - 1, 1)
            commits = [commits[last - round(n * last / gaps)] for n in reversed(range(steps))]
        if spec == "NEW":
            # The last commit that has results may lack some: after a kill, or of a new benchmark.
            commits = self._in_order([*self._last_measured(), *commits])
        return commits

    def _all_of(self, spec: str) -> list[Side]:
        if spec == "HEAD":
            return self._repository.commits("-1 HEAD")
        if spec == "ALL":
            return self._in_order(side for branch in self._branches() for side in branch)
        if spec == "NEW":
            # A first call goes on from asv's own results, not from the project's first commit.
            old = self._measured or self._with_results()
            tips = (takewhile(lambda side: side.commit not in old, b) for b in self._branches())
            return self._in_order(side for tip in tips for side in tip)
        if spec == "EXISTING":
            return self._named({*self._measured, *self._with_results()}, "the results")
        if spec == "TAGS":
            self._repository.resolve("HEAD")
            tags = git(self._repository.path, "for-each-ref", "--format=%(refname)", "refs/tags")
            return self._named(tags.split(), "the tags")
        if spec.startswith(_HASHFILE):
            name = spec.removeprefix(_HASHFILE)
            return self._named(_read_names(name), name)
        return self._repository.commits(spec)

    def _branches(self) -> list[list[Side]]:
        """The first-parent commits of each branch in the config, newest first."""
        repository = self._repository
        names = [name or repository.main_branch for name in self._project.branches or [None]]
        return [repository.commits(repository.resolve(name).commit or "")[::-1] for name in names]

    def _last_measured(self) -> list[Side]:
        found = ([side for side in b if side.commit in self._measured] for b in self._branches())
        return [side for sides in found for side in sides[:1]]

    def _named(self, names: Iterable[str], source: str) -> list[Side]:
        self._repository.resolve("HEAD")
        sides = []
        for name in names:
            try:
                sides += self._repository.commits(f"-1 {self._repository.resolve(name).commit}")
            except UserError:
                self._warn(f"Passed over {name!r} in {source}: the repository has no such commit")
        return self._in_order(sides)

    def _in_order(self, sides: Iterable[Side]) -> list[Side]:
        """Each once, in the order of `asv publish`."""
        by_hash = {side.commit or "": side for side in sides}
        if not by_hash:
            return []
        arguments = ("rev-list", "--date-order", "--reverse", "--stdin")
        ordered = git(self._repository.path, *arguments, stdin="\n".join(by_hash) + "\n").split()
        return [by_hash[commit] for commit in ordered if commit in by_hash]


def line_between(repository: Repository, good: Side, bad: Side) -> list[Side]:
    """`good`, and then the first-parent commits that lead to `bad`."""
    if good.commit == bad.commit:
        raise UserError(f"--good and --bad are the same commit, {good.label}; name two")
    shared = ask(repository.path, "merge-base", good.commit or "", bad.commit or "")
    if shared == bad.commit:
        raise UserError(f"--bad {bad.label} is older than --good {good.label}; swap them")
    if shared != good.commit:
        advice = f"try --good {shared[:8]}, where they parted" if shared else "name one that is"
        raise UserError(f"--good {good.label} is no ancestor of --bad {bad.label}; {advice}")
    return [good, *repository.commits(f"{good.commit}..{bad.commit}")[:-1], bad]


def parents(repository: Repository, commit: str) -> list[str]:
    return git(repository.path, "rev-parse", f"{commit}^@").split()


def _read_names(name: str) -> list[str]:
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        lines = data.decode("utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise UserError(
            f"cannot read {_HASHFILE}{name}: {cause}; name a file with one commit on each line"
        ) from error
    return [line.strip() for line in lines if line.strip()]
