"""One call of `history`, from the range to what it reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import asdict, replace

from pairbench import __version__
from pairbench.errors import UserError
from pairbench.project.config.project import Project
from pairbench.project.git.ranges import Ranges
from pairbench.project.git.revisions import Repository
from pairbench.project.machine import describe_machine
from pairbench.records.anchored import CommitPoints, HistoryRun, Point
from pairbench.records.progress import Progress
from pairbench.records.run import Case, Run, Side
from pairbench.records.settings import Options
from pairbench.records.standing import standing
from pairbench.records.suite import Environment
from pairbench.stats.history.chain import Ledger, interval
from pairbench.store.asv.result_files import commits_with_results
from pairbench.store.history import HistoryStore, stored_machines
from pairbench.workflows.comparison.commits import ComparisonRequest, Listing, Measurer, Unbuilt
from pairbench.workflows.comparison.exit_codes import exit_code
from pairbench.workflows.history.anchoring import Historian
from pairbench.workflows.history.backlog import Backlog, Due, find_listing
from pairbench.workflows.history.confirming import checks
from pairbench.workflows.history.recording import Recorder
from pairbench.workflows.history.refining import halvings
from pairbench.workflows.history.steps import steps_between
from pairbench.workflows.merge import join


@dataclass(frozen=True)
class HistoryCall:
    """The command line of `history`."""

    range: str
    options: Options
    steps: int | None = None
    anchor: str | None = None
    machine: str | None = None
    retry: bool = False
    refine: bool = False


def list_history(
    project: Project,
    request: HistoryCall,
    environments: Sequence[Environment],
    measurer: Measurer,
    progress: Progress,
) -> list[Case]:
    """The cases that `measure_history` would measure."""
    store = HistoryStore(project.results_dir, describe_machine(request.machine)["machine"])
    backlog, ledger = _prepare(project, request, store, progress)
    if not backlog.commits:
        return []
    listings = [find_listing(measurer.list_cases, each, backlog, ledger) for each in environments]
    return [case for listing in listings for case in listing.cases]


def try_history(
    project: Project,
    request: HistoryCall,
    environments: Sequence[Environment],
    measurer: Measurer,
    progress: Progress,
) -> Run:
    """For --quick: run each case once at the two ends of the range, and store nothing."""
    store = HistoryStore(project.results_dir, describe_machine(request.machine)["machine"])
    backlog, _ = _prepare(project, request, store, progress)
    if not backlog.commits:
        return Run(kind="history", cases=[])
    base, head = backlog.anchor or backlog.commits[0], backlog.commits[-1]
    requests = [
        ComparisonRequest(
            kind="history", base=base, head=head, environment=each, options=backlog.options
        )
        for each in environments
    ]
    return join([measurer.measure(each) for each in requests])


def measure_history(
    project: Project,
    request: HistoryCall,
    environments: Sequence[Environment],
    measurer: Measurer,
    progress: Progress,
) -> HistoryRun:
    """Measure what the range lacks."""
    started = datetime.now(UTC).isoformat(timespec="seconds")
    store = HistoryStore(project.results_dir, describe_machine(request.machine)["machine"])
    with store.locked(lambda: progress.message("Waiting for another `pairbench history` to end")):
        backlog, ledger = _prepare(project, request, store, progress)
        if not ledger.commits and (others := stored_machines(project.results_dir)):
            progress.message(
                f"Starting a new history for the machine {backlog.machine['machine']}; "
                f"to go on with a stored one, give --machine {' or '.join(others[:3])}"
            )
        recorder = Recorder(backlog, store, ledger)
        historian = Historian(backlog, recorder, measurer, progress)
        listings = _find_listings(backlog, ledger, environments, measurer, recorder)
        refined: list[Due] = []
        interrupted = False
        try:
            # A nightly call also takes up what an earlier one had no time for.
            ends = () if request.range == "NEW" else backlog.commits
            find = partial(
                steps_between, project, backlog.machine["machine"], backlog.options, ends
            )
            repository = Repository(project)
            if historian.run(historian.due(listings)) and request.refine:
                for work in halvings(find, listings, recorder, repository):
                    progress.message("Halving the range of each step")
                    refined += work
                    if not historian.run(work):
                        break
            if listings:
                historian.confirm(list(checks(find(), listings, recorder, repository)))
        except KeyboardInterrupt:
            interrupted = True
    run = replace(
        _newest_run(backlog, listings, ledger, store),
        state="interrupted" if interrupted else "finished",
        project=project.name,
        show_commit_url=project.show_commit_url,
        environments=list(environments),
        machine=dict(backlog.machine),
        options=backlog.options,
        started=started,
        elapsed=historian.elapsed,
        budget=backlog.options.budget or project.settings.budget,
        version=__version__,
        errors=recorder.errors,
        notes=list(dict.fromkeys(n for t in listings for n in t.notes)) + historian.notes,
    )
    commits = [
        CommitPoints(
            commit=commit,
            new=commit.commit in recorder.tried,
            cases=[_point(each, case, commit, ledger) for each in listings for case in each.cases],
        )
        for commit in backlog.commits
    ]
    on_the_way = [
        CommitPoints(
            commit=due.commit,
            new=True,
            cases=[_point(due.listing, case, due.commit, ledger) for case in due.cases],
        )
        for due in refined
        if due.commit.commit in recorder.tried
    ]
    return HistoryRun(**asdict(run), commits=commits, refined=on_the_way)


def history_exit_code(found: HistoryRun) -> int:
    """A failure counts in the call that meets it, so that it does not fail every later one."""
    incomplete = any(
        point.state == "unmeasured" or (point.state == "failed" and commit.new)
        for commit in found.commits
        for point in commit.cases
    )
    judged = [case for case in found.cases if standing(case, found) != "broken"]
    return exit_code(replace(found, cases=judged), incomplete=incomplete)


def _prepare(
    project: Project, request: HistoryCall, store: HistoryStore, progress: Progress
) -> tuple[Backlog, Ledger]:
    ledger = Ledger()
    for link in store.links():
        ledger.add(link)
    repository = Repository(project)
    stored = partial(commits_with_results, project.results_dir, progress.message)
    ranges = Ranges(project, repository, ledger.commits, progress.message, stored)
    commits = ranges.select(request.range, request.steps)
    if not commits and request.range != "NEW":
        raise UserError(
            f"{request.range} holds no commit; write the older end first, as v1.0..main"
        )
    backlog = Backlog(
        project=project,
        commits=commits,
        machine=describe_machine(request.machine),
        options=request.options,
        anchor=repository.resolve(request.anchor) if request.anchor else None,
        retry=request.retry,
    )
    return backlog, ledger


def _find_listings(
    backlog: Backlog,
    ledger: Ledger,
    environments: Sequence[Environment],
    measurer: Measurer,
    recorder: Recorder,
) -> list[Listing]:
    listings = []
    for environment in environments:
        if all(recorder.is_known_unbuilt(environment, commit) for commit in backlog.commits):
            continue
        try:
            listings.append(find_listing(measurer.list_cases, environment, backlog, ledger))
        except Unbuilt as error:
            if len(backlog.commits) == 1:
                recorder.mark_unbuilt(Listing(environment), error.commit, [], str(error))
            else:
                # The environment is the likelier fault, and marks would hide its repair.
                recorder.errors.append(f"no commit of the range builds. {error}")
    return listings


def _point(listing: Listing, case: Case, commit: Side, ledger: Ledger) -> Point:
    node = ledger.chain(listing.key(case)).nodes.get(commit.commit)
    if node is None:
        unbuilt = ledger.unbuilt(case.env, commit)
        return Point(id=case.id, env=case.env, state="unbuilt" if unbuilt else "unmeasured")
    return Point(
        id=case.id,
        env=case.env,
        state="untouched" if node.entry.untouched else node.entry.state,
        value=node.level.value if node.level else None,
        interval=interval(node.level) if node.level else None,
        anchor=node.link.anchor.commit if node.level else None,
        reason=node.entry.reason,
    )


def _newest_run(
    backlog: Backlog, listings: Sequence[Listing], ledger: Ledger, store: HistoryStore
) -> Run:
    """The stored comparisons of the newest commit that has any, as one run."""
    for commit in reversed(backlog.commits):
        nodes = [
            node
            for listing in listings
            for case in listing.cases
            if (node := ledger.chain(listing.key(case)).nodes.get(commit.commit))
        ]
        links = {node.link.run: node.link for node in nodes}
        runs = {name: run for name, link in links.items() if (run := store.run_of(link))}
        if not runs:
            continue
        first = max(runs.values(), key=lambda run: len(run.cases))
        wanted = {(node.link.run, node.entry.id) for node in nodes}
        cases = []
        for name, run in runs.items():
            other = [] if run.base == first.base else [f"its base is {run.base.label}"]
            own = [case for case in run.cases if (name, case.id) in wanted]
            cases += [replace(case, notes=case.notes + other) for case in own]
        benchmarks = {name: entry for r in runs.values() for name, entry in r.benchmarks.items()}
        return replace(first, cases=cases, benchmarks=benchmarks)
    return Run(kind="history", cases=[])
