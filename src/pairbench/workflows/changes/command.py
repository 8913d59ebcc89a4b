"""`changes`: the steps in stored results, with nothing measured again."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pairbench.errors import UserError
from pairbench.project.config.project import Project, load_project
from pairbench.project.git.revisions import Repository
from pairbench.records.changes import Change, Changes
from pairbench.records.history import History
from pairbench.records.settings import DEFAULT_THRESHOLD, Options, Settings
from pairbench.stats.steps.records import CONFIDENCE
from pairbench.workflows.changes.archive import read_history
from pairbench.workflows.changes.timelines import TimelineSearch


def changes_in(results_dir: Path | None, config: Path | None, options: Options) -> Changes:
    """A folder alone needs no config. With one, its repository and settings are used too."""
    if results_dir is not None and config is None:
        history, settings = read_history(results_dir), Settings()
    else:
        project = _project(config)
        history = read_history(results_dir or project.results_dir, Repository(project))
        settings = project.settings
    changes = find_changes(history, options, settings)
    if not changes.series and (options.bench or options.exclude):
        raise UserError("--bench and --exclude leave none of the stored cases; widen them")
    return changes


def _project(config: Path | None) -> Project:
    try:
        return load_project(config)
    except UserError as error:
        if config is not None:
            raise
        raise UserError(f"{error}. Or name the results: `pairbench changes RESULTS_DIR`") from None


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
