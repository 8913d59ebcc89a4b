"""A folder of results as one History, whichever tools filled it. No file is ever written."""

from collections.abc import Sequence
from pathlib import Path

from pairbench.errors import UserError
from pairbench.project.git.commit_order import order_commits
from pairbench.project.git.revisions import Repository
from pairbench.records.changes import Commit
from pairbench.records.history import History
from pairbench.store.asv.archive import read_archive
from pairbench.store.history import stored_machines
from pairbench.store.pytest_benchmark import holds_saved_runs, read_saved_runs
from pairbench.workflows.changes.paired import PairedResults


def has_results(folder: Path) -> bool:
    files = folder.glob("*/*.json")
    return bool(stored_machines(folder)) or any(path.name != "machine.json" for path in files)


def read_history(folder: Path, repository: Repository | None = None) -> History:
    """All the results under `folder`, in the repository's order or else by date."""
    if not folder.is_dir():
        raise UserError(
            f"{folder} is not a folder. Name asv's results_dir, which holds benchmarks.json"
        )
    machines = stored_machines(folder)
    paired = [PairedResults(folder, machine) for machine in machines]
    arranger = _Arranger(repository, paired)
    if not any(folder.rglob("machine.json")) and holds_saved_runs(folder):
        return arranger.complete(read_saved_runs(folder, arranger.arrange))
    history = arranger.complete(read_archive(folder, arranger.arrange, exported=machines))
    if not history.timelines:
        raise UserError(
            " ".join([f"no asv results in {folder}.", *history.notes])
            + " Name asv's results_dir, or fill it with `pairbench history` or `asv run`"
        )
    return history


def read_paired(folder: Path, machine: str, repository: Repository) -> History:
    """Only what `pairbench history` has stored for one machine."""
    arranger = _Arranger(repository, [PairedResults(folder, machine)])
    return arranger.complete(History(commits=arranger.arrange([]), timelines=[]))


class _Arranger:
    """Puts another tool's commits and the paired ones in one order, and remembers how."""

    def __init__(self, repository: Repository | None, paired: Sequence[PairedResults]) -> None:
        self._repository = repository
        self._paired = paired
        self._why_by_date: str | None = "the results came without their repository"
        self._unknown = 0

    def arrange(self, by_date: list[Commit]) -> list[Commit]:
        if own := [commit for each in self._paired for commit in each.commits]:
            merged = {commit.hash: commit for commit in (*by_date, *own)}
            by_date = sorted(merged.values(), key=lambda commit: commit.date or 0)
        if self._repository is None:
            return by_date
        try:
            commits, unknown = order_commits(by_date, self._repository)
        except UserError as error:
            self._why_by_date = f"the repository could not be read ({error})"
            return by_date
        if unknown == len(commits):
            self._why_by_date = "the repository holds none of them"
            return by_date
        self._why_by_date, self._unknown = None, unknown
        return commits

    def complete(self, history: History) -> History:
        """Add the paired results to a history whose commits were arranged here."""
        for each in self._paired:
            each.add_to(history)
        history.timelines.sort(key=lambda timeline: (timeline.machine, timeline.env))
        if not self._why_by_date:
            history.ordered_by = "repository"
        elif history.commits:
            history.notes.append(
                f"Commits are ordered by author date, as {self._why_by_date}. A rebased commit may "
                "be out of place, and unmeasured ones may lie between two results."
            )
        if self._unknown:
            history.notes.append(
                f"The repository lacks {self._unknown} of the commits, which are placed by date. "
                "`git fetch` may bring them."
            )
        return history
