"""The environments that the config and `-E` select, or what this machine has in their place."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec

from msgspec.structs import replace
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from pairbench.errors import BuildError, UserError
from pairbench.project.builds.asv.matrix import matrix_cells
from pairbench.project.builds.cells import CONDA_TYPES, VENV_TYPES, Cell
from pairbench.project.builds.conda import find_micromamba, micromamba_command
from pairbench.project.builds.interpreters import OWN_PYTHON, fetch_python, python_on_path
from pairbench.project.builds.shell import Shell
from pairbench.project.config.project import Project
from pairbench.project.config.pyproject import PYPROJECT, parse_toml, table_in
from pairbench.records.progress import Progress

#: The cells, and what the reader of a run should know about them.
Selection = tuple[list[Cell], list[str]]


class _Unavailable(UserError):
    """This machine cannot make what was asked for."""


class _Unsolvable(_Unavailable):
    """micromamba found no set of packages for a cell."""


class Selector:
    """Whatever `-E` names, a type or a Python, is never replaced."""

    def __init__(self, project: Project, progress: Progress) -> None:
        self._project = project
        self._progress = progress
        self._on_path = cache(python_on_path)
        #: False after a failure that may pass, such as a channel that did not answer.
        self.is_lasting = True

    def select(self, specs: Sequence[str]) -> Selection:
        cells: dict[str, Cell] = {}
        notes, failures = [], []
        for spec in specs or [""]:
            try:
                found, remarks = self._named(spec) if "-py" in spec else self._select(spec)
            except _Unavailable as error:
                if ":" in spec:
                    raise UserError(f"-E {spec}: {error}") from None
                failures.append(str(error))
            else:
                cells |= {cell.environment.name: cell for cell in found}
                notes += remarks
        if not cells:
            raise UserError(f"no environment can be made: {'; '.join(failures)}")
        notes += [f"An environment was left out: {why}." for why in failures]
        return list(cells.values()), list(dict.fromkeys(notes))

    def _named(self, name: str) -> Selection:
        """The name may be that of a cell for a Python that the config does not list."""
        tool, python = re.findall(r"(.*?)-py([^-]*)", name)[0]
        names = []
        for spec in (f":{python}" if tool == "uv" else tool, tool, f"{tool}:{python}"):
            with suppress(_Unavailable):
                cells = self._select(spec)[0]
                names += [cell.environment.name for cell in cells]
                if named := [cell for cell in cells if cell.environment.name == name]:
                    return named, []
        listed = ", ".join(dict.fromkeys(names)) or "none of that type that can be made here"
        raise UserError(f"the matrix has no environment {name!r}; it has {listed}")

    def _select(self, spec: str) -> Selection:
        """`spec` is TYPE, TYPE:PYTHON, :PYTHON, or empty for them all."""
        named, _, python = spec.partition(":")
        tool = named or self._project.recipe.environment_type or "virtualenv"
        missing = self._missing(tool)
        if not missing:
            return self._with_python(tool, python)
        if named or tool not in CONDA_TYPES:
            raise _Unavailable(f"{missing}; run with `-E virtualenv`")
        if find_micromamba():
            try:
                cells, notes = self._with_python("micromamba", python, instead_of=tool)
                return cells, [f"As {missing}, micromamba makes the environments.", *notes]
            except _Unavailable as error:
                missing += f", and {error}"
        cells, notes = self._with_python("uv", python, instead_of=tool)
        return cells, [f"As {missing}, uv installs the same requirements from PyPI.", *notes]

    def _missing(self, tool: str) -> str | None:
        if tool == "conda" and not shutil.which(os.environ.get("CONDA_EXE", "conda")):
            return "the conda command is not on PATH"
        if tool == "rattler" and not find_spec("rattler"):
            return "py-rattler is not installed beside pairbench"
        if tool == "micromamba" and not find_micromamba():
            return "the micromamba command is not on PATH"
        if tool == "mamba":
            return "asv no longer has the environment type 'mamba'"
        if tool not in (*VENV_TYPES, *CONDA_TYPES) and not self._project.recipe.has_plugins:
            return f"the type {tool!r} is none of virtualenv, uv, conda, rattler and micromamba"
        return None

    def _with_python(self, tool: str, python: str, instead_of: str = "") -> Selection:
        """The config's cells whose Python is there, or else those of one that can be had."""
        project = self._project
        listed, notes = matrix_cells(project, tool, python, instead_of=instead_of)
        if not listed:
            raise _Unavailable('"exclude" leaves nothing of the matrix; correct the config')
        cells = []
        reasons: list[_Unavailable] = []
        for cell in listed:
            try:
                if not python and (instead_of or not project.recipe.asv):
                    self._check_allowed(cell.environment.python)
                fetch = tool == "uv" and bool(python or not instead_of)
                cells.append(self._located(cell, fetch, bool(instead_of)))
            except _Unavailable as error:
                reasons.append(error)
        if cells:
            return cells, [*notes, *(f"An environment was left out: {why}." for why in reasons)]
        why = ", and ".join(dict.fromkeys(map(str, reasons)))
        for other, fetch in [] if python else self._other_pythons(tool, listed):
            try:
                self._check_allowed(other)
                cells = [cell for cell in listed if cell.environment.python == other and fetch]
                if not cells:
                    cells, notes = matrix_cells(project, tool, other, instead_of=instead_of)
                cells = [self._located(cell, fetch, bool(instead_of)) for cell in cells]
            except _Unavailable as error:
                reasons.append(error)
            else:
                source = ", from uv," if fetch else ""
                return cells, [f"{why}, so Python {other}{source} is used.", *notes]
        if tool == "micromamba":
            # The other reasons hold for uv too, whose notes will give them.
            unsolved = [str(error) for error in reasons if isinstance(error, _Unsolvable)]
            raise _Unavailable(", and ".join(dict.fromkeys(unsolved)) or why)
        if not self._allows(OWN_PYTHON):
            advice = "install a Python that the project allows, or run with `-E uv:VERSION`"
            raise _Unavailable(f"{why}; {advice}")
        raise _Unavailable(
            f"{why}; install it, or run with `-E virtualenv:{OWN_PYTHON}`, or with `-E uv:VERSION`"
        )

    def _other_pythons(self, tool: str, listed: list[Cell]) -> list[tuple[str, bool]]:
        """In the order in which they are tried, each with whether uv may fetch it."""
        wanted = {cell.environment.python for cell in listed}
        others = [] if OWN_PYTHON in wanted else [OWN_PYTHON]
        # The releases after this one, for a project that needs a newer Python.
        newer = [f"3.{int(OWN_PYTHON[2:]) + step}" for step in (1, 2, 3)]
        if self._allows(OWN_PYTHON):
            newer = []
        if tool not in VENV_TYPES:
            return [(python, False) for python in others + newer]
        newest = sorted(wanted, key=lambda text: [*map(int, re.findall(r"\d+", text))])[::-1]
        return [
            *((python, True) for python in [*filter(self._allows, newest)][:1]),
            *((python, False) for python in others + newer),
            *((python, True) for python in newer),
        ]

    def _located(self, cell: Cell, fetch: bool, standing_in: bool) -> Cell:
        python = cell.environment.python
        if cell.tool in VENV_TYPES:
            interpreter = self._on_path(python) or (fetch and fetch_python(python, self._progress))
            if not interpreter:
                unfetched = " and uv could not fetch it" if fetch else ""
                raise _Unavailable(f"Python {python} is not on PATH{unfetched}")
            return replace(cell, interpreter=interpreter)
        if standing_in:
            self._progress.message(f"Asking micromamba for {cell.environment.name}")
            shell = Shell(self._project, cell, self._project.make_state_dir() / "trial")
            try:
                shell.run([*micromamba_command(cell, shell.prefix), "--dry-run"])
            except BuildError as error:
                if "Could not solve" in str(error):
                    why = f"micromamba cannot solve {' '.join(cell.packages)}"
                else:
                    why = "micromamba failed (`-E micromamba` shows its output)"
                    self.is_lasting = False
                raise _Unsolvable(why) from None
        return cell

    def _check_allowed(self, python: str) -> None:
        if not self._allows(python):
            raise _Unavailable(f"Python {python} is outside the project's requires-python")

    def _allows(self, python: str) -> bool:
        if not re.fullmatch(r"\d+\.\d+", python):
            return True
        file = self._project.source_dir / PYPROJECT
        try:
            # A cluster's host has no working tree, but has the files around the config.
            document = parse_toml(file if file.exists() else self._project.root / PYPROJECT)
            table = table_in(document, "project")
            allowed = SpecifierSet(str(table.get("requires-python", "")))
        except (UserError, InvalidSpecifier):
            return True
        return f"{python}.0" in allowed or f"{python}.99" in allowed
