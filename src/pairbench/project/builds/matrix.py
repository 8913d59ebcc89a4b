"""The environments that the config's matrix and `-E` select, under asv's names for them."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from pairbench.errors import UserError
from pairbench.files import write_atomically
from pairbench.project.builds.cache import digest
from pairbench.project.config.project import Project
from pairbench.records.suite import Environment

#: The types that are plain virtual environments, which pairbench makes itself.
VENV_TYPES = ("virtualenv", "uv")
_OWN_PYTHON = "{}.{}".format(*sys.version_info[:2])


class Interpreter(msgspec.Struct, frozen=True):
    path: str
    #: `sys.version`
    version: str
    modified: int


class Cell(msgspec.Struct, frozen=True, kw_only=True):
    """One environment of the matrix, and what it takes to make it."""

    environment: Environment
    #: asv's `environment_type`.
    tool: str
    #: The matrix's `req`, and what asv adds to it, in asv's spelling.
    requirements: dict[str, str]
    #: The matrix's `env`, without its `env_nobuild`.
    build_variables: dict[str, str]
    #: None where the tool brings a Python of its own.
    interpreter: Interpreter | None


class Selection(msgspec.Struct, frozen=True):
    cells: list[Cell]
    #: Why each environment that this machine cannot make was left out.
    skipped: list[str]


class _UnavailableError(Exception):
    """This machine cannot make an environment."""


def select_cells(project: Project, specs: Sequence[str]) -> Selection:
    """What `-E` selects, or the whole matrix. The answer is kept, to spare the import of asv."""
    keys = project.keys
    question = digest(
        (keys.matrix, keys.include, keys.exclude, keys.pythons, keys.environment_type, specs),
        (_read(project.root / "pyproject.toml"), _read(project.root / ".python-version")),
        [os.environ.get(name) for name in ("PATH", "PYENV_VERSION", "ASV_RUNNER_PATH")],
        (sys.executable, sys.version),
    )
    memo = project.state_dir / "matrix.json"
    with suppress(OSError, msgspec.DecodeError):
        asked, selection = msgspec.json.decode(memo.read_bytes(), type=tuple[str, Selection])
        interpreters = [cell.interpreter for cell in selection.cells if cell.interpreter]
        # What was missing then may have been installed since.
        whole = asked == question and not selection.skipped
        if whole and all(_modified(i.path) == i.modified for i in interpreters):
            return selection
    selection = _select(project, specs)
    project.make_state_dir()
    write_atomically(memo, msgspec.json.encode((question, selection)))
    return selection


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _modified(path: str) -> int:
    return os.stat(path).st_mtime_ns


def _select(project: Project, specs: Sequence[str]) -> Selection:
    cells: dict[str, Cell] = {}
    skipped: dict[str, str] = {}
    interpreters: dict[tuple[str, str], Interpreter | None] = {}
    for spec in specs or [""]:
        for cell in _expand(project, spec):
            kind = (cell.tool, cell.environment.python)
            try:
                if kind not in interpreters:
                    interpreters[kind] = _find_interpreter(project, *kind)
            except _UnavailableError as error:
                if spec and ":" in spec:
                    raise UserError(f"-E {spec}: {error}; {_advice(cell)}") from None
                skipped[str(error)] = _advice(cell)
            else:
                found = msgspec.structs.replace(cell, interpreter=interpreters[kind])
                cells[cell.environment.name] = found
    if not cells:
        reasons = "; ".join(skipped) or '"exclude" leaves nothing of the matrix'
        advice = next(iter(skipped.values()), "correct the config")
        raise UserError(f"no environment can be made: {reasons}; {advice}")
    return Selection(list(cells.values()), list(skipped))


def _advice(cell: Cell) -> str:
    python = cell.environment.python
    if cell.tool not in VENV_TYPES and _on_path(python):
        return "run with `-E virtualenv`"
    return f"run with `-E virtualenv:{_OWN_PYTHON}`, or with `-E uv`, which fetches other Pythons"


def _expand(project: Project, spec: str) -> list[Cell]:
    """`spec` is TYPE, TYPE:PYTHON, :PYTHON, an environment's name, or empty for them all."""
    default = project.keys.environment_type or "virtualenv"
    tool, _, python = spec.partition(":")
    if "-py" not in tool:
        return list(_cells(project, tool or default, python))
    cells = list(_cells(project, tool.partition("-")[0], ""))
    if named := [cell for cell in cells if cell.environment.name == spec]:
        return named
    names = ", ".join(cell.environment.name for cell in cells)
    raise UserError(f"the matrix has no environment {spec!r}; it has {names}")


