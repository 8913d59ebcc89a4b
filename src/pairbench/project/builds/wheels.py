"""Telling the project's own wheel and modules from those of its dependencies."""

import sys
import zipfile
from collections.abc import Iterable, Mapping
from importlib.metadata import Distribution, PathDistribution
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from pairbench.errors import BuildError

#: Folders that wheels ship by mistake, and that the suite or the standard library then hides.
_STRAYS = frozenset({"test", "tests", "benchmarks", "docs", "examples", *sys.stdlib_module_names})


class Wheel(NamedTuple):
    path: Path
    #: Canonical.
    name: str
    requires: list[str]


def own_wheel(folder: Path, project: str) -> Wheel | None:
    """The project's wheel in `folder`, where `pip wheel` also puts those of its dependencies."""
    wheels = [read_wheel(path) for path in sorted(folder.glob("*.whl"))]
    requires = [parse_requirement(text) for wheel in wheels for text in wheel.requires]
    needed = {canonicalize_name(requirement.name) for requirement in requires}
    named = [wheel for wheel in wheels if wheel.name == canonicalize_name(project)]
    candidates = named or [wheel for wheel in wheels if wheel.name not in needed] or wheels
    if len(candidates) > 1:
        names = ", ".join(wheel.path.name for wheel in candidates)
        raise BuildError(f'the build made several wheels ({names}); set "project" to the one meant')
    return candidates[0] if candidates else None


def applicable(
    texts: Iterable[str], markers: Mapping[str, str], extra: str = ""
) -> list[Requirement]:
    """Those that hold for a Python with these markers, and for this extra, less their markers."""
    found = []
    for requirement in map(parse_requirement, sorted(set(texts))):
        if not requirement.marker or requirement.marker.evaluate({**markers, "extra": extra}):
            requirement.marker = None
            found.append(requirement)
    return found


def parse_requirement(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement as error:
        raise BuildError(f"pip no longer accepts its requirement {text!r}: {error}") from error


def read_wheel(path: Path) -> Wheel:
    try:
        with zipfile.ZipFile(path) as archive:
            info = next(p for p in zipfile.Path(archive).iterdir() if p.name.endswith(".dist-info"))
            dist = PathDistribution(info)
            return Wheel(path, canonicalize_name(dist.name), dist.requires or [])
    except (zipfile.BadZipFile, StopIteration) as error:
        raise BuildError(f"the build made {path.name}, which is no valid wheel") from error


def import_names(dist: Distribution) -> list[str]:
    """The outermost modules and regular packages that `dist` installs."""
    names = _outermost(PurePosixPath(path) for path in dist.files or [])
    if all(name.startswith(("__editable__", "_editable_")) for name in names):
        # An editable install has only a pointer to its sources.
        names = set((dist.read_text("top_level.txt") or dist.name.replace("-", "_")).split())
    return sorted(name for name in names if name.partition(".")[0] not in _STRAYS)


def _outermost(files: Iterable[PurePosixPath]) -> set[str]:
    modules = {
        (*path.parts[:-1], path.name.partition(".")[0])
        for path in files
        if path.suffix in (".py", ".so")
    }
    modules = {parts for parts in modules if all(map(str.isidentifier, parts))}
    packages = {parts[:-1] for parts in modules if parts[-1] == "__init__"}
    # A module that no regular package holds is at the top, or in a namespace package.
    found = packages | {parts for parts in modules if parts[-1] != "__init__"}
    nested = {parts for parts in found if any(parts[:n] in packages for n in range(1, len(parts)))}
    return {".".join(parts) for parts in found - nested if parts}
