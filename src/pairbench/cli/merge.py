"""`pairbench merge`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pairbench.cli.measuring import finish
from pairbench.cli.options import Flags, with_flags
from pairbench.errors import UserError
from pairbench.project.outputs import remember_outputs
from pairbench.workflows.merge import merge


@with_flags(only=("markdown", "junit", "html"))
def command(
    flags: Flags,
    runs: Annotated[list[Path], Argument(metavar="RUN", help="Each shard's run file.")],
    out: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The whole run's file.")],
) -> None:
    """Join the shards of one run, and exit as the whole run would.

    \b
    Example:
      pairbench gate --shard 1/2 --json 1.json
      pairbench gate --shard 2/2 --json 2.json
      pairbench merge 1.json 2.json -o run.json
    """
    flags = replace(flags, json=out)
    flags.options()
    for path in flags.outputs:
        if path.resolve() in [run.resolve() for run in runs]:
            raise UserError(f"{path} is both an input and an output; choose another name to write")
    remember_outputs(flags.outputs)
    finish(merge(runs), flags)
