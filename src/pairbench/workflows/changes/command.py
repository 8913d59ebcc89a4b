"""`changes`: the steps in stored results, with nothing measured again."""

from collections import defaultdict
from collections.abc import Sequence

from pairbench.records.changes import Change, Changes
from pairbench.records.history import History
from pairbench.records.settings import DEFAULT_THRESHOLD, Options, Settings
from pairbench.stats.steps.records import CONFIDENCE
from pairbench.workflows.changes.timelines import TimelineSearch


def find_changes(
    history: History, options: Options | None = None, settings: Settings | None = None
) -> Changes:
    """All cases help to tell the machine's noise; --bench and --exclude choose what is reported."""
    options, settings = options or Options(), settings or Settings()
    found = Changes(
        changes=[],
        commits=history.commits,
        threshold=options.threshold or settings.threshold or DEFAULT_THRESHOLD,
        confidence=CONFIDENCE,
        notes=list(history.notes),
    )
    searches = [
        TimelineSearch(history, timeline, options, settings) for timeline in history.timelines
    ]
    for search in searches:
        search.add_to(found)
    if short := sum(search.too_short for search in searches):
        found.notes.append(
            f"{short:,} of the series have too few results to show a step. asv's own results need "
            "about six commits on one machine; `pairbench history` needs two."
        )
    found.changes, found.unconfirmed = ranked(found.changes), ranked(found.unconfirmed)
    return found


def ranked(changes: Sequence[Change]) -> list[Change]:
    """Those of one commit together, and the largest first, among commits and within each."""
    groups = defaultdict(list)
    for change in sorted(changes, key=_magnitude, reverse=True):
        groups[change.commit].append(change)
    return [change for group in groups.values() for change in group]


def _magnitude(change: Change) -> float:
    """The share of the larger level that was gained or lost, which ranks as the log ratio does."""
    if change.ratio:
        return 1 - min(change.ratio, 1 / change.ratio)
    larger = max(abs(change.before or 0), abs(change.after or 0))
    return abs(change.difference or 0) / (larger or 1)
