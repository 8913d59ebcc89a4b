"""The files that one side runs among: a copy of its commit's checkout, with the suite laid over it.

A build that has no checkout, and a suite from another repository, get a copy of the suite's own
surroundings instead.
"""

import json
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from pairbench.measure.processes.copying import Allowance, Collage
from pairbench.measure.processes.installed import Place, find_places
from pairbench.measure.worker.suites.own_code import HOMES
from pairbench.records.suite import Build, Suite
from pairbench.suite_files import CACHES, TEST_FOLDER, differ, files_of, is_within, walk

#: What a build in the user's checkout has left there is the working tree's code.
_BUILT = (".so", ".dylib", ".egg-info", ".dist-info")
_PROJECT_MARKS = (".git", "pyproject.toml", "setup.py")
#: A group has its own copy of the suite's files up to this size, and shares the side's others.
_LARGEST_COPY = 8 << 20


class View:
    def __init__(self, suite: Suite, build: Build, root: Path) -> None:
        """It is made in `root`, which must not be there yet."""
        self._suite, self._build, self.root = suite, build, root
        self._files = files = files_of(suite)
        self._checkout = Path(build.checkout) if build.checkout and suite.over_commits else None
        #: They stand for the top of the user's checkout, and for the suite's folder.
        self.top = root / files.home.name
        self.folder = self.top / suite.folder.resolve().relative_to(files.top)
        self.home = files.home
        self._collage = Collage(self.top)
        self._places: list[Place] = []
        #: The side's view, where this is a group's.
        self._shared: Path | None = None

    def make(self) -> None:
        self._link_neighbours()
        files, source = self._files, self._checkout or self._files.top
        products = self._build.products if self._checkout else ()
        if self._reaches_out:
            names = self._copy_checkout(source) if self._checkout else self._copy_surroundings()
            folder = "/".join(self.folder.relative_to(self.top).parts)
            self._places = find_places(self._build, source, names, folder)
            for place in self._places:
                if place.name:
                    self._install(place.name, place.built)
        else:
            self._link_all(source)
        for name in (".git", *products):
            if not (files.holds(name) or self._collage.has(name)) and (source / name).exists():
                self._collage.link(name, source / name)
        self._lay_suite()
        self._lend()

    def make_beside(self, side: "View") -> None:
        """With a copy of the suite alone, amid the files of the side's view."""
        self._link_neighbours()
        self._link_all(side.top)
        self._places, self._shared = side._places, side.top
        self._lay_suite()
        self._lend()

    def original(self, path: Path) -> Path:
        """The file that stays when the run is over, for one in this view."""
        if not path.is_relative_to(self.top):
            return self.home.parent / path.relative_to(self.root)
        name, files = str(path.relative_to(self.top)), self._files
        if files.holds(name):
            return files.top / name
        for place in self._places:
            if is_within(name, {place.name}):
                twin = place.built / os.path.relpath(name, place.name)
                if twin.exists():
                    return twin.resolve()
        return (self._checkout or files.top) / name

    def checkouts(self, builds: Iterable[tuple[Build, Build]]) -> list[str]:
        """This side's and the other's, where they are two. Head's copy of the suite proves both."""
        own = self._build.checkout if self._checkout and self._suite.home is None else None
        pairs = ({each.checkout for each in pair} for pair in builds)
        others = next((pair - {own} for pair in pairs if own in pair), ())
        return [os.path.realpath(each) for other in others for each in (own, other) if own and each]

    @cached_property
    def _reaches_out(self) -> bool:
        """An asv suite works in an empty folder, and finds the checkout only from its own path.

        Where it does not ask for that, links to the kept checkout save the time for a copy.
        """
        files = self._files
        code = (files.top / name for name in self._listing if name.endswith(".py"))
        return self._suite.runs_in_checkout or any(
            file.is_file() and b"__file__" in file.read_bytes() for file in code
        )

    @cached_property
    def _listing(self) -> list[str]:
        return self._files.listing()

    def _link_neighbours(self) -> None:
        """So that a relative path which leaves the repository still finds its file."""
        self.top.mkdir(parents=True)
        if os.access(self.home.parent, os.R_OK):
            for entry in self.home.parent.iterdir():
                if entry.name != self.top.name:
                    (self.root / entry.name).symlink_to(entry)

    def _copy_checkout(self, checkout: Path) -> list[str]:
        names = list(walk(checkout, skipped={*self._files.parts, *self._build.products}))
        for name in names:
            self._collage.copy(checkout, name)
        return names

    def _copy_surroundings(self) -> list[str]:
        """A script may lie in any folder, so what is too large, or is no project's, is linked."""
        files, allowance, names = self._files, Allowance(), []
        skipped = files.parts | files.ignored | files.generated
        is_project = any((files.top / mark).exists() for mark in _PROJECT_MARKS)
        holders = {source.partition("/")[0] for source in files.sources}
        entries = set(os.listdir(files.top)) - CACHES - skipped if "." not in skipped else ()
        for entry in sorted(entries, key=lambda entry: (entry not in holders, entry)):
            path = files.top / entry
            own = is_project or entry in holders
            if (taken := allowance.take(files.top, entry, skipped) if own else None) is not None:
                for name in taken:
                    self._collage.copy(files.top, name)
                names += taken
            else:
                self._collage.link(entry, path)
                code = path.glob("*/__init__.py") if entry == "src" else [path / "__init__.py"]
                names += [str(f.relative_to(files.top)) for f in (path, *code) if os.path.isfile(f)]
        return names

    def _link_all(self, source: Path) -> None:
        for entry in source.iterdir() if "." not in self._files.parts else ():
            self._collage.link(entry.name, entry)

    def _install(self, name: str, built: Path) -> None:
        """Make a package what the build has installed, and keep what else its folder holds."""
        path = self.top / name
        if self._files.holds(name) or built.name in CACHES:
            return
        if built.is_dir() and path.is_dir() and not path.is_symlink():
            for entry in built.iterdir():
                self._install(f"{name}/{entry.name}", entry)
            for entry in list(path.iterdir()) if self._checkout is None else ():
                if not (built / entry.name).exists() and _is_code(entry):
                    self._collage.remove(f"{name}/{entry.name}")
        elif built.is_dir() or path.is_dir() or differ(path, built):
            self._collage.link(name, built)

    def _lay_suite(self) -> None:
        files, collage = self._files, self._collage
        for part in files.parts - {"."}:
            if collage.has(part):
                collage.remove(part)
        for name in self._listing:
            self._copy(files.top, name)
        collage.make_folder(str(self.folder.relative_to(self.top)))
        if self._suite.runs_in_checkout:
            homes = {
                "packages": {p.package: p.homes(self.top) for p in self._places},
                "suite": [str(self.top / part) for part in files.parts],
            }
            collage.remove(name := str(self.folder.relative_to(self.top) / HOMES))
            (self.top / name).write_text(json.dumps(homes), encoding="utf-8")

    def _lend(self) -> None:
        """Suites download their data into the checkout, and no commit has those."""
        files, collage, allowance = self._files, self._collage, Allowance()
        for name in sorted(files.ignored, key=lambda name: (not files.holds(name), name)):
            if collage.has(name) or is_within(name, files.generated):
                continue
            if os.path.basename(name) in CACHES or not os.path.lexists(self.home / name):
                continue
            in_suite = files.holds(name)
            if not in_suite and (name.endswith(_BUILT) or not self._reaches_out):
                continue
            names = allowance.take(self.home, name, files.generated)
            if names is None:
                collage.link(name, self.home / name)
            elif not names and (self.home / name).is_dir():
                collage.make_folder(name)
            for each in names or ():
                if not collage.has(each) and (in_suite or not each.endswith(_BUILT)):
                    self._copy(self.home, each)

    def _copy(self, source: Path, name: str) -> None:
        if self._shared and (source / name).lstat().st_size > _LARGEST_COPY:
            self._collage.link(name, self._shared / name)
        else:
            self._collage.copy(source, name)


def _is_code(path: Path) -> bool:
    """A package's tests are often left out of its wheel, and benchmarks import them."""
    if path.is_dir():
        return not TEST_FOLDER.fullmatch(path.name) and any(path.rglob("*.py"))
    return path.suffix in (".py", ".pyc", ".so")
