"""Packages from conda channels where conda is missing: with micromamba, or from PyPI instead."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import UserError
from pairbench.project.builds.cells import Cell

#: Packages that conda-forge and PyPI name differently.
_ON_PYPI = {
    "dask-core": "dask",
    "matplotlib-base": "matplotlib",
    "msgpack-python": "msgpack",
    "python-build": "build",
    "python-graphviz": "graphviz",
    "pytables": "tables",
    "pytorch": "torch",
}


class EnvironmentFile(NamedTuple):
    """What an environment.yml asks for."""

    channels: list[str]
    packages: list[str]
    #: Its `pip:` entries, each as arguments.
    installs: list[list[str]]


def read_environment_file(path: Path) -> EnvironmentFile:
    """A file that is not there asks for nothing."""
    import yaml

    try:
        document = yaml.safe_load(path.read_bytes()) if path.is_file() else {}
        entries = document.get("dependencies", [])
        pip = [line for entry in entries if isinstance(entry, dict) for line in entry["pip"]]
        return EnvironmentFile(
            channels=list(document.get("channels", [])),
            packages=[entry for entry in entries if isinstance(entry, str)],
            installs=[shlex.split(line) if line.startswith("-") else [line] for line in pip],
        )
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise UserError(f"{path} is no valid conda environment file: {error}") from error


def as_pip_requirement(spec: str) -> str:
    """For conda, `numpy=2.2` is any release of 2.2."""
    name, version = re.findall(r"([\w.-]*)\s*(.*)", spec.rpartition("::")[2])[0]
    if loose := re.match(r"=?(\d[\w.]*?)[.*]*(?:[= ]|$)", version):
        version = f"=={loose[1]}.*"
    return f"{_ON_PYPI.get(name, name)}{version}"


def find_micromamba() -> str | None:
    return shutil.which(os.environ.get("MAMBA_EXE", "micromamba")) or shutil.which("mamba")


def micromamba_command(cell: Cell, prefix: Path) -> list[str]:
    """Without `defaults`: Anaconda's terms restrict it, and mamba does not support mixing it in."""
    channels = [name for name in cell.channels if name not in ("defaults", "nodefaults")]
    flags = [f"--channel={name}" for name in dict.fromkeys(channels)]
    create = [find_micromamba() or "micromamba", "create", "--yes", f"--prefix={prefix}"]
    # pvlib asks for `build`, which conda-forge has under another name.
    packages = [re.sub(r"^build(?![\w.-])", "python-build", spec) for spec in cell.packages]
    return [*create, "--override-channels", *flags, *packages]
