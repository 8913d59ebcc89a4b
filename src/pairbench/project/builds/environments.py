"""The environment of one cell of the matrix, before any commit is installed."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from pairbench.errors import BuildError
from pairbench.project.builds.build_inputs import build_tools
from pairbench.project.builds.environment_files import python_of, site_packages, versions
from pairbench.project.builds.installer import Installer, run_uv
from pairbench.project.builds.matrix import VENV_TYPES, Cell
from pairbench.project.builds.shell import Shell
from pairbench.project.config.project import Project

_RECORD = "base.json"
_MARKERS = "import json, packaging.markers as m; print(json.dumps(m.default_environment()))"


class Base(msgspec.Struct, frozen=True):
    """What every build of one cell starts from."""

    prefix: str
    #: The versions that the matrix asked for, by canonical name, as they were installed.
    pins: dict[str, str]
    #: The values of the environment markers, such as `python_version`.
    markers: dict[str, str]


def load_base(folder: Path) -> Base:
    return msgspec.json.decode((folder / _RECORD).read_bytes(), type=Base)


def create_base(project: Project, cell: Cell, folder: Path) -> None:
    """Make the environment in `folder`, with the matrix's requirements."""
    shell = Shell(project, cell, folder / "base")
    if cell.tool in VENV_TYPES:
        _create_venv(shell)
    else:
        order = msgspec.json.encode([str(project.path), str(shell.prefix), cell]).decode()
        creator = [sys.executable, "-P", "-m", "pairbench.project.builds.asv_environment", order]
        shell.run(creator, variables={"PYTHONPATH": os.environ.get("PYTHONPATH", "")})
        # rattler leaves pure-Python packages without bytecode.
        shell.compile([site_packages(shell.prefix)])
    pinned = {_name(key) for key, version in cell.requirements.items() if version}
    pinned |= {_name(key) for key in cell.environment.requirements if re.search("[=<>]", key)}
    pins = {name: version for name, version in versions(shell.prefix).items() if name in pinned}
    if tools := build_tools(project):
        # Installed once here, they leave that command nothing to do at each commit. If this fails,
        # the command still does its own work.
        with suppress(BuildError):
            held = [f"{name}=={version}" for name, version in pins.items()]
            Installer(shell).install(shell, [*tools, *held], or_pip=False)
    markers = shell.run([python_of(shell.prefix), "-Ic", _MARKERS]).splitlines()[-1]
    base = Base(
        prefix=str(shell.prefix),
        pins=pins,
        markers=msgspec.json.decode(markers),
    )
    (folder / _RECORD).write_bytes(msgspec.json.encode(base))


def _create_venv(shell: Shell) -> None:
    cell = shell.cell
    python = cell.interpreter.path if cell.interpreter else cell.environment.python
    run_uv(shell, "venv", "--no-project", "--python", python, shell.prefix)
    _seed_pip(shell)
    plain, flagged = _requirements(cell)
    installer = Installer(shell)
    installer.install(shell, ["setuptools", "wheel", *plain])
    for arguments in flagged:
        installer.install(shell, arguments)


def _seed_pip(shell: Shell) -> None:
    """Take pip from asv's virtualenv, as asv does: only pip can tell which index to ask."""
    from virtualenv.seed.wheels.embed import get_embed_wheel

    version = site_packages(shell.prefix).parent.name.lstrip("python").rstrip("t")
    wheel = get_embed_wheel("pip", version)
    source = ["--no-index", str(wheel.path)] if wheel else ["pip"]
    run_uv(shell, "pip", "install", "--compile-bytecode", *source)


def _requirements(cell: Cell) -> tuple[list[str], list[list[str]]]:
    """Those that can be resolved together, and those that carry flags for pip."""
    from_matrix = {_name(key) for key in cell.environment.requirements}
    plain, flagged = [], []
    for key, version in cell.requirements.items():
        if key not in cell.environment.requirements and _name(key) in from_matrix:
            continue
        arguments = pip_arguments(key, version)
        if len(arguments) == 1:
            plain += arguments
        else:
            flagged.append(arguments)
    return plain, flagged


def pip_arguments(key: str, version: str) -> list[str]:
    """One entry of the matrix as pip takes it, such as `numpy==2.1` for `"pip+numpy": "2.1"`."""
    name = key.removeprefix("pip+")
    if os.path.isabs(version):
        return [version]
    text = f"{name}=={version}" if version[:1].isdigit() else f"{name} {version}".strip()
    try:
        return [str(Requirement(text))]
    except InvalidRequirement:
        from asv.util import ParsedPipDeclaration, construct_pip_call

        call = construct_pip_call(lambda words: words, ParsedPipDeclaration(f"{name} {version}"))
        return [word for word in call()[1:] if word not in ("-v", "--upgrade")]


def _name(key: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", key.removeprefix("pip+"))[0])
