"""`--mark`: how far the commits that a user names moved their cases."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pairbench.records.changes import Change
from pairbench.records.history import Series, Timeline
from pairbench.records.report import Folder, Marked
from pairbench.stats.history.marked import Move, move_at, typical_scatter


class Mark(NamedTuple):
    """A commit that is expected to move the cases whose id `pattern` matches."""

    pattern: str
    #: A hash, its start, or a tag.
    commit: str


def add_marks(folder: Folder, marks: Sequence[Mark]) -> None:
    for mark in marks:
        found = list(_measure(folder, mark))
        folder.marked += found
        if not found:
            folder.history.notes.append(
                f"The mark {mark.pattern}={mark.commit} is not shown: no case that matches has "
                "results both at that commit and before it."
            )


def _measure(folder: Folder, mark: Mark) -> Iterator[Marked]:
    for timeline in folder.history.timelines:
        commits = [folder.history.commits[order] for order in timeline.commits]
        positions = {commit.hash: position for position, commit in enumerate(commits)}
        named = (c for c in commits if c.hash.startswith(mark.commit) or mark.commit in c.tags)
        if (commit := next(named, None)) is None:
            continue
        for series in timeline.series:
            if not any(re.search(mark.pattern, text) for text in (series.id, series.name)):
                continue
            own = (timeline.machine, timeline.env, timeline.paired, series.id)
            steps = [c for c in folder.changes.changes if (c.machine, c.env, c.paired, c.id) == own]
            if move := _move(timeline, series, commit.hash, steps, positions):
                yield Marked(
                    timeline=timeline,
                    series=series,
                    position=positions[commit.hash],
                    before=move.before,
                    ratio=move.ratio,
                    interval=move.interval,
                    clear=move.clear,
                )


def _move(
    timeline: Timeline, series: Series, commit: str, steps: list[Change], positions: dict[str, int]
) -> Move | None:
    """A step that the search found here keeps its figures, so that the report has only one."""
    position, breaks = positions[commit], [method.position for method in series.marks]
    for step in steps:
        if step.commit == commit and step.before and step.ratio and step.interval:
            return Move(step.before, step.ratio, step.interval)
        last_old, first_new = (positions[end] for end in step.commit_range)
        if not last_old < position <= first_new:
            breaks.append(positions[step.commit])
    start = max((at for at in breaks if at <= position), default=0)
    stop = min((at for at in breaks if at > position), default=len(series.values))
    scatter = typical_scatter(each for each in timeline.series if each.type == series.type)
    return move_at(series, position, range(start, stop), scatter)
