"""The template of a cell: its environment before any commit is installed, which builds copy."""

import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from pairbench.errors import BuildError
from pairbench.project.builds.build_inputs import build_tools
from pairbench.project.builds.cells import Cell
from pairbench.project.builds.conda import micromamba_command
from pairbench.project.builds.declared.sources import own_path
from pairbench.project.builds.environment_files import python_of, site_packages, versions
from pairbench.project.builds.installer import Installer, run_uv
from pairbench.project.builds.shell import Shell
from pairbench.project.config.project import Project

_RECORD = "template.json"
_MARKERS = (
    "import json, pip._vendor.packaging.markers as m; print(json.dumps(m.default_environment()))"
)


class Template(msgspec.Struct, frozen=True):
    """What every build of one cell starts from."""

    prefix: str
    #: The versions that the matrix asked for, by canonical name, as they were installed.
    pins: dict[str, str]
    #: The values of the environment markers, such as `python_version`.
    markers: dict[str, str]


def load_template(folder: Path) -> Template:
    return msgspec.json.decode((folder / _RECORD).read_bytes(), type=Template)


def create_template(project: Project, cell: Cell, folder: Path) -> None:
    """Make the environment in `folder`, with the matrix's requirements."""
    shell = Shell(project, cell, folder / "template")
    if cell.interpreter:
        run_uv(shell, "venv", "--no-project", "--python", cell.interpreter.path, shell.prefix)
        _seed_pip(shell)
    else:
        _create_with_tool(shell, folder)
    installer = Installer(shell)
    for arguments in cell.installs:
        if project.recipe.asv is None and len(arguments) == 1 and own_path(project, arguments[0]):
            continue  # Each build takes it from its own commit.
        try:
            installer.install(shell, arguments)
        except BuildError as error:
            advice = "To replace a pin, add --with NAME or --with NAME==VERSION."
            raise BuildError(f"{error}\n{advice}" if cell.pins else error) from error
    pins = {name: version for name, version in versions(shell.prefix).items() if name in cell.pins}
    if tools := build_tools(project):
        # Installed once here, they leave that command nothing to do at each commit. If this fails,
        # the command still does its own work.
        with suppress(BuildError):
            held = [f"{name}=={version}" for name, version in pins.items()]
            installer.install(shell, [*tools, *held], or_pip=False)
    markers = shell.run([python_of(shell.prefix), "-Ic", _MARKERS]).splitlines()[-1]
    template = Template(str(shell.prefix), pins, msgspec.json.decode(markers))
    (folder / _RECORD).write_bytes(msgspec.json.encode(template))


def _create_with_tool(shell: Shell, folder: Path) -> None:
    if shell.cell.tool == "micromamba":
        shell.run(micromamba_command(shell.cell, shell.prefix))
    else:
        (folder / "order").write_bytes(pickle.dumps((shell.project, shell.cell, shell.prefix)))
        creator = [
            sys.executable,
            "-Pm",
            "pairbench.project.builds.asv.creation",
            f"{folder}/order",
        ]
        shell.run(creator, variables={"PYTHONPATH": os.environ.get("PYTHONPATH", "")})
    if shell.prefix.is_symlink() or not python_of(shell.prefix).exists():
        raise BuildError(
            f"the environment type {shell.cell.tool!r} made no folder of its own with a Python, "
            "which pairbench could copy for each side; run with `-E virtualenv`"
        )
    # rattler leaves pure-Python packages without bytecode.
    shell.compile([site_packages(shell.prefix)])


def _seed_pip(shell: Shell) -> None:
    """Take pip from asv's virtualenv, as asv does: only pip can tell which index to ask."""
    from virtualenv.seed.wheels.embed import get_embed_wheel

    version = site_packages(shell.prefix).parent.name.lstrip("python").rstrip("t")
    wheel = get_embed_wheel("pip", version)
    source = ["--no-index", str(wheel.path)] if wheel else ["pip"]
    run_uv(shell, "pip", "install", "--compile-bytecode", *source)
