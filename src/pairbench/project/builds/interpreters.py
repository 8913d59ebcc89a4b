"""Finding interpreters: those that the user names, those on PATH, and those that uv fetches."""

import os
import re
import shutil
import subprocess
import sys

from pairbench.errors import UserError
from pairbench.project.builds.cells import Interpreter
from pairbench.records.progress import Progress
from pairbench.records.suite import Build, Environment

OWN_PYTHON = "{}.{}".format(*sys.version_info[:2])
_PROBE = "import os, sys; print(os.path.realpath(sys.executable)); print(sys.version)"


def ready_made(python: str) -> Build:
    """The build for `-E existing:PYTHON`: a command, a path, an environment's folder or `same`."""
    wanted = sys.executable if python in ("", "same") else os.path.expanduser(python)
    found = shutil.which(wanted) or shutil.which(os.path.join(wanted, "bin", "python"))
    if found is None:
        raise UserError(f"{python!r} is no Python interpreter; give the path of its executable")
    # Not resolved: the link is what makes it a virtual environment's Python.
    executable = os.path.abspath(found)
    name = "existing-py" + re.sub(r'[<>:"/\\^|?*\x00-\x1f]', "_", executable)
    return Build(
        environment=Environment(name=name, python=executable),
        executable=executable,
        variables=dict(os.environ),
    )


def python_on_path(python: str) -> Interpreter | None:
    """Look as asv does, but pass over a launcher that does not work, as pyenv leaves them."""
    candidates = [shutil.which(python if python.startswith("pypy") else f"python{python}")]
    if python in (OWN_PYTHON, "3"):
        candidates.append(sys.executable)
    return next(filter(None, map(_probe, filter(None, candidates))), None)


def fetch_python(python: str, progress: Progress) -> Interpreter | None:
    """One that uv has, or can download."""
    from uv import find_uv_bin

    def uv(*arguments: str) -> str:
        command = [find_uv_bin(), "--no-config", "python", *arguments, python]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    if not (path := uv("find", "--no-project", "--system")):
        progress.message(f"Asking uv to fetch Python {python}")
        uv("install", "--no-bin")
        path = uv("find", "--no-project", "--system")
    return _probe(path) if path else None


def _probe(executable: str) -> Interpreter | None:
    done = subprocess.run([executable, "-ISc", _PROBE], capture_output=True, text=True)
    if done.returncode:
        return None
    path, _, version = done.stdout.partition("\n")
    return Interpreter(path, version.strip(), os.stat(path).st_mtime_ns)
