"""What one call of `history` has to measure: its commits, and the cases of each environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pairbench.errors import NothingSelected
from pairbench.project.config.project import Project
from pairbench.records.run import Case, Side
from pairbench.records.settings import Options
from pairbench.records.suite import Environment
from pairbench.stats.history.chain import Ledger
from pairbench.workflows.comparison.commits import Listing, Unbuilt

# How many commits to ask, as each may cost a build.
_MOST_LISTINGS = 4


@dataclass(frozen=True)
class Backlog:
    """What one call of `history` is asked to do."""

    project: Project
    #: Oldest first.
    commits: Sequence[Side]
    machine: Mapping[str, str]
    options: Options = field(default_factory=Options)
    anchor: Side | None = None
    #: Try again what failed, was skipped or did not build.
    retry: bool = False


class Due(NamedTuple):
    """Cases that have no result at a commit yet."""

    commit: Side
    listing: Listing
    cases: list[Case]
    #: The commit before it among those asked for. With --affected it may lend its levels.
    previous: Side | None


class Check(NamedTuple):
    """Cases that seem to step between two commits, which are yet to be compared directly."""

    old: Side
    new: Side
    listing: Listing
    cases: list[Case]


def find_listing(
    list_cases: Callable[[Side, Environment, Options], Listing],
    environment: Environment,
    backlog: Backlog,
    ledger: Ledger,
) -> Listing:
    """As in asv, the cases are those of the newest commit that builds. Raises Unbuilt if none does.

    A module that does not load there hides its cases, so a few older commits are asked too.
    """
    commits = [*reversed(backlog.commits), *filter(None, [backlog.anchor])]
    commits.sort(key=lambda commit: ledger.unbuilt(environment.name, commit) is not None)
    listings: list[Listing] = []
    failures: list[Unbuilt] = []
    empty: list[NothingSelected] = []
    for commit in commits:
        try:
            listings.append(list_cases(commit, environment, backlog.options))
        except Unbuilt as error:
            failures.append(error)
        except NothingSelected as error:
            empty.append(error)
        asked = len(listings) + len(empty)
        if (listings and not _unloaded(listings[-1])) or asked == _MOST_LISTINGS:
            break
    if not listings:
        raise [*empty, *failures][0]
    return min(listings, key=_unloaded)


def _unloaded(listing: Listing) -> int:
    return sum(case.id not in listing.found for case in listing.cases)
