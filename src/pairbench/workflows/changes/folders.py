"""From a folder of results to its changes, in the one way that `changes` and `report` share."""

from contextlib import suppress
from pathlib import Path

from pairbench.errors import UserError
from pairbench.project.config.loading import read_project
from pairbench.project.config.project import Project
from pairbench.project.git.revisions import Repository
from pairbench.records.changes import Changes
from pairbench.records.history import History
from pairbench.records.report import Folder
from pairbench.records.settings import Options
from pairbench.workflows.changes.limits import limits_of
from pairbench.workflows.changes.reading import has_results, read_history
from pairbench.workflows.changes.search import find_changes

__all__ = ["changes_in", "has_results", "read_folder", "results_of", "search_folder"]

#: How far above its results a config is looked for, as from .asv/results/MACHINE.
_LEVELS_UP = 3
#: Where pytest-benchmark saves its runs, unless told otherwise.
_SAVED_RUNS = ".benchmarks"


def changes_in(
    folder: Path | None, config: Path | None, repo: str | None, options: Options
) -> Changes:
    """What `changes` prints. Without a folder, it reads the project's."""
    project = read_project(config, repo=repo) if config or repo else None
    if folder is None:
        try:
            project = project or read_project()
        except UserError as error:
            raise UserError(
                f"{error}. Or name the results: `pairbench changes RESULTS_DIR`"
            ) from None
        folder = results_of(project)
    changes = read_folder(folder, project, options).changes
    if not changes.series and (options.bench or options.exclude):
        raise UserError("--bench and --exclude leave none of the stored cases; widen them")
    return changes


def results_of(project: Project) -> Path:
    """Its results_dir, or pytest-benchmark's folder where that alone holds any."""
    saved = project.root / _SAVED_RUNS
    return saved if saved.is_dir() and not has_results(project.results_dir) else project.results_dir


def read_folder(path: Path, project: Project | None, options: Options) -> Folder:
    """Without `project`, the one that these results belong to is looked for."""
    project = project or _owner_of(path.resolve())
    history = read_history(path, Repository(project) if project else None)
    return search_folder(history, path.resolve().name, project, options)


def search_folder(history: History, name: str, project: Project | None, options: Options) -> Folder:
    if project is None:
        return Folder(name=name, history=history, changes=find_changes(history, options))
    return Folder(
        name=project.name,
        history=history,
        changes=find_changes(history, options, project.settings, limits_of(project, history)),
        show_commit_url=project.show_commit_url,
    )


def _owner_of(results: Path) -> Project | None:
    """A project here or above the results that calls them its own. Another's would mislead."""
    for place in (None, *results.parents[:_LEVELS_UP]):
        with suppress(UserError):
            project = read_project(place)
            if any(map(results.is_relative_to, (project.results_dir, project.root / _SAVED_RUNS))):
                return project
    return None
