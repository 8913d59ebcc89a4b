"""The build commands of an asv config, with asv's placeholders, variables and prefixes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pairbench.errors import UserError
from pairbench.project.builds.shell import Shell


def run_commands(
    shell: Shell,
    commands: Sequence[str],
    folder: Path,
    wheel: Path | None = None,
    variables: Mapping[str, str] = {},
) -> str:
    """Run them in `folder`, unless they name another. Return them with their output."""
    from asv.util import UserError as AsvError
    from asv.util import interpolate_command

    project, log = shell.project, []
    values = {
        name[4:].lower(): text for name, text in shell.variables.items() if name[:4] == "ASV_"
    }
    if wheel:
        values["wheel_file"] = str(wheel)
    for command in commands:
        try:
            words, own, codes, place = interpolate_command(command, values)
        except (AsvError, ValueError, IndexError) as error:
            raise UserError(f"{project.path}: cannot read {command!r}: {error}") from error
        where = project.root / place if place else folder
        output = shell.run(words, folder=where, variables={**variables, **own}, codes=codes)
        log += [f"$ {command}", output]
    return "\n".join(log)
