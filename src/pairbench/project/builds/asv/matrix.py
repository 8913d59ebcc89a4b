"""The cells of an asv config's matrix, under asv's names. Without a config, there is one."""

import os
import re
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from pairbench.errors import UserError
from pairbench.project.builds.build_inputs import build_system
from pairbench.project.builds.cells import VENV_TYPES, Cell
from pairbench.project.builds.conda import as_pip_requirement, read_environment_file
from pairbench.project.builds.declared.sources import Sources
from pairbench.project.config.project import Project
from pairbench.project.git.command import without_logins
from pairbench.records.suite import Environment

#: By kind and name, such as `("req", "numpy")`.
Row = dict[tuple[str, Any], str]


def asv_config(project: Project) -> Any:
    """The config as an `asv.config.Config`."""
    from asv.config import Config

    conf = Config()
    vars(conf).update(deepcopy(project.recipe.asv or {}), repo=str(project.repo))
    for key in ("benchmark_dir", "env_dir", "results_dir", "html_dir"):
        setattr(conf, key, str((project.root / getattr(conf, key)).resolve()))
    return conf


def matrix_cells(
    project: Project, tool: str, python: str = "", *, instead_of: str = ""
) -> tuple[list[Cell], list[str]]:
    """The cells for one Python or for the config's, and notes on what that Python left out.

    `instead_of` is the missing tool for which the config was written.
    """
    from asv.environment import iter_matrix
    from asv.util import UserError as AsvError

    conf = asv_config(project)
    notes: list[str] = []
    try:
        rows = list(iter_matrix(instead_of or tool, conf.pythons, conf))
        if python:
            included = list(iter_matrix(instead_of or tool, [], conf))
            chosen = list(iter_matrix(instead_of or tool, [python], conf, explicit_selection=True))
            rows, notes = _with_includes(chosen, included, len(rows) == len(included), python)
    except (AsvError, AttributeError, TypeError, re.error) as error:
        raise UserError(f"{project.path}: the matrix cannot be read: {error}") from error
    for row in rows:
        for (kind, name), value in row.items():
            if not isinstance(value, str):
                raise UserError(
                    f"{project.path}: the matrix has {value!r} for {name or kind}; put it in quotes"
                )
    return [_cell(project, tool, row, bool(instead_of)) for row in rows], notes


def _with_includes(
    rows: list[Row], included: list[Row], only_included: bool, python: str
) -> tuple[list[Row], list[str]]:
    """For a named Python asv drops "include", though it may hold all that the suite needs."""
    if not included:
        return rows, []
    if not only_included:
        names = {name for row in included for kind, name in row if kind == "req"}
        lost = ", ".join(sorted(names - {name for row in rows for _, name in row}))
        which = f", and with them {lost}; --with adds a requirement" if lost else ""
        return rows, [f'Python {python} leaves out the environments of "include"{which}.']
    if same := [row for row in included if row["python", None] == python]:
        return same, []
    # Pins were chosen for the other Python.
    row = min(included, key=lambda row: sum(map(bool, _part(row, "req").values())))
    note = f'The requirements are those that "include" has for Python {row["python", None]}.'
    return [row | {("python", None): python}], [note]


def _part(row: Row, wanted: str) -> dict[str, str]:
    return {name: value for (kind, name), value in row.items() if kind == wanted}


