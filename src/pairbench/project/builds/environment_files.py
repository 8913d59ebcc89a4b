"""A Python environment on disk: what is installed in it, and copying it at almost no cost."""

import json
import os
import shlex
import shutil
from contextlib import suppress
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.utils import canonicalize_name

#: The most of a `#!` line that every kernel reads.
_SHEBANG_LIMIT = 127


def python_of(prefix: Path) -> Path:
    return prefix / "bin" / "python"


def site_packages(prefix: Path) -> Path:
    # conda adds a link python3.1 to python3.11.
    return next(prefix.glob("lib/*/site-packages")).resolve()


def installed(prefix: Path) -> dict[str, Distribution]:
    """By canonical name."""
    found = distributions(path=[str(site_packages(prefix))])
    return {canonicalize_name(name): dist for dist in found if (name := dist.metadata["Name"])}


def versions(prefix: Path) -> dict[str, str]:
    return {name: dist.version for name, dist in installed(prefix).items()}


def releases(prefix: Path) -> dict[str, str]:
    """The versions, with the commit of each package that came from a repository."""
    found = {}
    for name, dist in installed(prefix).items():
        origin = json.loads(dist.read_text("direct_url.json") or "{}")
        commit = origin.get("vcs_info", {}).get("commit_id")
        found[name] = f"{dist.version} ({commit:.8})" if commit else dist.version
    return found


def file_names(prefix: Path) -> set[str]:
    """What lies at the top of the environment and of its main folders."""
    folders = [prefix, prefix / "bin", prefix / "lib", site_packages(prefix)]
    paths = (path.relative_to(prefix) for folder in folders for path in folder.iterdir())
    return {str(path) for path in paths if path.name != "__pycache__"}


def clone(source: Path, target: Path) -> None:
    """Copy an environment by hard links, so that all builds share their dependencies' very files.

    Installers replace a file and never write into it, so the copies cannot affect each other.
    """
    shutil.copytree(source, target, symlinks=True, copy_function=_link)
    for script in (target / "bin").iterdir():
        if script.is_file() and not script.is_symlink():
            _repoint(script, os.fsencode(source), os.fsencode(target))


def _link(source: str, target: str) -> None:
    # `setup.py develop` and conda do write into these.
    if not source.endswith((".pth", "/history")):
        with suppress(OSError):
            return os.link(source, target)
    shutil.copy2(source, target)
    return None


def _repoint(script: Path, old: bytes, new: bytes) -> None:
    """Make a script such as `pip` start the copy's Python, or it would act on the original."""
    with script.open("rb") as stream:
        start = stream.read(2)
        if start != b"#!" or old not in (text := start + stream.read()):
            return
    mode = script.stat().st_mode
    script.unlink()
    first, _, rest = text.replace(old, new).partition(b"\n")
    if first.startswith(b"#!" + new) and len(first) > _SHEBANG_LIMIT:
        # Two lines that the shell runs and Python takes for a string.
        command = os.fsencode(shlex.join(os.fsdecode(first[2:]).split()))
        first = b"#!/bin/sh\n'''exec' " + command + b""" "$0" "$@"\n' '''"""
    script.write_bytes(first + b"\n" + rest)
    script.chmod(mode)
