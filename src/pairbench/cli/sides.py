"""The flags that name two builds as the sides, which `gate` and `explain` share."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, NamedTuple

from typer import Option

from pairbench.cli.options import Flags
from pairbench.errors import UserError
from pairbench.project.config.project import Project
from pairbench.records.progress import Progress
from pairbench.records.settings import Options
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.gate import choose_sides, plan_gate, plan_interpreters

Base = Annotated[
    str | None,
    Option(metavar="REV", help="The old side.  [default: where head left the main branch]"),
]
Head = Annotated[
    str | None, Option(metavar="REV", help="The new side.  [default: the working tree]")
]
BasePython = Annotated[
    str | None, Option(metavar="PATH", help="An interpreter of yours as the old side.")
]
HeadPython = Annotated[
    str | None, Option(metavar="PATH", help="An interpreter of yours as the new side.")
]
Trailers = Annotated[
    bool, Option(help="Let the commits' Pairbench-Accept trailers accept a slowdown.")
]


class SideFlags(NamedTuple):
    base: str | None
    head: str | None
    base_python: str | None
    head_python: str | None
    trailers: bool = True

    def check(self, flags: Flags) -> None:
        if bool(self.base_python) != bool(self.head_python):
            raise UserError("--base-python and --head-python go together; give both")
        if self.base_python and (self.base or self.head or flags.environments):
            raise UserError(
                "two interpreters are already the sides; leave out --base, --head and -E"
            )
        if "" in (self.base, self.head):
            raise UserError("--base or --head is empty, as from an unset variable; name a commit")

    def plan(
        self, project: Project, flags: Flags, options: Options, progress: Progress
    ) -> AbstractContextManager[Plan]:
        if self.base_python and self.head_python:
            plan = plan_interpreters(project, self.base_python, self.head_python, options)
            return nullcontext(plan)
        sides = choose_sides(project, self.base, self.head, flags.outputs, self.trailers)
        return plan_gate(project, sides, flags.environments, options, progress)
