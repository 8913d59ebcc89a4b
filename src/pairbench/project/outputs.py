"""The files that pairbench wrote for the user, which are no edits of the working tree.

Otherwise one command's run.json would make the next command's head a different side.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pairbench.errors import PairbenchError
from pairbench.files import is_stream
from pairbench.project.config.loading import read_project
from pairbench.project.config.project import Project

_LIST = "outputs"


def remember_outputs(paths: Iterable[Path], project: Project | None = None) -> None:
    """By default for the project around the current folder. A failure only costs a build."""
    with suppress(PairbenchError, OSError):
        project = project or read_project()
        files = {path.resolve() for path in paths if not is_stream(path)}
        inside = [path for path in files if project.repo in path.parents]
        if new := set(inside) - remembered_outputs(project):
            # One appending write, so that shards which run at once lose nothing.
            with (project.make_state_dir() / _LIST).open("ab") as stream:
                stream.write(b"".join(bytes(path) + b"\0" for path in new))


def remembered_outputs(project: Project) -> set[Path]:
    try:
        names = (project.state_dir / _LIST).read_bytes().split(b"\0")
    except OSError:
        return set()
    return {Path(os.fsdecode(name)) for name in names if name}
