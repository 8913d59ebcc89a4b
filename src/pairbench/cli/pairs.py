"""`pairbench pairs`."""

from contextlib import AbstractContextManager
from typing import Annotated

from typer import Option

from pairbench.cli.measuring import finish, measure
from pairbench.cli.options import Flags, with_flags
from pairbench.records.progress import Progress
from pairbench.records.settings import DEFAULT_AXIS
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.pairs import plan_pairs


@with_flags(also=("ignore_broken",))
def command(
    flags: Flags,
    axis: Annotated[
        str, Option(metavar="NAME", help="The parameter whose values are compared.")
    ] = DEFAULT_AXIS,
) -> None:
    """Judge every other value of one benchmark parameter against its first, in the working tree.

    \b
    Example:
      pairbench pairs --axis variant -b set_diag --json run.json
    """
    options = flags.options(axis=axis)
    project = flags.load_project()

    def planner(progress: Progress) -> AbstractContextManager[Plan]:
        return plan_pairs(project, flags.environments, options, progress, flags.outputs)

    finish(measure(flags, project, planner), flags)
