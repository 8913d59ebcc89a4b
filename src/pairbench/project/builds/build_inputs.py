"""Which of a commit's files can affect its build."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pairbench.project.builds.asv.variables import reads_checkout
from pairbench.project.builds.scripts import outside_inputs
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
#: What compilers, and the backends that drive them, take from the environment.
_COMPILER_VARIABLES = re.compile(
    r"CC|CXX|FC|LDSHARED|(C|CPP|CXX|F|FC|LD|RUST|ARCH)FLAGS|CMAKE_(ARGS|BUILD_TYPE)|SKBUILD_\w+"
    r"|CPATH|(C|CPLUS)_INCLUDE_PATH|LIBRARY_PATH|CARGO_PROFILE_\w+|MATURIN_PEP517_ARGS"
)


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


def source_key(
    project: Project, repository: Path, side: Side, needs: Sequence[str]
) -> list[object]:
    """All of the config and the repository that goes into building `side`."""
    recipe = project.recipe
    settings = [recipe.build_command, recipe.install_command, recipe.uninstall_command]
    files = outside_inputs(project, repository)
    tree = side.tree
    by_path = any("/" in text for text in (*needs, *recipe.requirements))
    is_plain = all(map(_is_plain, recipe.commands)) and not by_path
    if recipe.subdir and is_plain and not reads_checkout(project):
        tree = _self_contained(project, repository, side) or tree
    commit = side.commit if any("{commit}" in command for command in recipe.commands) else None
    key: list[object] = [project.name, recipe.subdir, settings, files, tree, commit, needs]
    return [*key, *compiler_settings()]


def compiler_settings() -> list[str]:
    """Without these in the key, a cached base would meet a head that was compiled otherwise."""
    return sorted(f"{n}={v}" for n, v in os.environ.items() if _COMPILER_VARIABLES.fullmatch(n))


def _is_plain(command: str) -> bool:
    """An editable install runs from the checkout, which then is a part of the build."""
    in_place = re.search(r" (-e|--editable)\b", command)
    return bool(_PLAIN_COMMAND.match(command)) and not (in_place or _REACHES_OUT.search(command))


def _self_contained(project: Project, repository: Path, side: Side) -> str | None:
    """The tree of `repo_subdir`, if it is sure that its build reads nothing around it."""
    variables = reading_also(snapshot_stores(project, side))
    subdir = PurePosixPath(project.recipe.subdir)
    for above in subdir.parents:
        file = f"{side.tree}:{above / 'pyproject.toml'}"
        # A workspace has the lock file and the siblings.
        if "workspace" in (ask(repository, "cat-file", "blob", file, variables=variables) or ""):
            return None
    tree = self_contained_tree(repository, f"{side.tree}:{subdir}", variables)
    search = ["grep", "-qF", "../", str(tree), "--", "*requirements*", "constraints.txt", "*.lock"]
    return tree if tree and ask(repository, *search, variables=variables) is None else None


def self_contained_tree(
    repository: Path, place: str, variables: Mapping[str, str] | None = None
) -> str | None:
    """The tree at `place`, as in `HEAD:lib`, if it is sure that its wheel depends on that alone."""
    pyproject = ask(repository, "cat-file", "blob", f"{place}/pyproject.toml", variables=variables)
    if pyproject is None or _REACHES_OUT.search(pyproject):
        return None
    system = build_system(pyproject.encode(errors="replace"))
    # A plugin that a source names may lie elsewhere in the repository.
    if system.backend not in _DECLARATIVE or ("sources" in pyproject and len(system.requires) > 1):
        return None
    listing = git(repository, "ls-tree", "-r", "-z", place, variables=variables)
    for entry in listing.split("\0"):
        name = entry.partition("\t")[2]
        if entry.startswith((_SYMLINK, GITLINK)) or name in ("setup.py", "setup.cfg", "hatch.toml"):
            return None
    return git(repository, "rev-parse", place, variables=variables)