def _cell(project: Project, tool: str, row: Row, from_conda: bool) -> Cell:
    from asv.environment import get_env_name

    python, variables = row["python", None], _part(row, "env") | _part(row, "env_nobuild")
    given = {_name(text) or text: text for text in project.recipe.requirements}
    listed = {key: text for key, text in _part(row, "req").items() if _name(key) not in given}
    added = _added_by_asv(project, python)
    named = {key: text for key, text in listed.items() if key not in added}
    named |= dict(map(_as_matrix_entry, given.values()))
    short = python.removeprefix("py") if tool in VENV_TYPES and "pypy" not in python else python
    name = get_env_name(tool, short, named, {("", key): text for key, text in variables.items()})
    taken = {*map(_name, listed), *given}
    wanted = {key: text for key, text in added.items() if _name(key) not in taken} | listed
    pinned = [key for key, text in listed.items() if text or re.search("[=<>]", key)]
    pinned += [text for text in given.values() if re.search("[=<>@]", text)]
    sources = _sources(project, tool, python, wanted, from_conda, skip=set(given))
    installs = [*sources.pop("installs", []), *([text] for text in given.values())]
    return Cell(
        environment=Environment(name=name, python=python, requirements=named, env_vars=variables),
        tool=tool,
        installs=_together(installs),
        pins=sorted(filter(None, map(_name, pinned))),
        build_variables=_part(row, "env"),
        **sources,
    )


def _sources(
    project: Project, tool: str, python: str, row: dict[str, str], from_conda: bool, skip: set[str]
) -> dict[str, Any]:
    """The fields of a cell that say who installs what: pip, micromamba, or asv with its tool."""
    if tool in VENV_TYPES and not from_conda:
        return {"installs": [pip_arguments(*entry) for entry in row.items()]}
    file = read_environment_file(project.root / project.recipe.conda_file)
    channels = [*project.recipe.conda_channels, *file.channels, "conda-forge"]
    skip = {"python", *skip, *map(_name, row)}
    specs = [spec for spec in file.packages if _name(spec.rpartition("::")[2]) not in skip]
    specs += [f"{k}={v}" if v[:1].isdigit() else k + v for k, v in row.items() if k[:4] != "pip+"]
    installs = [pip_arguments(key, text) for key, text in row.items() if key[:4] == "pip+"]
    installs += [words for words in file.installs if _name(words[0]) not in skip]
    if tool in VENV_TYPES:
        return {"installs": [*([as_pip_requirement(spec)] for spec in specs), *installs]}
    found: dict[str, Any] = {"packages": [f"python={python}", "pip", *specs], "channels": channels}
    return found | ({"installs": installs} if tool == "micromamba" else {"matrix_row": row})


def _together(installs: list[list[str]]) -> list[list[str]]:
    """Plain requirements are resolved together. Paths, and those with flags, follow one by one."""
    plain = [words for words in installs if len(words) == 1 and _name(words[0])]
    others = [words for words in installs if words not in plain]
    return [["setuptools", "wheel", *(text for (text,) in plain)], *others]


def _added_by_asv(project: Project, python: str) -> dict[str, str]:
    """What asv installs in every environment, and leaves out of its name."""
    if not project.recipe.asv:
        return {}
    file = project.root / "pyproject.toml"
    requires = build_system(file.read_bytes()).requires if file.is_file() else ()
    # A sibling comes from each commit, and a file that cannot be read is for the build to report.
    with suppress(UserError):
        siblings = Sources(project.root, project.root).paths if requires else {}
        requires = tuple(text for text in requires if _name(text) not in siblings)
    # pympler cannot be imported on PyPy.
    sizer = () if "pypy" in python else ("pympler",)
    runner = os.environ.get("ASV_RUNNER_PATH", "")
    return {
        **{f"pip+{requirement}": "" for requirement in ("build", *sizer, *requires)},
        "pip+asv_runner": runner and os.path.abspath(runner),
    }


def _as_matrix_entry(requirement: str) -> tuple[str, str]:
    """How the environment's name and asv's results show a `--with`."""
    name, _, version = requirement.partition("==")
    shown = Path(name).name if os.path.isabs(name) else without_logins(name)
    return shown, version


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


def _name(text: str) -> str:
    """Empty for a flag, a path or a URL."""
    match = re.match(r"\w[\w.-]*+(?![+:/])", text.removeprefix("pip+"))
    return canonicalize_name(match[0]) if match else ""
