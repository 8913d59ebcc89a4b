"""Reading a project that has no asv config, from its pyproject.toml if it has one."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from pairbench.errors import UserError
from pairbench.project.config.project import Project, Recipe
from pairbench.project.config.settings import nearest
from pairbench.project.config.text import blaming, read_text
from pairbench.records.suite import Suite

PYPROJECT = "pyproject.toml"
TABLE = "tool.pairbench"


class _OwnKeys(msgspec.Struct, frozen=True):
    """The keys of [tool.pairbench] for which an asv config has keys of asv's."""

    branches: tuple[str, ...] = ()
    state_dir: str = ".pairbench"
    results_dir: str | None = None
    show_commit_url: str | None = None
    install_timeout: Annotated[float, msgspec.Meta(gt=0)] = Recipe().timeout


OWN_KEYS = _OwnKeys.__struct_fields__


def read_pyproject(path: Path) -> Project:
    """The project in the folder of `path`, as yet without its settings and its suite's files."""
    root, table = path.parent, pairbench_table(path)
    with blaming(path):
        keys = msgspec.convert(table, _OwnKeys)
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    state = (root / keys.state_dir).resolve()
    if root.is_relative_to(state):
        raise UserError(f"{path}: git would ignore all of state_dir; give it a folder of its own")
    results = (root / keys.results_dir).resolve() if keys.results_dir else state / "results"
    return Project(
        name=str(table_in(parse_toml(path), "project").get("name", root.name)),
        path=path,
        repo=top,
        branches=keys.branches,
        state_dir=state,
        results_dir=results,
        suite=Suite(folder=root, sources=(), not_suite=(state, results)),
        recipe=Recipe(
            subdir="" if root == top else str(root.relative_to(top)), timeout=keys.install_timeout
        ),
        show_commit_url=keys.show_commit_url,
    )


def pairbench_table(path: Path) -> dict[str, Any]:
    """[tool.pairbench], whose keys may be spelt with dashes, as is usual in this file."""
    tools = table_in(parse_toml(path), "tool")
    for key in tools.keys() - {"pairbench"}:
        if nearest(key, ["pairbench"], cutoff=0.85):
            raise UserError(f"{path}: unknown table [tool.{key}]; did you mean [{TABLE}]?")
    if not isinstance(table := tools.get("pairbench", {}), dict):
        raise UserError(f"{path}: {TABLE} must be a table, headed [{TABLE}]")
    return {key.replace("-", "_"): value for key, value in table.items()}


def parse_toml(path: Path) -> dict[str, Any]:
    """A missing file is empty."""
    with blaming(path):
        try:
            return tomllib.loads(read_text(path)) if path.exists() else {}
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"it is not valid TOML: {error}") from error


def table_in(document: dict[str, Any], dotted: str) -> dict[str, Any]:
    """Empty where there is no such table."""
    for name in dotted.split("."):
        document = inner if isinstance(inner := document.get(name), dict) else {}
    return document
