"""Hashes of code that no commit names, by which --resume and merge know that it is the same."""

import base64
import csv
import hashlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pairbench.records.suite import Build, Suite
from pairbench.suite_files import files_of

# Other files are left out, as benchmarks and users write data beside their code.
_CODE = (".py", ".so", ".dylib", ".pth")
# The standard library is large, and the version stands for it.
_ASK = (
    "import json, os, sys; own = os.path.dirname(os.__file__); "
    "paths = [p for p in sys.path[1:] if p != own and not p.endswith('lib-dynload')]; "
    "print(); print(json.dumps([sys.version, paths]))"
)


def hash_suite(suite: Suite, checkout: str | None = None) -> str:
    """Of its code, and of the data that a commit's `checkout` has too, which no run has written."""
    files, found = files_of(suite), hashlib.sha256()
    for name in sorted(files.listing(), key=Path):
        counts = name.endswith(".py") or (checkout and os.path.exists(f"{checkout}/{name}"))
        if counts and (file := files.top / name).is_file():
            found.update(os.fsencode(os.path.relpath(file, suite.folder.resolve())) + b"\0")
            found.update(file.read_bytes())
    return found.hexdigest()


def hash_installed(build: Build) -> str | None:
    """Of all the code that an interpreter can import. None where it does not start."""
    try:
        asked = subprocess.run(
            [build.executable, "-c", _ASK], env=build.variables, capture_output=True, check=True
        )
        version, paths = json.loads(asked.stdout.splitlines()[-1])
    except (OSError, subprocess.CalledProcessError, ValueError, IndexError):
        return None
    roots = [Path(path) for path in paths]
    roots += [source for root in roots for source in _editable_sources(root)]
    found = hashlib.sha256(version.encode())
    for root in dict.fromkeys(roots):
        recorded = dict(_recorded(root))
        for file in _code_below(str(root)):
            name = file.path[len(str(root)) + 1 :]
            known, written = recorded.get(name, ("", 0))
            # Reading every file would take many seconds where a large library is installed.
            content = known if known and file.stat().st_mtime_ns <= written else _hash_file(file)
            found.update(os.fsencode(f"{name}\0{content}\0"))
    return found.hexdigest()


def _editable_sources(root: Path) -> Iterator[Path]:
    """An import hook can lead to these, and then `sys.path` lacks them."""
    for file in sorted(root.glob("*.dist-info/direct_url.json")):
        origin = json.loads(file.read_bytes())
        if origin.get("dir_info", {}).get("editable"):
            yield Path(unquote(urlsplit(origin["url"]).path))


def _recorded(root: Path) -> Iterator[tuple[str, tuple[str, int]]]:
    """Each installed file's hash according to its installer, and when that was written."""
    for record in root.glob("*.dist-info/RECORD"):
        written = record.stat().st_mtime_ns
        for row in csv.reader(record.read_text(errors="replace").splitlines()):
            if len(row) > 1:
                yield row[0], (row[1], written)


def _code_below(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if entry.name.endswith(_CODE) and entry.is_file():
            yield entry
        elif entry.name.isidentifier() and entry.is_dir(follow_symlinks=False):
            # An editable project often holds environments, whose code is not on this path.
            marks = (os.path.join(entry, name) for name in ("pyvenv.cfg", "conda-meta"))
            if entry.name != "__pycache__" and not any(map(os.path.exists, marks)):
                yield from _code_below(entry.path)


def _hash_file(file: os.DirEntry[str]) -> str:
    """In the form that RECORD has."""
    with open(file, "rb") as stream:
        raw = hashlib.file_digest(stream, "sha256").digest()
    return "sha256=" + base64.urlsafe_b64encode(raw).decode().rstrip("=")
