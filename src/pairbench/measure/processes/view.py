"""One side's view of the checkout: the working tree's suite, with that side's code in its place.

pytest and scripts put the checkout on `sys.path`, and start processes in it. Wherever the checkout
has the project's code, the view has a link to the build's, so no route leads to the working tree.
"""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from pairbench.measure.processes.copying import is_linked
from pairbench.measure.worker.suites.own_code import HOMES
from pairbench.records.suite import Build, Suite

# Inside a package only these names mean tests: `testing` is public in NumPy and pandas.
_TEST_FOLDER = re.compile(r"_?(tests?|test_?suite|bench(es|marks?|marking)?|perf(ormance)?)")
# At the top, outside the installed packages, a hint in the name is enough.
_SUITE_NAME = re.compile(r"test|bench|perf|fixture|helper|^(setup|noxfile|docs?|examples?)$")
_CODE = (".py", ".pyc", ".so")
# Tools write to these, and must not reach the checkout's through a link.
_CACHES = frozenset({"__pycache__", ".pytest_cache", ".hypothesis", ".codspeed", HOMES})
_PROBE = """\
import sys
del sys.path[0]
import importlib.util, json
found = {}
for name in set(sys.argv[1:]) - set(getattr(sys, "stdlib_module_names", ())):
    try:
        spec = importlib.util.find_spec(name)
    except Exception:
        continue
    if spec and spec.has_location:
        found[name] = spec.origin
print(json.dumps(found))
"""


class View:
    def __init__(self, suite: Suite, build: Build, top: Path) -> None:
        """`top` is the repository's folder, where the suite's is inside one."""
        self._folder = suite.folder.resolve()
        self._sources = {(self._folder / source.path).resolve() for source in suite.sources}
        self._not_suite = {folder.resolve() for folder in suite.not_suite}
        self._installed = _locate(build, build.packages or self._top_level_names())
        self._places = {
            place: name for name in self._installed for place in self._places_of(name.split("."))
        }
        #: What stands for a path of the checkout. It need not exist.
        self._replaced = self._unpackaged(build, top) | {
            place: self._installed[name] for place, name in self._places.items()
        }
        self._on_the_way = {
            each for path in (*self._sources, *self._replaced) for each in path.parents
        }
        self._homes = {name: str(built.parent) for name, built in self._installed.items()}

    def make(self, source: Path, copy: Path) -> None:
        """Fill `copy` from `source`, which is the suite's folder or one above it."""
        self._fill(source, copy, whole=False)
        homes = copy / self._folder.relative_to(source) / HOMES
        homes.write_text(json.dumps(self._homes), encoding="utf-8")

    def _top_level(self) -> Iterator[Path]:
        """The checkout's modules and packages that do not look like a part of the suite."""
        for root in (self._folder, self._folder / "src"):
            packages = [path.parent for path in root.glob("*/__init__.py")]
            for path in (*root.glob("*.py"), *packages):
                named = path.stem.isidentifier() and not _SUITE_NAME.search(path.stem)
                if named and path not in self._sources:
                    yield path

    def _top_level_names(self) -> list[str]:
        """A ready-made interpreter may have the project installed, and does not say so."""
        return sorted({path.stem for path in self._top_level()})

    def _places_of(self, parts: list[str]) -> Iterator[Path]:
        name = "/".join(parts)
        files = [self._folder / root / f"{name}.py" for root in ("", "src", "lib")]
        yield from (path for path in files if path.is_file() and path not in self._sources)
        for depth in ("", "*/", "*/*/"):
            for init in self._folder.glob(f"{depth}{name}/__init__.py"):
                root = init.parents[len(parts)]
                between = root.relative_to(self._folder).parts
                inner = between and between != ("src",) and (root / "__init__.py").exists()
                if not inner and not any(_SUITE_NAME.search(part) for part in between):
                    yield init.parent

    def _unpackaged(self, build: Build, top: Path) -> dict[Path, Path]:
        """Code that the build does not install comes from the commit that it was built from."""
        checkout = Path(build.install_root or "", "project")
        if build.install_root is None or not checkout.is_dir():
            return {}
        own = self._folder if (self._folder / ".git").exists() else top
        if not (own / ".git").exists():
            return {}
        return {path: checkout / path.relative_to(own) for path in self._top_level()}

    def _fill(self, source: Path, copy: Path, whole: bool) -> None:
        """Folders with Python in them are copied, so that its byte code is not the checkout's."""
        whole = whole or (source != self._folder and any(s.parent == source for s in self._sources))
        copy.mkdir()
        for entry in source.iterdir():
            if entry.name not in _CACHES:
                self._add(entry, copy / entry.name, whole)

    def _add(self, entry: Path, copy: Path, whole: bool) -> None:
        if entry in self._replaced:
            self._replace(entry, copy, self._replaced[entry])
        elif entry in self._on_the_way and not any(map(entry.is_relative_to, self._not_suite)):
            self._fill(entry, copy, whole)
        elif entry in self._not_suite or is_linked(entry):
            copy.symlink_to(entry)
        elif not entry.is_dir():
            shutil.copy2(entry, copy)
        elif whole or any(entry.glob("*.py")) or any(entry.glob("*/*.py")):
            self._fill(entry, copy, whole)
        else:
            copy.symlink_to(entry)

    def _replace(self, entry: Path, copy: Path, built: Path) -> None:
        lacking = entry.is_dir() and any(
            _TEST_FOLDER.fullmatch(child.name) and not (built / child.name).exists()
            for child in entry.iterdir()
        )
        if self._holds_source(entry) or (lacking and built.is_dir()):
            self._overlay(entry, copy, built)
            if entry in self._places:
                self._homes[self._places[entry]] = str(copy.parent)
        elif built.exists():
            copy.symlink_to(built)

    def _overlay(self, package: Path, copy: Path, built: Path) -> None:
        """A package that holds tests: the build's files, and the suite's over them."""
        copy.mkdir()
        for entry in package.iterdir():
            if entry.name in _CACHES:
                continue
            holds = self._holds_source(entry)
            absent = not (built / entry.name).exists()
            if entry.is_dir() and _TEST_FOLDER.fullmatch(entry.name) and (holds or absent):
                self._fill(entry, copy / entry.name, whole=holds)
            elif entry in self._sources or entry.name == "conftest.py":
                shutil.copy2(entry, copy / entry.name)
            elif holds:
                self._overlay(entry, copy / entry.name, built / entry.name)
            elif absent and entry.suffix not in _CODE and not any(entry.glob("*.py")):
                (copy / entry.name).symlink_to(entry)
        for entry in built.iterdir() if built.is_dir() else ():
            if entry.name not in _CACHES and not (copy / entry.name).exists():
                (copy / entry.name).symlink_to(entry)

    def _holds_source(self, entry: Path) -> bool:
        return any(entry in source.parents for source in self._sources)


def _locate(build: Build, names: tuple[str, ...] | list[str]) -> dict[str, Path]:
    """The file or folder that the build's Python imports each name from, away from the checkout."""
    if not names:
        return {}
    try:
        done = subprocess.run(
            [build.executable, "-c", _PROBE, *names],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=build.variables,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return {}  # The worker meets the same trouble, and reports it.
    files = {name: Path(file) for name, file in json.loads(done.stdout.splitlines()[-1]).items()}
    return {
        name: file.parent if file.name.startswith("__init__.") else file
        for name, file in files.items()
    }
