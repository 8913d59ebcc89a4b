"""`pairbench export`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pairbench.errors import UserError
from pairbench.project.outputs import remember_outputs
from pairbench.render.wording.text import log_text
from pairbench.store.runs import load_run
from pairbench.workflows.export import Format, export, files_written


def command(
    run: Annotated[Path, Argument(metavar="RUN", help="A run file, as --json writes it.")],
    to: Annotated[Format, Option("--to", help="The format.")],
    out: Annotated[
        Path,
        Option("-o", "--output", metavar="OUT", help="A folder for pyperf and asv, else a file."),
    ],
) -> None:
    """Write a run in another tool's format.

    \b
    Example:
      pairbench export run.json --to pyperf -o out
      python -m pyperf compare_to out/base.json out/head.json
    """
    if run.resolve() in [path.resolve() for path in files_written(to, out)]:
        raise UserError(f"the export would replace the run file {run}; choose another -o")
    remember_outputs(files_written(to, out))
    for message in export(load_run(run), to, out):
        print(log_text(message), file=sys.stderr)
