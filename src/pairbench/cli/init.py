"""`pairbench init`."""

import os
import textwrap
from typing import Annotated

from typer import Option

from pairbench.cli.options import Config
from pairbench.render.wording.text import log_line
from pairbench.workflows.init.command import (
    DEFAULT_NAME,
    left_to_do,
    refuse_second_gate,
    render_workflows,
    write_workflows,
)
from pairbench.workflows.init.existing import other_gates
from pairbench.workflows.init.survey import PLACEHOLDER, survey

_KINDS = {"asv": "an asv suite", "pytest": "pytest benchmarks", "pyperf": "pyperf scripts"}


def command(
    config: Config = None,
    action: Annotated[
        str | None,
        Option(
            metavar=PLACEHOLDER,
            help="Where the Action lives.  [default: where on GitHub this was installed from]",
        ),
    ] = None,
    branch: Annotated[
        str | None,
        Option(metavar="NAME", help="The repository's default branch.  [default: the clone's]"),
    ] = None,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="Each project in a repository needs its own.")
    ] = DEFAULT_NAME,
    force: Annotated[bool, Option("--force", help="Replace workflows of that name.")] = False,
) -> None:
    """Write GitHub workflows that gate pull requests and keep a history of the default branch.

    \b
    Example:
      pairbench init
    """
    found = survey(config, name, action, branch)
    gates = other_gates(found)
    if not force:
        refuse_second_gate(found, gates)
    done = write_workflows(render_workflows(found), force)
    if kinds := " and ".join(_KINDS.get(kind, f"{kind} to time") for kind in found.kinds):
        print(f"Found {kinds}.")
    else:
        print("Found no benchmarks, so the gate will time the project's import and its tests.")
    if "repo" in found.locators:
        print('The workflows measure this checkout, and not the "repo" that the asv config names.')
    for path, what in done.items():
        print(log_line(f"{what} {os.path.relpath(path)}"))
    print("\nLeft to do:")
    for number, step in enumerate(left_to_do(found, gates), 1):
        text = f"{number}. {log_line(step)}"
        print(textwrap.fill(text, 80, subsequent_indent="   ", break_on_hyphens=False))
