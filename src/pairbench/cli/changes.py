"""`pairbench changes`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pairbench.cli.options import Flags, with_flags
from pairbench.errors import UserError

_SHARED = ("config", "bench", "exclude", "threshold")


@with_flags(*(field.name for field in fields(Flags) if field.name not in _SHARED))
def command(
    flags: Flags,
    results_dir: Annotated[
        Path | None,
        Argument(metavar="[RESULTS_DIR]", help="A folder of asv results; by default the config's."),
    ] = None,
    json: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write all the changes as JSON.")
    ] = None,
) -> None:
    """Find the steps in stored asv results: how large each is, and which commit made it.

    Nothing is measured, and no result file is changed. Given RESULTS_DIR it needs no config and no
    repository, and orders the commits by date.

    \b
    Example:
      pairbench changes .asv/results --threshold 5% --json changes.json
    """
    options = replace(flags, json=json).options()
    if json and (json.name == "benchmarks.json" or (json.parent / "machine.json").exists()):
        raise UserError(f"asv would take {json} for one of its own files; write it elsewhere")

    from pairbench.render.terminal.changes import print_changes
    from pairbench.store.documents import write_document
    from pairbench.workflows.changes.folders import changes_in

    changes = changes_in(results_dir, flags.config, options)
    if json:
        write_document(changes, json)
    print_changes(changes)
