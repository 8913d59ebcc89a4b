"""`pairbench gate`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated

from typer import Option

from pairbench.cli.measuring import finish, measure
from pairbench.cli.options import Flags, with_flags
from pairbench.errors import UserError
from pairbench.project.config import load_project
from pairbench.records.progress import Progress
from pairbench.workflows.gate import choose_sides, plan_gate, plan_interpreters
from pairbench.workflows.plan import Plan


@with_flags()
def command(
    flags: Flags,
    base: Annotated[
        str | None,
        Option(metavar="REV", help="The old side.  [default: where head left the main branch]"),
    ] = None,
    head: Annotated[
        str | None, Option(metavar="REV", help="The new side.  [default: the working tree]")
    ] = None,
    base_python: Annotated[
        str | None, Option(metavar="PATH", help="An interpreter of yours as the old side.")
    ] = None,
    head_python: Annotated[
        str | None, Option(metavar="PATH", help="An interpreter of yours as the new side.")
    ] = None,
) -> None:
    """Judge a change: build both sides, measure them in turns, and exit with 1 if a case is worse.

    \b
    Examples:
      pairbench gate
      pairbench gate --base v1.2 --head main -b Sort --markdown summary.md
      pairbench gate --base-python py312/bin/python --head-python py313/bin/python
    """
    options = flags.options()
    if bool(base_python) != bool(head_python):
        raise UserError("--base-python and --head-python go together; give both")
    if base_python and (base or head or flags.environments):
        raise UserError("two interpreters are already the sides; leave out --base, --head and -E")
    if "" in (base, head):
        raise UserError("--base or --head is empty, as from an unset variable; name a commit")
    project = load_project(flags.config)

    def planner(progress: Progress) -> AbstractContextManager[Plan]:
        if base_python and head_python:
            return nullcontext(plan_interpreters(project, base_python, head_python, options))
        sides = choose_sides(project, base, head, flags.outputs)
        return plan_gate(project, sides, flags.environments, options, progress)

    finish(measure(flags, project, planner), flags)
