"""Every trial that the list asks for, in the order in which they run."""

from collections.abc import Callable, Iterator

from study.evidence.listing import Change, Listing, Selection
from study.trials.records import Load, Tool, Trial

#: A trial, and the entry of the list that it measures.
Planned = Iterator[tuple[Trial, Selection]]
LOADS: tuple[Load, ...] = ("quiet", "busy")
CACHES = ("kept", "cold")


def _trial(
    entry: Selection, part: str, tool: Tool = "pairbench", load: Load = "quiet", number: int = 0
) -> tuple[Trial, Selection]:
    change = entry.commit[:10]
    trial = Trial(
        suite=entry.project, part=part, tool=tool, change=change, load=load, number=number
    )
    return trial, entry


def _clean(listing: Listing) -> Planned:
    """Suites and loads take turns, so that a study which is cut short has some of each."""
    settings, suites = listing.settings, listing.clean
    for number in range(settings.clean_runs if suites else 0):
        turn, side = divmod(number, len(LOADS))
        entry, load = suites[turn % len(suites)], LOADS[side]
        yield _trial(entry, "clean", "pairbench", load, number)
        if number < settings.own_tool_runs:
            yield _trial(entry, "clean", listing.projects[entry.project].tool, load, number)


def _changes(listing: Listing) -> Planned:
    for change in listing.changes:
        yield _trial(change, "forward")
        yield _trial(change, "reversed")


def _alone(listing: Listing) -> Planned:
    return (_trial(change, "alone", "alone") for change in listing.changes)


def _affected(listing: Listing) -> Planned:
    """A trial's number counts the commits from the oldest."""
    count, runs = listing.settings.consecutive_commits, listing.settings.asv_runs
    timed_by_asv = {n * count // runs for n in range(runs)}
    for number in range(count):
        for entry in listing.affected:
            if number in timed_by_asv:
                yield _trial(entry, "yardstick", "asv", number=number)
            for caches in CACHES:
                yield _trial(entry, caches, number=number)


STUDIES: dict[str, Callable[[Listing], Planned]] = {
    "clean": _clean,
    "changes": _changes,
    "alone": _alone,
    "affected": _affected,
}


def trials_of(change: Change) -> list[Trial]:
    """Its two gates, and its long run."""
    planned = (
        _trial(change, "forward"),
        _trial(change, "reversed"),
        _trial(change, "alone", "alone"),
    )
    return [trial for trial, _ in planned]
