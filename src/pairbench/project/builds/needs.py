"""What one commit needs beside itself: its siblings, built from its checkout, and the rest."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import Distribution
from pathlib import Path
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pairbench.errors import BuildError
from pairbench.project.builds.cells import VENV_TYPES
from pairbench.project.builds.declared.groups import Groups
from pairbench.project.builds.declared.lines import as_requirement, name_of, path_in
from pairbench.project.builds.declared.locks import (
    Locks,
    choose,
    exact_version,
    pins_among,
    read_locks,
)
from pairbench.project.builds.declared.sources import (
    IN_CHECKOUT,
    Sources,
    is_package,
    listed_requirements,
    own_path,
    unbuilt_requirements,
    with_url,
)
from pairbench.project.builds.dependencies import Order
from pairbench.project.builds.environment_files import versions
from pairbench.project.builds.shell import Shell
from pairbench.project.builds.template import Template
from pairbench.project.builds.wheels import Wheel, applicable
from pairbench.project.config.pyproject import PYPROJECT, parse_toml, table_in
from pairbench.suite_files import is_within

#: The oldest releases that the workers can run a suite with, whatever a commit has locked.
_RUNNERS = ("pytest>=7", "pytest-benchmark>=4", "pyperf>=2", "asv_runner>=0.2.1")
_LISTS = re.compile(r"bench.*|perf.*|codspeed|test.*|dev")


class Needs:
    """A sibling is a package that the project takes by a path. No index is asked for its name."""

    def __init__(
        self, shell: Shell, template: Template, checkout: Path, build: Callable[[Path], Wheel]
    ) -> None:
        self._shell, self._template, self._checkout, self._build = shell, template, checkout, build
        self._project = project = shell.project
        self._source = Path(os.path.normpath(checkout / project.recipe.subdir))
        self._sources = Sources(checkout, self._source)
        self._locks = read_locks(
            dict.fromkeys([self._sources.root, self._source]), template.markers
        )
        for name, (locked, *_) in list(self._locks.items()):
            if path := path_in(locked.url):
                self._sources.paths.setdefault(name, path)
                del self._locks[name]
        #: What each folder gave; None for one that is no package.
        self._wheels: dict[Path, Wheel | None] = {}
        self._expanded: set[tuple[Path, str]] = set()
        self._own: set[str] = set()
        self._firm: list[Requirement] = []
        self._for_suite: list[Requirement] = []

    @property
    def siblings(self) -> list[Wheel]:
        return [wheel for path, wheel in self._wheels.items() if wheel and path != self._source]

    def is_sibling(self, name: str) -> bool:
        """A version that the user has pinned wins, even over the repository's own."""
        name = canonicalize_name(name)
        return name in self._sources.paths and name not in self._template.pins

    def gather(self, wheel: Wheel | None, suite_needs: Iterable[str]) -> None:
        """Build the siblings that the project, whose wheel this is, and its suite ask for."""
        source, sources = self._source, self._sources
        self._wheels[source] = wheel
        self._own = {wheel.name} if wheel else set()
        sources.paths |= dict.fromkeys(self._own, source)
        listed = self._applicable(map(str, listed_requirements(source)))
        by_path = [each for each in listed if path_in(each.url)]
        is_silent = not (wheel and is_package(source)) and not unbuilt_requirements(source)
        # A root that is no package and names no dependencies stands for its whole workspace.
        members = sources.members if is_silent and source == sources.root else ()
        for path in [*self._given_paths(), *members]:
            self._take(path, ())
        # A requirements.txt or a lock file is all that some projects have to say what they need.
        if is_silent and not listed and not (source / PYPROJECT).exists():
            listed = list(map(Requirement, self._locks))
        if self._project.recipe.asv is None:
            self._add(listed if is_silent else by_path, source, self._for_suite)
        if wheel or self._project.recipe.install_command is None:
            self._take(source, ())
        for requirement in self._applicable(suite_needs):
            if requirement.url and requirement.url.startswith(IN_CHECKOUT):
                given = self._checkout / unquote(requirement.url.removeprefix(IN_CHECKOUT))
                # The commit may be older than this package, or keep it elsewhere.
                path = sources.paths.setdefault(canonicalize_name(requirement.name), given)
                if path.exists():
                    self._take(path, requirement.extras)
            else:
                self._add([requirement], source, self._for_suite)

    def gather_for(self, installed: Mapping[str, Distribution]) -> bool:
        """The siblings that other packages ask for. False if there are no more."""
        before = len(self._expanded)
        for name, dist in installed.items():
            texts = [] if name in self._sources.paths else dist.requires or []
            named = [text for text in texts if self.is_sibling(re.split(r"[^\w.-]", text)[0])]
            self._add(self._applicable(named), self._source, self._firm)
        return len(self._expanded) > before

    def order(self) -> Order:
        """What is to come from elsewhere."""
        template = self._template
        locks = self._pins_in_lists | self._locks
        present = versions(Path(template.prefix))
        # pip must not replace what conda has installed.
        fixed = {"pip", *template.pins, *(() if self._shell.cell.tool in VENV_TYPES else present)}
        given = filter(None, (as_requirement(t, Path()) for t in self._project.recipe.requirements))
        firm = [*self._firm, *given, *map(Requirement, _RUNNERS)]
        locked = choose(locks, firm)
        # Among versions for extras that exclude each other, the suite's requirements decide.
        locked |= choose(locks, [*firm, *self._for_suite])
        own = {name for name in self._sources.paths if self.is_sibling(name)}
        locked = {name: each for name, each in locked.items() if name not in fixed | own}
        requires = [*self._firm, *self._for_suite, *map(Requirement, present.keys() & locked)]
        wanted = [
            with_url(each, None) if canonicalize_name(each.name) in locked else each
            for each in requires
            if canonicalize_name(each.name) not in own
        ]
        return Order(
            requires=sorted({str(each): each for each in wanted}.values(), key=str),
            locked=locked,
            own=sorted(own),
            has_siblings=bool(own - self._own),
        )

    @property
    def _pins_in_lists(self) -> Locks:
        """Where the suite's requirements pin a package, this commit's own pin of it counts."""
        pinned = {canonicalize_name(each.name) for each in self._for_suite if exact_version(each)}
        document, recipe = parse_toml(self._source / PYPROJECT), self._project.recipe
        named = set(map(canonicalize_name, [*(recipe.extras or ()), *(recipe.groups or ())]))
        lists = [*table_in(document, "project.optional-dependencies").items()]
        lists += Groups(document, self._source).readable().items() if pinned else ()
        texts = (
            text
            for name, texts in lists
            if canonicalize_name(name) in named or _LISTS.fullmatch(name.lower())
            for text in texts
        )
        requirements = filter(None, (as_requirement(text, self._source) for text in texts))
        pins = pins_among(requirements, self._template.markers)
        return {name: each for name, each in pins.items() if name in pinned}

    def _given_paths(self) -> list[Path]:
        """Those of `--with` and of the matrix. A commit that lacks one gets the working tree's."""
        words = (word for arguments in self._shell.cell.installs for word in arguments)
        inside = filter(None, (own_path(self._project, word) for word in words))
        return [Path(self._project.repo, path) for path in inside]

    def _applicable(self, texts: Iterable[str], extra: str = "") -> list[Requirement]:
        return applicable(texts, self._template.markers, extra)

    def _add(self, requirements: list[Requirement], folder: Path, into: list[Requirement]) -> None:
        sources = self._sources
        for requirement in requirements:
            name = canonicalize_name(requirement.name)
            if path := path_in(requirement.url):
                sources.paths.setdefault(name, Path(os.path.normpath(folder / path)))
            if self.is_sibling(name):
                self._take(sources.paths[name], requirement.extras)
            else:
                urls = self._applicable(map(str, sources.urls.get(name, ())))
                into.append(with_url(requirement, urls[0].url) if urls else requirement)

    def _take(self, path: Path, extras: Iterable[str]) -> None:
        """One of the repository's packages, and all that it needs."""
        path = self._in_checkout(path)
        wheel = self._wheel_of(path)
        for extra in ("", *extras):
            if (path, extra) not in self._expanded:
                self._expanded.add((path, extra))
                texts = wheel.requires if wheel else map(str, unbuilt_requirements(path))
                self._add(self._applicable(texts, extra), path, self._firm)

    def _in_checkout(self, path: Path) -> Path:
        """A path into the user's checkout means the commit's, and one out of it the user's."""
        repo = self._project.repo
        if not isinstance(repo, Path):
            return path
        if path.is_relative_to(repo) and not path.is_relative_to(self._project.state_dir):
            own = self._checkout / path.relative_to(repo)
            return own if own.exists() else path
        inside = os.path.relpath(path, self._checkout)
        is_lent = inside.startswith("..") or is_within(inside, self._project.suite.ignored)
        return Path(os.path.normpath(repo / inside)) if is_lent and not path.exists() else path

    def _wheel_of(self, path: Path) -> Wheel | None:
        if path not in self._wheels:
            if not path.exists():
                where = os.path.relpath(path, self._checkout)
                raise BuildError(f"it depends on the package in {where}, which it does not have")
            self._sources.read(path)
            wheel = None if path.is_dir() and is_package(path) is False else self._build(path)
            self._wheels[path] = wheel
            self._sources.paths[wheel.name if wheel else canonicalize_name(name_of(path))] = path
        return self._wheels[path]
