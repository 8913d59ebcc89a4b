"""Finding the steps whose two commits have not been compared directly yet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pairbench.errors import UserError
from pairbench.project.git.revisions import Repository
from pairbench.records.changes import Changes
from pairbench.records.history import paired_name
from pairbench.workflows.comparison.commits import Listing
from pairbench.workflows.history.backlog import Check
from pairbench.workflows.history.recording import Recorder


def checks(
    found: Changes, listings: Sequence[Listing], recorder: Recorder, repository: Repository
) -> Iterator[Check]:
    """One for each range, with all the cases that moved in it."""
    for listing in listings:
        cases = {case.id: case for case in listing.cases}
        by_range = defaultdict(list)
        for change in found.unconfirmed:
            own = change.env == paired_name(listing.environment.name) and change.id in cases
            if own and recorder.lacks_check(listing, cases[change.id], change.commit_range):
                by_range[change.commit_range].append(cases[change.id])
        for ends, moved in by_range.items():
            try:
                old, new = map(repository.resolve, ends)
            except UserError:
                # A shallow or rewritten repository may lack a stored commit. The step stays unsure.
                continue
            yield Check(old, new, listing, moved)
