"""The packages that a project takes from its own repository, or from elsewhere than an index."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pairbench.errors import UserError
from pairbench.project.builds.declared.groups import Groups, from_poetry
from pairbench.project.builds.declared.lines import (
    as_requirement,
    name_of,
    path_in,
    read_requirements,
    requirement_files,
)
from pairbench.project.builds.declared.locks import git_url
from pairbench.project.config.project import Project
from pairbench.project.config.pyproject import PYPROJECT, parse_toml, table_in
from pairbench.suite_files import files_of, is_within

#: Starts a path in whichever checkout is being built.
IN_CHECKOUT = "file:///$CHECKOUT/"


class Sources:
    """Those of the project in `folder`, and of all that it takes by a path."""

    def __init__(self, top: Path, folder: Path) -> None:
        self.root, self.members = _workspace(top, folder)
        #: By canonical name. A path need not exist.
        self.paths: dict[str, Path] = {}
        self.urls: dict[str, list[Requirement]] = {}
        self._seen: set[Path] = set()
        for member in self.members:
            self.paths[canonicalize_name(name_of(member))] = member
        if self.members and "project" in parse_toml(self.root / PYPROJECT):
            self.paths[canonicalize_name(name_of(self.root))] = self.root
        for each in (folder, self.root, *self.members):
            self.read(each)

    def read(self, folder: Path) -> None:
        if folder in self._seen or not folder.is_dir():
            return
        self._seen.add(folder)
        for requirement in _named_in(folder):
            name: str = canonicalize_name(requirement.name)
            if path := path_in(requirement.url):
                self.read(self.paths.setdefault(name, Path(os.path.normpath(folder / path))))
        for name, source in _uv_sources(folder):
            revision = source.get("rev") or source.get("tag") or source.get("branch")
            url = source.get("url")
            if "git" in source:
                url = git_url(source["git"], revision, source.get("subdirectory"))
            if url:
                marker = f" ; {source['marker']}" if "marker" in source else ""
                self.urls.setdefault(name, []).append(Requirement(f"{name} @ {url}{marker}"))


def workspace_of(project: Project) -> dict[str, Path]:
    """The working tree's members and their root, by name, less the project itself."""
    source = project.source_dir
    root, members = _workspace(Path(project.repo), source)
    return {name_of(each): each for each in (root, *members) if each != source}


def portable(project: Project, texts: Iterable[str]) -> list[str]:
    """The working tree's requirements, with its own packages by a path that suits any commit."""
    top = files_of(project.suite).top
    if not project.source_dir.is_relative_to(top):
        return list(texts)
    paths, found = Sources(top, project.source_dir).paths, []
    for requirement in map(Requirement, texts):
        path = path_in(requirement.url) or paths.get(canonicalize_name(requirement.name))
        if path and path.is_relative_to(top):
            requirement = with_url(requirement, IN_CHECKOUT + quote(str(path.relative_to(top))))
        found.append(str(requirement))
    return found


def with_url(requirement: Requirement, url: str | None) -> Requirement:
    """With None it is a name alone, which any version meets."""
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    place = f" @ {url} " if url else ""
    marker = f"; {requirement.marker}" if requirement.marker else ""
    return Requirement(f"{requirement.name}{extras}{place}{marker}")


def own_path(project: Project, word: str) -> Path | None:
    """What an argument of `pip install` names in the repository, relative to its top."""
    requirement = as_requirement(word, project.root)
    path = requirement and path_in(requirement.url)
    if not (path and isinstance(project.repo, Path) and path.is_relative_to(project.repo)):
        return None
    inside = path.relative_to(project.repo)
    return None if is_within(str(inside), project.suite.ignored) else inside


def unbuilt_requirements(folder: Path) -> list[Requirement]:
    """What a project needs that makes no wheel to say so."""
    document = parse_toml(folder / PYPROJECT)
    listed = table_in(document, "project").get("dependencies", ())
    poetry = table_in(document, "tool.poetry.dependencies")
    wanted = {k: v for k, v in poetry.items() if not (isinstance(v, dict) and v.get("optional"))}
    found = [*filter(None, (as_requirement(text, folder) for text in listed))]
    return found or _poetrys(wanted, folder)


def listed_requirements(folder: Path) -> list[Requirement]:
    files = requirement_files(folder)[0]
    return [each for file in files for each in read_requirements(file, folder, constraints=False)]


def is_package(folder: Path) -> bool | None:
    """None where the files do not say, and setuptools may or may not find something to build."""
    document = parse_toml(folder / PYPROJECT)
    switches = {"uv": "package", "poetry": "package-mode", "pdm": "distribution"}
    if any(table_in(document, f"tool.{tool}").get(key) is False for tool, key in switches.items()):
        return False
    if "build-system" in document or (folder / "setup.py").exists():
        return True
    return None if (folder / PYPROJECT).exists() else False


def _poetrys(table: dict[str, Any], folder: Path) -> list[Requirement]:
    try:
        return list(from_poetry(table, folder))
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{folder / PYPROJECT}: Poetry cannot read it: {error}") from error


def _workspace(top: Path, folder: Path) -> tuple[Path, list[Path]]:
    """Its root and its members. A project that is in none is a root without members."""
    for above in (each for each in (folder, *folder.parents) if each.is_relative_to(top)):
        if (members := _members(above)) and folder in (above, *members):
            return above, members
    return folder, []


def _members(folder: Path) -> list[Path]:
    tools = table_in(parse_toml(folder / PYPROJECT), "tool")
    table = table_in(tools, "uv.workspace") or table_in(tools, "rye.workspace")

    def matching(key: str) -> set[Path]:
        patterns = (os.path.normpath(pattern) for pattern in table.get(key, ()))
        found = (path for each in patterns if each != "." for path in folder.glob(each))
        return {Path(os.path.normpath(path)) for path in found}

    return sorted(p for p in matching("members") - matching("exclude") if (p / PYPROJECT).exists())


def _uv_sources(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, given in table_in(parse_toml(folder / PYPROJECT), "tool.uv.sources").items():
        for source in given if isinstance(given, list) else [given]:
            if isinstance(source, dict):
                yield canonicalize_name(name), source


def _named_in(folder: Path) -> Iterator[Requirement]:
    """All that could give a path."""
    for name, source in _uv_sources(folder):
        if "path" in source or source.get("workspace"):
            # A member that the workspace lacks is still nothing to look for on an index.
            yield Requirement(f"{name} @ {(folder / source.get('path', name)).as_uri()}")
    document = parse_toml(folder / PYPROJECT)
    lists = [table_in(document, "project").get("dependencies", ())]
    lists += table_in(document, "project.optional-dependencies").values()
    lists += Groups(document, folder).readable().values()
    yield from filter(None, (as_requirement(str(t), folder) for texts in lists for t in texts))
    poetry = table_in(document, "tool.poetry.dependencies")
    yield from _poetrys({name: c for name, c in poetry.items() if "'path'" in repr(c)}, folder)
    yield from listed_requirements(folder)
