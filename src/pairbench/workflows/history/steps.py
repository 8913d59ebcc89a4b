"""The steps in what `history` has stored, found and drawn as `changes` and `report` do it."""

from pathlib import Path

from msgspec.structs import replace

from pairbench.files import write_atomically
from pairbench.project.config.project import Project
from pairbench.project.git.revisions import Repository
from pairbench.records.anchored import HistoryRun
from pairbench.records.changes import Changes
from pairbench.records.history import paired_name
from pairbench.records.report import Folder, Report
from pairbench.workflows.changes.folders import search_folder
from pairbench.workflows.changes.reading import read_paired


def stored_steps(project: Project, run: HistoryRun) -> Folder | None:
    """The machine's whole paired history. None where the range has no value."""
    if not any(point.state == "measured" for each in run.commits for point in each.cases):
        return None
    history = read_paired(project.results_dir, run.machine["machine"], Repository(project))
    names = {paired_name(environment.name) for environment in run.environments}
    history.timelines = [each for each in history.timelines if each.env in names]
    return search_folder(history, project.name, project, run.options)


def write_history_page(run: HistoryRun, folder: Folder | None, path: Path) -> None:
    from pairbench.render.html.page import render_page

    report = Report(title=run.project, folders=[folder] if folder else [])
    write_atomically(path, render_page(report))


def steps_in_range(folder: Folder, run: HistoryRun) -> Changes:
    within = {each.commit.commit for each in run.commits}
    found = folder.changes
    return replace(
        found,
        changes=[
            change for change in found.changes if within & {change.commit, change.commit_range[1]}
        ],
        method_changes=[change for change in found.method_changes if change.commit in within],
    )
