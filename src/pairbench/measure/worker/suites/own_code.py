"""Importing the project from this side's build, whatever a suite puts on `sys.path`."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

#: A file in the view: for each of the project's packages, the folder to import it from.
HOMES = ".pairbench-homes.json"


def pin_packages(view: str) -> None:
    with open(os.path.join(view, HOMES), encoding="utf-8") as stream:
        sys.meta_path.insert(0, _BuildFinder(json.load(stream)))


class _BuildFinder:
    def __init__(self, homes: dict[str, str]) -> None:
        self._homes = homes
        self._inside = tuple(f"{name}." for name in homes)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._homes:
            path = [self._homes[name]]
        elif not name.startswith(self._inside):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:
            return None
        # A package that holds the suite is made of links to the build. Its modules see themselves
        # beside the suite, while byte code, profiles and traces name the build's own files.
        real = os.path.realpath(spec.origin)
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = SourceFileLoader(name, real)
        else:
            spec.origin = real
        return spec