def _cells(project: Project, tool: str, python: str) -> Iterator[Cell]:
    from asv.environment import iter_matrix
    from asv.util import UserError as AsvError

    pythons = [python] if python else project.conf.pythons
    try:
        rows = list(iter_matrix(tool, pythons, project.conf, explicit_selection=bool(python)))
    except (AsvError, AttributeError, TypeError, re.error) as error:
        raise UserError(f"{project.path}: the matrix cannot be read: {error}") from error
    added = _added_by_asv(project)
    for row in rows:
        for (kind, name), value in row.items():
            if not isinstance(value, str):
                raise UserError(
                    f"{project.path}: the matrix has {value!r} for {name or kind}; put it in quotes"
                )
        yield _cell(tool, row, added)


def _cell(tool: str, row: dict[Any, str], added: dict[str, str]) -> Cell:
    from asv.environment import get_env_name

    def part(wanted: str) -> dict[str, str]:
        return {name: value for (kind, name), value in row.items() if kind == wanted}

    python = row["python", None]
    variables = part("env") | part("env_nobuild")
    named = {name: value for name, value in part("req").items() if name not in added}
    short = python.removeprefix("py") if tool in VENV_TYPES else python
    name = get_env_name(tool, short, named, {("", key): text for key, text in variables.items()})
    return Cell(
        environment=Environment(name=name, python=python, requirements=named, env_vars=variables),
        tool=tool,
        requirements=added | part("req"),
        build_variables=part("env"),
        interpreter=None,
    )


def _added_by_asv(project: Project) -> dict[str, str]:
    """What asv installs in every environment, and leaves out of its name."""
    from pairbench.project.builds.build_inputs import build_system

    requires = build_system(_read(project.root / "pyproject.toml")).requires
    runner = os.environ.get("ASV_RUNNER_PATH", "")
    return {
        **{f"pip+{requirement}": "" for requirement in ("build", "pympler", *requires)},
        "pip+asv_runner": runner and os.path.abspath(runner),
    }


def _find_interpreter(project: Project, tool: str, python: str) -> Interpreter | None:
    if tool in VENV_TYPES:
        interpreter = _on_path(python)
        if interpreter is None and tool == "virtualenv":
            raise _UnavailableError(f"Python {python} is not on PATH")
        return interpreter
    if tool == "conda":
        if not shutil.which(os.environ.get("CONDA_EXE", "conda")):
            raise _UnavailableError("the conda command is not on PATH")
    elif tool == "rattler":
        if not find_spec("rattler"):
            raise _UnavailableError("rattler needs `pip install py-rattler` beside pairbench")
    elif tool == "mamba" or not project.keys.plugins:
        raise _UnavailableError(
            f"asv has no environment type {tool!r}, only virtualenv, uv, conda and rattler"
        )
    return None


def _on_path(python: str) -> Interpreter | None:
    """Look as asv does, but pass over a launcher that does not work, as pyenv leaves them."""
    candidates = [shutil.which(python if python.startswith("pypy") else f"python{python}")]
    if python in (_OWN_PYTHON, "3"):
        candidates.append(sys.executable)
    probe = "import os, sys; print(os.path.realpath(sys.executable)); print(sys.version)"
    for candidate in filter(None, candidates):
        done = subprocess.run([candidate, "-ISc", probe], capture_output=True, text=True)
        if done.returncode == 0:
            path, _, version = done.stdout.partition("\n")
            return Interpreter(path, version.strip(), _modified(path))
    return None
