"""`history --refine`: halving each step's range until one commit is left.

The commits on the way join the history like any other, so all that is drawn from it later names
the same commit, and a search that was cut off goes on where it was.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from pairbench.project.git.revisions import Repository
from pairbench.records.changes import Changes
from pairbench.records.history import paired_name
from pairbench.records.run import Case, Side
from pairbench.workflows.comparison.commits import Listing
from pairbench.workflows.history.backlog import Due
from pairbench.workflows.history.recording import Recorder


def halvings(
    find: Callable[[], Changes],
    listings: Sequence[Listing],
    recorder: Recorder,
    repository: Repository,
) -> Iterator[list[Due]]:
    """The middle of each range, for the cases that moved in it. Measure these, and ask again."""
    asked: set[tuple[str, str, str | None]] = set()
    while True:
        found, due = find(), []
        changes = found.changes + found.unconfirmed
        for listing in listings:
            cases = {case.id: case for case in listing.cases}
            by_range = defaultdict(list)
            for change in changes:
                own = change.env == paired_name(listing.environment.name) and change.id in cases
                if own and change.shape == "step" and change.suspects != 1:
                    by_range[change.commit_range].append(cases[change.id])
            middles: dict[tuple[Side, Side], list[Case]] = defaultdict(list)
            for (old, new), moved in by_range.items():
                start, between = repository.resolve(old), repository.commits(f"{old}..{new}")[:-1]
                for case in moved:
                    left = [
                        side
                        for side in between
                        if (case.env, case.id, side.commit) not in asked
                        and recorder.lacking(listing, side, [case])
                    ]
                    if left:
                        middle = left[len(left) // 2]
                        asked.add((case.env, case.id, middle.commit))
                        middles[middle, start].append(case)
            due += [Due(side, listing, group, start) for (side, start), group in middles.items()]
        if not due:
            return
        yield due
