"""Interpreters that the user made, in which nothing is installed."""

import os
import re
import shutil
import sys

from pairbench.errors import UserError
from pairbench.records.suite import Build, Environment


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
