"""The last selection of environments, kept since making it imports asv and may ask a server."""

import os
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from pairbench.files import write_atomically
from pairbench.project.builds.cells import Cell
from pairbench.project.cache_keys import cache_key
from pairbench.project.config.project import Project
from pairbench.records.progress import Progress

_VARIABLES = ("PATH", "PYENV_VERSION", "ASV_RUNNER_PATH", "CONDA_EXE", "MAMBA_EXE")


def select_cells(
    project: Project, specs: Sequence[str], progress: Progress
) -> tuple[list[Cell], list[str]]:
    """What `-E` selects, or the whole matrix, with notes on what was replaced or left out."""
    files = [project.source_dir / "pyproject.toml", project.root / "pyproject.toml"]
    files += [project.root / ".python-version", project.root / project.recipe.conda_file]
    question = cache_key(
        (project.recipe, specs, sys.executable, sys.version),
        [file.read_bytes() for file in files if file.is_file()],
        {name: v for name, v in os.environ.items() if name in _VARIABLES or name[:3] == "UV_"},
        # A folder's time changes when a Python, a tool or a package is installed in it.
        [_modified(folder) for folder in (*os.get_exec_path(), sysconfig.get_path("purelib"))],
    )
    memo = project.state_dir / "matrix.json"
    with suppress(OSError, msgspec.DecodeError):
        kept = msgspec.json.decode(memo.read_bytes(), type=tuple[str, list[Cell], list[str]])
        asked, cells, notes = kept
        # A restored cache may name a Python that uv fetched on another machine.
        interpreters = [cell.interpreter for cell in cells if cell.interpreter]
        if asked == question and all(_modified(i.path) == i.modified for i in interpreters):
            return cells, notes
    from pairbench.project.builds.selection import Selector

    selector = Selector(project, progress)
    cells, notes = selector.select(specs)
    if selector.is_lasting:
        project.make_state_dir()
        write_atomically(memo, msgspec.json.encode((question, cells, notes)))
    return cells, notes


def _modified(path: str) -> int:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else 0
