"""The steps in what `history` has stored, found and drawn as `changes` and `report` do it."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from pairbench.files import write_atomically
from pairbench.project.config.project import Project
from pairbench.project.git.revisions import Repository
from pairbench.records.anchored import HistoryRun
from pairbench.records.changes import Changes
from pairbench.records.history import paired_name
from pairbench.records.report import Folder, Report
from pairbench.records.run import Side
from pairbench.records.settings import Options
from pairbench.workflows.changes.folders import search_folder
from pairbench.workflows.changes.reading import read_paired


def stored_steps(project: Project, run: HistoryRun) -> Folder | None:
    """The machine's whole paired history. None where the range has no value."""
    if not any(point.value is not None for each in run.commits for point in each.cases):
        return None
    history = read_paired(project.results_dir, run.machine["machine"], Repository(project))
    names = {paired_name(environment.name) for environment in run.environments}
    history.timelines = [each for each in history.timelines if each.env in names]
    return search_folder(history, project.name, project, run.options)


def write_history_page(run: HistoryRun, folder: Folder | None, path: Path) -> None:
    from pairbench.render.html.page import render_page

    report = Report(title=run.project, folders=[folder] if folder else [])
    write_atomically(path, render_page(report))


def steps_between(
    project: Project, machine: str, options: Options, commits: Sequence[Side]
) -> Changes:
    """The machine's changes from the first of `commits` to the last, or all if there are none."""
    history = read_paired(project.results_dir, machine, Repository(project))
    found = search_folder(history, project.name, project, options).changes
    return within(found, commits) if commits else found


def within(found: Changes, commits: Sequence[Side]) -> Changes:
    """Commits between those given count too, as `--refine` may have added them."""
    named = {side.commit for side in commits}
    places = [i for i, commit in enumerate(found.commits) if commit.hash in named]
    inside = (
        {commit.hash for commit in found.commits[places[0] : places[-1] + 1]} if places else set()
    )
    return replace(
        found,
        changes=[c for c in found.changes if inside & {c.commit, c.commit_range[1]}],
        unconfirmed=[c for c in found.unconfirmed if inside & {c.commit, c.commit_range[1]}],
        method_changes=[change for change in found.method_changes if change.commit in inside],
        failures=[f for f in found.failures if f.commit in inside or f.standing],
    )
