"""What the measuring commands do alike: run a plan, and write the outputs that were asked for."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NoReturn

import typer
from msgspec.structs import replace

from pairbench.cli.options import Flags
from pairbench.files import is_stream, write_atomically
from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.config.project import Project
from pairbench.records.progress import Progress
from pairbench.records.run import Run
from pairbench.render.terminal.progress import open_progress
from pairbench.render.terminal.run import print_run
from pairbench.render.wording.text import log_text
from pairbench.store.runs import save_run
from pairbench.workflows.comparison.comparison import compare, list_cases
from pairbench.workflows.comparison.exit_codes import exit_code
from pairbench.workflows.comparison.journal import Journal
from pairbench.workflows.comparison.plan import Plan

#: Builds the sides, and holds them while they are measured.
Planner = Callable[[Progress], AbstractContextManager[Plan]]


def measure(flags: Flags, project: Project, planner: Planner) -> Run:
    """Measure and save. With --list, print the cases and exit."""
    journal = open_journal(flags, project)
    with open_progress() as progress, planner(progress) as plan:
        if flags.list_cases:
            cases = list_cases(ProcessEngine(), plan)
        else:
            plan = replace(plan, command=(*plan.command, *flags.project_arguments))
            run = compare(ProcessEngine(), plan, progress, journal)
            say_where(run, journal, progress)
            return run
    for case in cases:
        print(log_text(case.id if len(plan.builds) == 1 else f"{case.id} [{case.env}]"))
    raise typer.Exit


def open_journal(flags: Flags, project: Project) -> Journal:
    """A run is saved in --json as it goes, or else where `report` and --resume look by default."""
    if flags.json and not is_stream(flags.json):
        return Journal(flags.json, flags.resume)
    return Journal(project.make_state_dir() / "last-run.json", flags.resume)


def say_where(run: Run, journal: Journal, progress: Progress) -> None:
    if journal.error:
        progress.message(f"The run is not saved: {journal.error}")
    elif run.state == "interrupted":
        progress.message(f"Saved in {journal.path}; add --resume to go on")


def write_outputs(run: Run, flags: Flags) -> None:
    if flags.json:
        save_run(run, flags.json)
    if flags.markdown:
        from pairbench.render.exports.markdown import render_markdown

        write_atomically(flags.markdown, render_markdown(run))
    if flags.junit:
        from pairbench.render.exports.junit import render_junit

        write_atomically(flags.junit, render_junit(run))
    if flags.html:
        from pairbench.workflows.report.command import write_html

        write_html(run, flags.html)


def finish(run: Run, flags: Flags) -> NoReturn:
    """Show the run, write its outputs, and exit with its code."""
    print_run(run)
    write_outputs(run, flags)
    raise typer.Exit(exit_code(run))
