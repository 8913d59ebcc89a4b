"""Which of a commit's files can affect its build."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pairbench.project.builds.asv.variables import reads_checkout
from pairbench.project.config.project import Project
from pairbench.project.git.command import GITLINK, ask, git, reading_also
from pairbench.project.git.working_tree import snapshot_stores
from pairbench.records.run import Side

#: Backends that run none of the project's code, unless a hook or a script is named.
_DECLARATIVE = ("hatchling.build", "flit_core.buildapi", "setuptools.build_meta", "uv_build")
_REACHES_OUT = re.compile(r"\.\./|[\"'/= ]\.\.(?![.\w])|hooks|cmdclass|source *= *.code")
_PLAIN_COMMAND = re.compile(r"(\S+=\S* +)*(python3? +-m *)?(pip|build|uv)\b")
_INSTALLS_BY_NAME = re.compile(
    r"(python3? +-m *)?pip3? +install( +(-q|-U|--upgrade))*"
    r"(?P<names>( +['\"]?\w[\w.,<=>~!\[\]'\"-]*)+)"
)
_SYMLINK = "120000"


class BuildSystem(NamedTuple):
    """The table of that name in pyproject.toml."""

    requires: tuple[str, ...] = ()
    backend: str | None = None


def build_system(pyproject: bytes) -> BuildSystem:
    """A file that cannot be read counts as empty, since the build will report it better."""
    import tomllib

    table: dict[str, Any] = {}
    with suppress(ValueError):
        table = tomllib.loads(pyproject.decode("utf-8-sig")).get("build-system", {})
    return BuildSystem(tuple(table.get("requires", ())), table.get("build-backend"))


def build_tools(project: Project) -> list[str]:
    """The packages that `build_command` installs by name alone, as in `pip install poetry`."""
    matches = map(_INSTALLS_BY_NAME.fullmatch, project.recipe.build_command or ())
    return [word.strip("'\"") for match in matches if match for word in match["names"].split()]


def source_key(project: Project, repository: Path, side: Side) -> list[object]:
    """All of the config and the repository that goes into building `side`."""
    recipe = project.recipe
    settings = [recipe.build_command, recipe.install_command, recipe.uninstall_command]
    commands = [command for setting in settings for command in setting or ()]
    named = re.findall(r"\{conf_dir\}/([^\s'\"]+)", " ".join(commands))
    files = [path.read_bytes() for name in named if (path := project.root / name).is_file()]
    tree = side.tree
    if recipe.subdir and all(map(_is_plain, commands)) and not reads_checkout(project):
        tree = _self_contained(project, repository, side) or tree
    commit = side.commit if any("{commit}" in command for command in commands) else None
    return [project.name, recipe.subdir, settings, files, tree, commit]


def _is_plain(command: str) -> bool:
    """An editable install runs from the checkout, which then is a part of the build."""
    in_place = re.search(r" (-e|--editable)\b", command)
    return bool(_PLAIN_COMMAND.match(command)) and not (in_place or _REACHES_OUT.search(command))


def _self_contained(project: Project, repository: Path, side: Side) -> str | None:
    """The tree of `repo_subdir`, if it is sure that its build reads nothing around it."""
    variables = reading_also(snapshot_stores(project, side))
    place = f"{side.tree}:{PurePosixPath(project.recipe.subdir)}"
    pyproject = ask(repository, "cat-file", "blob", f"{place}/pyproject.toml", variables=variables)
    if pyproject is None or _REACHES_OUT.search(pyproject):
        return None
    if build_system(pyproject.encode(errors="replace")).backend not in _DECLARATIVE:
        return None
    listing = git(repository, "ls-tree", "-r", "-z", place, variables=variables)
    for entry in listing.split("\0"):
        name = entry.partition("\t")[2]
        if entry.startswith((_SYMLINK, GITLINK)) or name in ("setup.py", "setup.cfg", "hatch.toml"):
            return None
    return git(repository, "rev-parse", place, variables=variables)
