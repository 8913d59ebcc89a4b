"""The versions that a commit has locked."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from pairbench.errors import UserError
from pairbench.project.builds.declared.lines import read_requirements, requirement_files

#: In the order in which they count, where a project has several.
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "pylock.*.toml")
_MARKER_KEYS = ("resolution-markers", "markers", "marker")


class Locked(NamedTuple):
    name: str
    version: str | None = None
    #: Where it comes from, if that is no index.
    url: str | None = None

    def __str__(self) -> str:
        return f"{self.name} @ {self.url}" if self.url else f"{self.name}=={self.version}"


#: By canonical name. A lock may hold several versions, for extras that exclude each other.
Locks = dict[str, list[Locked]]


def read_locks(folders: Iterable[Path], markers: Mapping[str, str]) -> Locks:
    """For the Python that `markers` describe. The first file that has a package decides."""
    found: Locks = {}
    for folder in folders:
        for file in (file for pattern in _LOCK_FILES for file in sorted(folder.glob(pattern))):
            found = _by_name(_read_lock(file, markers)) | found
        for file in (file for files in requirement_files(folder) for file in files):
            found = pins_among(read_requirements(file, folder, constraints=True), markers) | found
    return found


def pins_among(requirements: Iterable[Requirement], markers: Mapping[str, str]) -> Locks:
    return _by_name(
        Locked(canonicalize_name(each.name), exact_version(each), each.url)
        for each in requirements
        if (each.url or exact_version(each)) and _holds(str(each.marker or ""), markers)
    )


def exact_version(requirement: Requirement) -> str | None:
    exact = (each.version for each in requirement.specifier if each.operator in ("==", "==="))
    return next((version for version in exact if "*" not in version), None)


def choose(locks: Locks, firm: Iterable[Requirement]) -> dict[str, Locked]:
    """One version of each. One that a requirement has outgrown is left out, as by its tool."""
    allowed = dict(locks)
    for requirement in firm:
        if (name := canonicalize_name(requirement.name)) in allowed:
            allowed[name] = [
                each
                for each in allowed[name]
                if each.url
                or (not requirement.url and requirement.specifier.contains(_version(each), True))
            ]
    return {name: max(options, key=_version) for name, options in allowed.items() if options}


def _version(locked: Locked) -> Version:
    with suppress(ValueError):
        return Version(locked.version or "0")
    return Version("0")


def _by_name(entries: Iterable[Locked]) -> Locks:
    found: Locks = {}
    for entry in entries:
        found.setdefault(entry.name, []).append(entry)
    return found


def _read_lock(file: Path, markers: Mapping[str, str]) -> Iterator[Locked]:
    """The four formats all list packages, with a name, a version and where they come from."""
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        for package in document.get("package") or document.get("packages") or ():
            version, url = package.get("version"), _origin(package, file.parent)
            if (version or url) and _is_for(package, markers):
                yield Locked(canonicalize_name(package["name"]), version, url)
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        raise UserError(f"{file}: it cannot be read ({error}); lock the project again") from error


def _is_for(package: dict[str, Any], markers: Mapping[str, str]) -> bool:
    given = next((package[key] for key in _MARKER_KEYS if package.get(key)), "")
    # Poetry gives one for each group, and uv a list.
    options = given.values() if isinstance(given, dict) else given
    if not any(_holds(each, markers) for each in ([given] if isinstance(given, str) else options)):
        return False
    keys = ("requires-python", "requires_python", "python-versions")
    with suppress(ValueError):
        pythons = SpecifierSet(next((package[key] for key in keys if key in package), ""))
        return pythons.contains(markers["python_full_version"], prereleases=True)
    return True


def _holds(marker: str, markers: Mapping[str, str]) -> bool:
    """A lock only gives versions, so it does no harm to have those of all extras and groups."""
    if not marker:
        return True
    words = frozenset(marker.replace("'", '"').split('"')[1::2])
    with suppress(ValueError, LookupError):
        parsed = Marker(marker)
        sets = {"extras": words, "dependency_groups": words}
        return any(parsed.evaluate({**markers, **sets, "extra": word}) for word in ("", *words))
    return True


def _origin(package: dict[str, Any], folder: Path) -> str | None:
    """As the URL of a requirement."""
    source: dict[str, Any] = package
    for key in ("source", "vcs", "directory", "archive"):
        source = package.get(key, source)
    kind = source.get("type")
    inner = source.get("subdirectory")
    if repository := source.get("git") or (kind == "git" and source["url"]):
        # uv keeps the commit and the folder in the URL.
        parts = urlsplit(repository)
        inner = inner or parse_qs(parts.query).get("subdirectory", [None])[0]
        keys = ("commit-id", "resolved_reference", "revision")
        commit = next((source[key] for key in keys if key in source), parts.fragment)
        return git_url(repository.partition("?")[0].partition("#")[0], commit, inner)
    places = [source.get(key) for key in ("editable", "virtual", "directory", "path")]
    places.append(source["url"] if kind in ("directory", "file") else None)
    if place := next((each for each in places if isinstance(each, str)), None):
        return Path(os.path.normpath(folder / place / (inner or ""))).as_uri()
    if kind != "legacy" and (url := source.get("url")):
        return f"{url}#subdirectory={inner}" if inner else str(url)
    return None


def git_url(repository: str, revision: str | None, folder: str | None) -> str:
    if "://" not in repository:
        repository = f"ssh://{repository.replace(':', '/', 1)}"
    url = f"git+{repository.removeprefix('git+')}" + (f"@{revision}" if revision else "")
    return f"{url}#subdirectory={folder}" if folder else url
