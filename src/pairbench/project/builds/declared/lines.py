"""pip's files of requirements, whose lines PDM also writes into its groups."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from pairbench.project.config.pyproject import PYPROJECT, parse_toml, table_in

_MAIN = (
    *("requirements.txt", "requirements.lock"),
    *(f"requirements/{name}.txt" for name in ("base", "main", "common", "prod", "production")),
)
_PATTERNS = ("requirements[-_.]{}.txt", "{}[-_]requirements.txt", "requirements/{}.txt")
_FOR_SUITE = ("bench", "benchmark", "benchmarks", "perf", "test", "tests", "testing")
_INCLUDE = re.compile(r"(?P<flag>-[rc]|--requirement|--constraint)[ =]*(?P<file>.+)")
_UNNAMED = re.compile(
    r"(?P<place>[^#;\[]+?)(\[(?P<extras>[^]]*)\])?(#(?P<fragment>\S*))?\s*(?P<marker>;.*)?"
)


def requirement_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """Those that say what the project and its suite need, and those that only give versions.

    Files of other names are often for the docs, or for the oldest versions that are supported.
    """

    def named(*words: str) -> list[Path]:
        patterns = (pattern.format(word) for word in words for pattern in _PATTERNS)
        return [file for pattern in patterns for file in sorted(folder.glob(pattern))]

    main = [folder / name for name in _MAIN]
    suite = [*named(*_FOR_SUITE), *(folder / word / "requirements.txt" for word in _FOR_SUITE)]
    suite = list(filter(Path.is_file, suite))
    dev = [*named("dev", "lock"), folder / "requirements-dev.lock"]
    needed = list(filter(Path.is_file, [*main, *(suite or dev)]))
    return needed, list(filter(Path.is_file, [folder / "constraints.txt", *dev]))


def read_requirements(
    file: Path, root: Path, constraints: bool, seen: frozenset[Path] = frozenset()
) -> Iterator[Requirement]:
    """With the files that it includes. Paths start at `root`, where pip would be run."""
    if not file.is_file() or (file := file.resolve()) in seen:
        return
    raw = file.read_bytes()
    # PowerShell saves the output of `pip freeze` as UTF-16.
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if included := _INCLUDE.fullmatch(line):
            if constraints or included["flag"].lstrip("-").startswith("r"):
                inner = file.parent / included["file"]
                yield from read_requirements(inner, root, constraints, seen | {file})
        elif requirement := as_requirement(line, root):
            yield requirement


def as_requirement(line: str, root: Path) -> Requirement | None:
    """A path becomes `name @ file://...`. None for an option, and for what pip would refuse."""
    line = re.sub(r"^(-e|--editable)[ =]*|\s--\w.*", "", line.strip())
    line = re.sub(r"(file:///?)?\$\{PROJECT_ROOT\}|\{root:uri\}", lambda _: root.as_uri(), line)
    try:
        if line.endswith((".whl", ".tar.gz")) and "@" not in line:
            raise InvalidRequirement(line)
        return Requirement(line)
    except InvalidRequirement:
        parts = _UNNAMED.fullmatch(line)
    if parts is None or not re.search(r"^\.|/", place := parts["place"]) or line.startswith("-"):
        return None
    fragment = dict(re.findall(r"([^&=]+)=([^&]*)", parts["fragment"] or ""))
    if ":" not in place or place.startswith("file:"):
        path = root / (unquote(urlsplit(place).path) if ":" in place else place)
        path = Path(os.path.normpath(path / fragment.pop("subdirectory", "")))
        name, url = fragment.get("egg") or name_of(path), path.as_uri()
    else:
        inner = f"#subdirectory={fragment['subdirectory']}" if "subdirectory" in fragment else ""
        name, url = fragment.get("egg") or name_of(Path(place.partition("@")[0])), place + inner
    extras = f"[{parts['extras']}]" if parts["extras"] and "[" not in name else ""
    try:
        return Requirement(f"{name}{extras} @ {url} {parts['marker'] or ''}")
    except InvalidRequirement:
        return None


def path_in(url: str | None) -> Path | None:
    """The file or folder that a requirement's URL names, if it is on this machine."""
    if url is None or not url.startswith(("file:", ".", "/")):
        return None
    parts = urlsplit(url)
    inner = re.search(r"subdirectory=([^&]*)", parts.fragment)
    return Path(unquote(parts.path), inner[1] if inner else "")


def name_of(path: Path) -> str:
    """Of the package there. Only a build can tell that of a setup.py, so the folder's stands in."""
    if path.name.endswith((".whl", ".tar.gz")):
        return re.split(r"-\d", path.name)[0]
    document = parse_toml(path / PYPROJECT)
    names = (table_in(document, table).get("name") for table in ("project", "tool.poetry"))
    plain = re.sub(r"[^A-Za-z0-9]+", "-", path.name.removesuffix(".git")).strip("-")
    return str(next(filter(None, names), plain or "unnamed"))
