"""`pairbench changes`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pairbench.cli.options import Flags, with_flags
from pairbench.errors import UserError


@with_flags(only=("config", "repo", "bench", "exclude", "threshold"))
def command(
    flags: Flags,
    results_dir: Annotated[
        Path | None,
        Argument(metavar="[RESULTS_DIR]", help="A folder of results; by default the project's."),
    ] = None,
    json: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write all the changes as JSON.")
    ] = None,
) -> None:
    """Find the steps in stored results: how large each is, and which commit made it.

    It reads the results of asv, of pytest-benchmark and of `pairbench history`. Nothing is
    measured, and no result file is changed.

    \b
    Example:
      pairbench changes .asv/results --threshold 5% --json changes.json
    """
    options = replace(flags, json=json).options()
    if json and (json.name == "benchmarks.json" or (json.parent / "machine.json").exists()):
        raise UserError(f"asv would take {json} for one of its own files; write it elsewhere")

    from pairbench.project.outputs import remember_outputs
    from pairbench.render.terminal.changes import print_changes
    from pairbench.store.documents import write_document
    from pairbench.workflows.changes.folders import changes_in

    changes = changes_in(results_dir, flags.config, flags.repo, options)
    if json:
        write_document(changes, json)
        remember_outputs([json])
    print_changes(changes)
