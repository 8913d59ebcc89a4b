"""What asv's `regressions_thresholds` and `regressions_first_commits` leave out of a report."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from pairbench.errors import UserError
from pairbench.project.config.project import Project
from pairbench.project.git.command import git
from pairbench.project.git.revisions import Repository
from pairbench.records.history import History

T = TypeVar("T")

#: asv takes a threshold of zero, which would read as none here.
_ANY_SIZE = 1e-9


class Limits(NamedTuple):
    """As in asv, a pattern must match at the start of `ID@BRANCH`, and the strictest one holds."""

    thresholds: Mapping[str, float] = {}
    #: The commits whose changes are left out, or None for all.
    past: Mapping[str, Container[str] | None] = {}
    branches: Sequence[str] = ()

    def threshold(self, case: str) -> float | None:
        found = list(self._matching(self.thresholds, case))
        return max(_ANY_SIZE, *found) if found else None

    def leaves_out(self, case: str, commit: str) -> bool:
        return any(past is None or commit in past for past in self._matching(self.past, case))

    def _matching(self, patterns: Mapping[str, T], case: str) -> Iterator[T]:
        names = [case, *(f"{case}@{branch}" for branch in self.branches)]
        return (v for pattern, v in patterns.items() if any(re.match(pattern, n) for n in names))


def limits_of(project: Project, history: History) -> Limits:
    """A first commit that cannot be found leaves nothing out, and gets a note in `history`."""
    past: dict[str, Container[str] | None] = {}
    for pattern, start in project.first_commits.items():
        past[pattern] = None if start is None else _up_to(start, project, history)
    return Limits(project.step_thresholds, past, [name for name in project.branches if name])


def _up_to(start: str, project: Project, history: History) -> set[str]:
    repository = Repository(project)
    try:
        return set(git(repository.path, "rev-list", repository.resolve(start).commit or "").split())
    except UserError:
        hashes = [commit.hash for commit in history.commits]
    for position, name in enumerate(hashes):
        if name.startswith(start):
            return set(hashes[: position + 1])
    history.notes.append(
        f'"regressions_first_commits" names {start}, which is neither in the repository nor among '
        "the results, so it leaves nothing out."
    )
    return set()
