"""`pairbench history`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated

import typer
from typer import Argument, Option

from pairbench.cli.measuring import finish, print_cases, write_outputs
from pairbench.cli.options import Flags, Scheduler, parsed_flag, with_flags
from pairbench.errors import UserError
from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.builds.builder import Builder
from pairbench.project.config.project import Project
from pairbench.project.config.settings import parse_percent
from pairbench.records.anchored import HistoryRun
from pairbench.records.progress import Progress
from pairbench.render.terminal.history import print_history
from pairbench.render.terminal.progress import open_progress
from pairbench.render.terminal.run import open_console
from pairbench.workflows.comparison.commits import LocalMeasurer, Measurer
from pairbench.workflows.history.command import (
    HistoryCall,
    history_exit_code,
    list_history,
    measure_history,
    try_history,
)

_RANGES = "As in `asv run`: v1.0..main, REV^!, NEW, ALL, EXISTING, TAGS or HASHFILE:FILE."


@with_flags("accept", "shard", "resume", also=("affected",))
def command(
    flags: Flags,
    range_spec: Annotated[str, Argument(metavar="RANGE", help=_RANGES, show_default=False)],
    steps: Annotated[
        int | None,
        Option("-s", "--steps", metavar="N", min=1, help="At most N commits, evenly spaced."),
    ] = None,
    anchor: Annotated[
        str | None,
        Option(metavar="REV", help="Measure against REV.  [default: the stored one, or the first]"),
    ] = None,
    machine: Annotated[
        str | None,
        Option("-m", "--machine", metavar="NAME", help="One name for all your runners."),
    ] = None,
    precision: Annotated[
        str | None,
        Option(metavar="PERCENT", help="How far an interval may reach.  [default: 2/3 threshold]"),
    ] = None,
    retry: Annotated[
        bool, Option("--retry", help="Try again what failed, was skipped or did not build.")
    ] = False,
    refine: Annotated[
        bool, Option("--refine", help="Bisect each step, until it is down to one commit.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Measure each commit of RANGE against an anchor commit, and store the results.

    What is stored already is not measured again, so the same call resumes.

    \b
    Example:
      pairbench history v1.0..main --steps 20 --refine --machine ci
    """
    options = flags.options(precision=_precision(precision))
    request = HistoryCall(range_spec, options, steps, anchor, machine, retry, refine)
    project = flags.load_project()
    with open_progress() as progress:
        builder = Builder(project, flags.environments, progress)
        environments = builder.environments
        for note in builder.notes:
            progress.message(note)
        with _open_measurer(scheduler, builder, project, progress, flags) as measurer:
            if flags.list_cases:
                cases = list_history(project, request, environments, measurer, progress)
            elif flags.quick:
                finish(try_history(project, request, environments, measurer, progress), flags)
            else:
                found = measure_history(project, request, environments, measurer, progress)
    if flags.list_cases:
        print_cases(cases)
        return
    _show(project, found, flags, refine)
    raise typer.Exit(history_exit_code(found))


@contextmanager
def _open_measurer(
    scheduler: str | None, builder: Builder, project: Project, progress: Progress, flags: Flags
) -> Iterator[Measurer]:
    with LocalMeasurer(
        ProcessEngine(), builder, project, progress, flags.project_arguments
    ) as local:
        if scheduler is None:
            yield local
            return
        from pairbench.workflows.cluster.dispatch import connect
        from pairbench.workflows.cluster.history import ClusterMeasurer

        with connect(scheduler, progress) as cluster:
            yield ClusterMeasurer(cluster, project, flags.environments, flags.project_arguments)


def _show(project: Project, found: HistoryRun, flags: Flags, refined: bool) -> None:
    from pairbench.render.terminal.changes import print_changes
    from pairbench.workflows.history.steps import stored_steps, within, write_history_page

    write_outputs(found, replace(flags, html=None))
    console = open_console()
    print_history(found, console)
    if folder := stored_steps(project, found):
        console.print()
        changes = within(folder.changes, [each.commit for each in found.commits + found.refined])
        print_changes(changes, console)
        if not refined and any((change.suspects or 1) > 1 for change in changes.changes):
            console.print("To narrow each range down to one commit, add --refine.")
    if flags.html:
        write_history_page(found, folder, flags.html)


def _precision(text: str | None) -> float | None:
    precision = parsed_flag("--precision", text, parse_percent)
    if precision == 0:
        raise UserError("--precision must be above 0, as no measurement is exact")
    return precision
