"""`pairbench bisect`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from typer import Option

from pairbench.cli.measuring import print_cases, write_outputs
from pairbench.cli.options import Flags, with_flags
from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.builds.builder import Builder
from pairbench.project.git.ranges import line_between
from pairbench.project.git.revisions import Repository
from pairbench.project.machine import describe_machine
from pairbench.project.outputs import remember_outputs
from pairbench.render.terminal.progress import open_progress
from pairbench.render.terminal.run import open_console
from pairbench.store.documents import write_document
from pairbench.workflows.bisect.command import Bisector
from pairbench.workflows.comparison.commits import LocalMeasurer
from pairbench.workflows.merge import join


@with_flags("accept", "shard", "resume", "json", also=("affected",))
def command(
    flags: Flags,
    good: Annotated[str, Option(metavar="REV", help="A commit from before the slowdown.")],
    bad: Annotated[str, Option(metavar="REV", help="A later commit that has it.")] = "HEAD",
    json: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write the changes as JSON.")
    ] = None,
) -> None:
    """Find the commits between --good and --bad that made a case worse.

    \b
    Example:
      pairbench bisect --good v1.0 --bad main -b time_sort
    """
    options = replace(flags, json=json).options()
    project = flags.load_project(needs_benchmarks=False)
    options = msgspec.structs.replace(options, budget=options.budget or project.settings.budget)
    repository = Repository(project)
    commits = line_between(repository, repository.resolve(good), repository.resolve(bad))
    with open_progress() as progress:
        builder = Builder(project, flags.environments, progress)
        environments = builder.environments
        for note in builder.notes:
            progress.message(note)
        with LocalMeasurer(
            ProcessEngine(), builder, project, progress, flags.project_arguments
        ) as measurer:
            if flags.list_cases:
                listings = [
                    measurer.list_cases(commits[-1], each, options) for each in environments
                ]
            else:
                found = Bisector(commits, options, measurer.measure, progress).run(environments)
    if flags.list_cases:
        print_cases([case for listing in listings for case in listing.cases])
        return

    from pairbench.render.terminal.bisect import print_bisection
    from pairbench.workflows.bisect.outcome import as_changes, bisect_exit_code

    changes = as_changes(found, repository, describe_machine()["machine"])
    if json:
        write_document(changes, json)
        remember_outputs([json], project)
    print_bisection(changes, open_console())
    if found.ends:
        write_outputs(join(found.ends), flags)
    raise typer.Exit(bisect_exit_code(found, options))
