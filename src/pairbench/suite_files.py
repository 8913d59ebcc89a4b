"""The one definition of which files are the suite. Every other file is a side's own.

Both sides run one copy of the suite, so a slowdown in it cannot show. Where it is in doubt whose a
file is, it is therefore the side's.
"""

import os
import re
from collections.abc import Container, Iterator
from functools import cached_property, lru_cache
from pathlib import Path, PurePath

from pairbench.records.suite import Suite

_WORD = r"(tests?|test_?suite|bench(es|marks?|marking)?|perf(ormance)?|codspeed)"
#: The whole name of a folder that holds nothing but tests. `testing` is public in NumPy and pandas.
TEST_FOLDER = re.compile(rf"_?((micro|unit)_?)?{_WORD}([_-]({_WORD}|suite))*", re.IGNORECASE)
TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
#: pytest reads these in each folder above a test.
_PYTESTS_OWN = ("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
#: What tools leave among the sources.
CACHES = frozenset({"__pycache__", ".pytest_cache", ".hypothesis", ".codspeed", ".git"})


class SuiteFiles:
    """All names are relative to `top`."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._folder = folder = suite.folder.resolve()
        checkouts = (each for each in (folder, *folder.parents) if (each / ".git").exists())
        #: What corresponds to the top of a side's checkout.
        self.top = suite.top or next(checkouts, folder)
        #: The same in the user's own files.
        self.home = suite.home or self.top
        #: The name of each file or folder that a source has, with that source.
        self.sources = {
            os.path.relpath(folder / path, self.top): source
            for source in suite.sources
            for path in source.paths
        }
        generated = (os.path.relpath(each.resolve(), self.home) for each in suite.not_suite)
        #: Folders of environments and results.
        self.generated = {name for name in generated if not self._leads_to_source(name)}
        #: What the user has beside the commits' files, such as downloaded data.
        self.ignored = {name for name in suite.ignored if not self._leads_to_source(name)}

    @cached_property
    def parts(self) -> frozenset[str]:
        """The files and folders that make up the suite. They need not exist."""
        parts = set(self._suite.inputs)
        for name, source in self.sources.items():
            above = PurePath(name).parents
            folders = [] if source.path == "" else list(filter(self._holds_only_tests, above))
            # A package's `perf` may be its own code, with a test beside it.
            folders = [f for f in folders if source.adapter != "tests" or "test" in f.name.lower()]
            parts.add(str(folders[-1]) if folders else name)
            if source.uses_pytest:
                parts.update(str(folder / own) for folder in above for own in _PYTESTS_OWN)
        inner = {name for name in parts - {"."} if is_within(os.path.dirname(name), parts)}
        return frozenset(parts - inner)

    def holds(self, name: str) -> bool:
        return is_within(name, self.parts)

    def listing(self) -> list[str]:
        """Each of its files that is there, less those that git ignores."""
        skipped = self.generated | self.ignored
        return sorted(name for part in self.parts for name in walk(self.top, part, skipped))

    def _holds_only_tests(self, folder: PurePath) -> bool:
        is_project = self._folder.is_relative_to(self.top / folder)
        is_code = is_project or folder.name in self._suite.packages
        return bool(TEST_FOLDER.fullmatch(folder.name)) and not is_code

    def _leads_to_source(self, name: str) -> bool:
        return name in self._on_the_way

    @cached_property
    def _on_the_way(self) -> set[str]:
        paths = map(PurePath, self.sources)
        return {".", *(str(step) for path in paths for step in (path, *path.parents))}


@lru_cache(maxsize=16)
def files_of(suite: Suite) -> SuiteFiles:
    return SuiteFiles(suite)


def is_test_code(name: str) -> bool:
    """Tests that are installed with a package are not what a benchmark should run."""
    return bool(re.search(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)", name))


def is_within(name: str, parts: Container[str]) -> bool:
    """Whether a relative path is one of these, or lies below one."""
    while name and name not in parts:
        name = name.rpartition("/")[0]
    return bool(name) or "." in parts


def walk(top: Path, name: str = ".", skipped: Container[str] = ()) -> Iterator[str]:
    """The files and links at or below `name`, relative to `top`."""
    path = f"{top}/{name}"
    if name in skipped:
        return
    if os.path.islink(path) or os.path.isfile(path):
        yield name
    elif os.path.isdir(path):
        entries = list(os.scandir(path))
        if name != "." and any(entry.name in ("pyvenv.cfg", "CACHEDIR.TAG") for entry in entries):
            return
        for entry in entries:
            inner = entry.name if name == "." else f"{name}/{entry.name}"
            if entry.name in CACHES or inner in skipped:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from walk(top, inner, skipped)
            elif entry.is_symlink() or entry.is_file():
                yield inner


def differ(one: Path, other: Path) -> bool:
    """Whether two files hold something else. A file that is missing differs from any other."""
    there = one.is_file(), other.is_file()
    if not all(there):
        return any(there)
    if one.stat().st_size != other.stat().st_size:
        return True
    # Not filecmp, which remembers its answers by the files' times.
    with one.open("rb") as first, other.open("rb") as second:
        while block := first.read(1 << 20):
            if block != second.read(1 << 20):
                return True
    return False
