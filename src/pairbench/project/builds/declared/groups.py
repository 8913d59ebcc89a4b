"""A project's dependency groups: the standard ones, and those of Poetry, PDM and uv."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pairbench.errors import UserError
from pairbench.project.builds.declared.lines import as_requirement
from pairbench.project.config.pyproject import PYPROJECT, table_in


class Groups(Mapping[str, list[str]]):
    """By canonical name. As PEP 735 asks, a group is checked only when it is used."""

    def __init__(self, document: dict[str, Any], folder: Path) -> None:
        self._folder = folder
        self._lists: dict[str, list[Any]] = {}
        self._poetry: dict[str, list[Any]] = {}
        dev = table_in(document, "tool.uv").get("dev-dependencies")
        older = table_in(document, "tool.pdm.dev-dependencies"), {"dev": dev} if dev else {}
        for table in (table_in(document, "dependency-groups"), *older):
            for name, entries in table.items():
                listed = entries if isinstance(entries, list) else [entries]
                self._lists.setdefault(canonicalize_name(name), []).extend(listed)
        poetry = [*table_in(document, "tool.poetry.group").items()]
        if dev := table_in(document, "tool.poetry.dev-dependencies"):
            poetry.append(("dev", {"dependencies": dev}))
        for name, group in poetry:
            self._poetry.setdefault(canonicalize_name(name), []).append(group)

    def __iter__(self) -> Iterator[str]:
        return iter(self._lists | self._poetry)

    def __len__(self) -> int:
        return len(self._lists | self._poetry)

    def __contains__(self, name: object) -> bool:
        return name in self._lists or name in self._poetry

    def __getitem__(self, name: str) -> list[str]:
        if name not in self:
            raise KeyError(name)
        try:
            table = {key: list(self._entries(key, name)) for key in self}
            return list(resolve_dependency_groups(table, name))
        except (ExceptionGroup, ValueError, TypeError, AttributeError, LookupError) as error:
            cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            file = self._folder / PYPROJECT
            raise UserError(f'{file}: the group "{name}" cannot be read: {cause}') from error

    def readable(self) -> dict[str, list[str]]:
        found = {}
        for name in self:
            with suppress(UserError):
                found[name] = self[name]
        return found

    def _entries(self, name: str, wanted: str) -> Iterator[Any]:
        """In the standard's form. What has none is left as it is, to be refused if it is used."""
        for entry in self._lists.get(name, ()):
            known = isinstance(entry, str) and as_requirement(entry, self._folder)
            yield str(known) if known else entry
        for group in self._poetry.get(name, ()):
            try:
                yield from map(str, from_poetry(group.get("dependencies", {}), self._folder))
                yield from ({"include-group": each} for each in group.get("include-groups", ()))
            except (ValueError, TypeError, AttributeError, LookupError):
                if name == wanted:
                    raise
                yield group


def from_poetry(table: Mapping[str, Any], folder: Path) -> Iterator[Requirement]:
    """One of Poetry's tables of dependencies, as Poetry's own library reads it."""
    for name, constraints in table.items():
        from poetry.core.factory import Factory

        for constraint in constraints if isinstance(constraints, list) else [constraints]:
            # Poetry complains of a path that is not there, and a commit may well lack it.
            path = constraint.get("path") if isinstance(constraint, dict) else None
            if path:
                url = Path(os.path.normpath(folder / path)).as_uri()
                constraint = {k: v for k, v in constraint.items() if k != "path"}
            if name != "python":
                dependency = Factory.create_dependency(name, constraint, root_dir=folder)
                requirement = Requirement(dependency.to_pep_508())
                requirement.url = url if path else requirement.url
                yield requirement
