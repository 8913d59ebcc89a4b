"""Importing the project from this side's build, whatever a suite puts on `sys.path`."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

#: A file in the view: for each of the project's packages, the folder to import it from and the
#: one that the build has it in; and the paths of the suite.
HOMES = ".pairbench-homes.json"


def pin_packages(view: str) -> None:
    with open(os.path.join(view, HOMES), encoding="utf-8") as stream:
        sys.meta_path.insert(0, _BuildFinder(**json.load(stream)))


class _BuildFinder:
    def __init__(self, packages: dict[str, list[str]], suite: list[str]) -> None:
        self._homes = packages
        self._suite = tuple(f"{path}/" for path in suite)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package = next((each for each in self._homes if f"{name}.".startswith(f"{each}.")), None)
        if package is None:
            return None
        home, built = self._homes[package]
        spec = PathFinder.find_spec(name, [home] if name == package else path)
        if spec is None or spec.origin is None:
            return None
        # A module sees itself in the checkout, where it may look for files that no wheel holds.
        # Its byte code, its libraries, profiles and traces are those of the build's own file.
        real = spec.origin
        if real.startswith(f"{home}/") and not f"{real}/".startswith(self._suite):
            twin = built + real[len(home) :]
            real = twin if os.path.exists(twin) else real
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = SourceFileLoader(name, os.path.realpath(real))
        else:
            spec.origin = os.path.realpath(real)
        return spec
