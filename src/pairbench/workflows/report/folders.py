"""Reading a results folder for the report: its history, its changes and its marked commits."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pairbench.project.config.project import Project
from pairbench.project.git.revisions import Repository
from pairbench.records.history import Series, Timeline
from pairbench.records.report import Folder, Marked
from pairbench.records.settings import Options
from pairbench.render.wording.history import Placed, place_changes
from pairbench.stats.history.marked import Move, move_at, typical_scatter
from pairbench.workflows.changes.archive import read_history
from pairbench.workflows.changes.command import find_changes


class Mark(NamedTuple):
    """A commit that is expected to move the cases whose id `pattern` matches."""

    pattern: str
    #: A hash, its start, or a tag.
    commit: str


def read_folder(
    path: Path, project: Project | None, threshold: float | None, marks: Sequence[Mark]
) -> Folder:
    history = read_history(path, Repository(project) if project else None)
    folder = Folder(
        name=project.name if project else path.resolve().name,
        history=history,
        changes=find_changes(
            history, Options(threshold=threshold), project.settings if project else None
        ),
        show_commit_url=project.show_commit_url if project else None,
    )
    steps = [step for step in place_changes(folder) if step.confirmed]
    for mark in marks:
        found = list(_measure(folder, mark, steps))
        folder.marked += found
        if not found:
            history.notes.append(
                f"The mark {mark.pattern}={mark.commit} is not shown: no case that matches has "
                "results both at that commit and before it."
            )
    return folder


def _measure(folder: Folder, mark: Mark, steps: list[Placed]) -> Iterator[Marked]:
    for timeline in folder.history.timelines:
        commits = (folder.history.commits[order] for order in timeline.commits)
        named = (
            position
            for position, commit in enumerate(commits)
            if commit.hash.startswith(mark.commit) or mark.commit in commit.tags
        )
        if (position := next(named, None)) is None:
            continue
        for series in timeline.series:
            if not any(re.search(mark.pattern, text) for text in (series.id, series.name)):
                continue
            own = [step for step in steps if step.series is series]
            if move := _move(timeline, series, position, own):
                yield Marked(
                    timeline=timeline,
                    series=series,
                    position=position,
                    before=move.before,
                    ratio=move.ratio,
                    interval=move.interval,
                    clear=move.clear,
                )


def _move(timeline: Timeline, series: Series, position: int, steps: list[Placed]) -> Move | None:
    """A step that the search found here keeps its figures, so that the report has only one."""
    for step in steps:
        change = step.change
        if step.position == position and change.before and change.ratio and change.interval:
            return Move(change.before, change.ratio, change.interval)
    others = [step.position for step in steps if not step.doubt[0] < position <= step.doubt[1]]
    breaks = [*others, *(method.position for method in series.marks)]
    start = max((at for at in breaks if at <= position), default=0)
    stop = min((at for at in breaks if at > position), default=len(series.values))
    scatter = typical_scatter(each for each in timeline.series if each.type == series.type)
    return move_at(series, position, range(start, stop), scatter)
