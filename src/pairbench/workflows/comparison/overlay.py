"""What is laid over the sides' checkouts: the working tree's suite, and base's where it differs."""

import configparser
import glob
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path, PurePath

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.project.config.project import Project
from pairbench.project.config.suite_search import find_suite
from pairbench.project.git.ignored import is_clone
from pairbench.project.outputs import remembered_outputs
from pairbench.records.suite import Build, Source, Suite
from pairbench.suite_files import TEST_FILE, differ, files_of, is_within, walk
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.comparison.readers import Readers

Survey = Callable[[Plan, Suite], Readers]

_IMPORTED_TESTS = re.compile(rb"(?m)^\s*(?:from|import)\s+((?:\w+\.)*tests)\b")
#: Each step of a path in a string.
_SPELT = re.compile(rb"""(?<=["'/])[^"'/\s]+(?=["'/])""")
#: In a shell command, with or without quotes.
_WORD = re.compile(r"""(?<=["'])[^"']+(?=["'])|[^\s"'<>|;&=()]+""")


def with_overlay(plan: Plan, project: Project, survey: Survey) -> Plan:
    """asv runs only the working tree's suite, and so do the commands that store results as its."""
    if not plan.builds:
        return plan
    overlay = _Overlay(project, *plan.builds[0], partial(survey, plan))
    plan = replace(plan, suite=overlay.suite)
    if plan.kind != "gate":
        return plan
    return replace(plan, old_suite=overlay.old(tests=False), old_tests=overlay.old(tests=True))


class _Overlay:
    def __init__(
        self, project: Project, base: Build, head: Build, survey: Callable[[Suite], Readers]
    ) -> None:
        self._project, self._survey = project, survey
        self._checkouts = [Path(each.checkout) for each in (base, head) if each.checkout]
        suite = project.suite
        self._top = top = files_of(suite).top
        outputs = [os.path.relpath(path, top) for path in remembered_outputs(project)]
        self._placed = replace(
            suite,
            packages=tuple(sorted({p.partition(".")[0] for p in (*base.packages, *head.packages)})),
            ignored=tuple(sorted({*suite.ignored, *outputs})),
            over_commits=bool(self._checkouts)
            and (suite.over_commits or is_clone(top, self._checkouts[0])),
        )
        self._files = files_of(self._placed)
        #: Each side has its own copy of these, though the suite may be what they belong to.
        self._doubtful: list[str] = []

    @cached_property
    def suite(self) -> Suite:
        """The working tree's, with all that it turns out to need."""
        if not self._placed.over_commits:
            return self._placed
        inputs = [*self._imported_tests(), *self._pytest_settings(), *self._commands_files()]
        helpers = [name for name in self._stale(self._beside) if name.endswith(".py")]
        self._sort(helpers, inputs)
        data = self._stale(self._spelt_data())
        if data and (sources := tuple(self._may_read(data))):
            surveyed = (*self._files.parts, *inputs, *helpers, *data)
            readers = self._survey(replace(self._placed, sources=sources, inputs=surveyed))
            holds = files_of(replace(self._placed, inputs=tuple(inputs))).holds
            read = [name for name in data if name in readers]
            inputs += [name for name in read if all(map(holds, readers[name]))]
            self._sort([name for name in read if name not in inputs], inputs)
        return replace(self._placed, inputs=tuple(sorted(inputs)))

    def old(self, tests: bool) -> Suite | None:
        """Base's own copy of the benchmarks or of the ordinary tests, if that differs."""
        new = self.suite
        if not self._project.suite.over_commits or not self._checkouts:
            return None
        base, head = self._checkouts
        folder = base / new.folder.relative_to(self._top)
        wanted = (s for s in new.sources if (s.adapter == "tests" if tests else s.has_benchmarks))
        sources = [each for each in wanted if (folder / each.path).exists()]
        sources += () if tests else self._deleted_sources(folder)
        if not sources:
            return None
        edited = [name for name in self._doubtful if differ(base / name, head / name)]
        old = replace(
            new,
            folder=folder,
            sources=tuple(sources),
            inputs=(*new.inputs, *(name for name in edited if (base / name).exists())),
            top=base,
            home=self._top,
        )
        names = {*files_of(old).listing(), *files_of(new).listing()}
        differs = any(differ(base / name, self._top / name) for name in names)
        return old if differs else None

    def _sort(self, names: Sequence[str], inputs: list[str]) -> None:
        """A file that neither side has is no difference between them, and can be lent to both."""
        for name in names:
            is_new = not any((checkout / name).exists() for checkout in self._checkouts)
            (inputs if is_new else self._doubtful).append(name)

    def _stale(self, names: Sequence[str]) -> list[str]:
        """Those that a side does not have as the working tree does."""
        return [n for n in names if any(differ(c / n, self._top / n) for c in self._checkouts)]

    @cached_property
    def _code(self) -> bytes:
        """Of the benchmarks, and of all that they could import from the suite."""
        files = self._files
        names = (n for n in files.listing() if n in files.sources or not TEST_FILE.search(n))
        paths = (self._top / name for name in names if name.endswith(".py"))
        return b"\n".join(path.read_bytes() for path in paths if path.is_file())

    @cached_property
    def _others(self) -> list[str]:
        """The working tree's files outside the suite and the installed packages."""
        files, packages = self._files, set(self._placed.packages)
        names = walk(self._top, skipped=files.parts | files.ignored | files.generated)
        return [name for name in names if packages.isdisjoint(name.removesuffix(".py").split("/"))]

    @cached_property
    def _beside(self) -> list[str]:
        """Files beside a benchmark whose folder does not say that it holds only tests."""
        project = os.path.relpath(self._placed.folder, self._top)
        alone = self._files.parts.intersection(self._files.sources)
        folders = {os.path.dirname(name) for name in alone if name.endswith(".py")} - {"", project}
        return [name for name in self._others if is_within(name, folders)] if folders else []

    def _spelt_data(self) -> list[str]:
        """The data that the suite has a way to name. Any other file stays each side's own."""
        words, beside = set(map(os.fsdecode, _SPELT.findall(self._code))), set(self._beside)

        def is_spelt(name: str) -> bool:
            stem, suffix = os.path.splitext(os.path.basename(name))
            return not words.isdisjoint([*name.split("/"), stem, f"*{suffix}"])

        data = (name for name in self._others if not name.endswith(".py"))
        return [name for name in data if name in beside or is_spelt(name)]

    def _may_read(self, data: Sequence[str]) -> Iterator[Source]:
        """All benchmarks. To run all tests takes long, so only those that name a file or folder."""
        yield from (source for source in self._placed.sources if source.has_benchmarks)
        steps = {os.fsencode(step) for name in data for step in name.split("/")}
        for source in (each for each in self._placed.sources if each.adapter == "tests"):
            code = (self._top / name for name in self._files.listing() if name.endswith(".py"))
            naming = [
                os.path.relpath(file, self._placed.folder)
                for file in code
                if file.is_file() and not steps.isdisjoint(_SPELT.findall(file.read_bytes()))
            ]
            if len(naming) == 1 and naming[0] in source.paths:
                yield Source(source.adapter, naming[0], source.arguments)
            elif naming:
                yield source

    def _imported_tests(self) -> Iterator[str]:
        """Benchmarks borrow their inputs from the tests' helpers."""
        roots = [self._project.source_dir, self._project.source_dir / "src", self._top]
        for module in set(map(os.fsdecode, _IMPORTED_TESTS.findall(self._code))):
            for folder in (root / module.replace(".", "/") for root in roots):
                if folder.is_dir() and folder.is_relative_to(self._top):
                    yield str(folder.relative_to(self._top))

    def _pytest_settings(self) -> Iterator[str]:
        """These files hold much else, so a side keeps its own unless pytest's part differs."""
        tests = (name for name, source in self._files.sources.items() if source.uses_pytest)
        for folder in {folder for name in tests for folder in PurePath(name).parents}:
            for name in (folder / file for file in ("pyproject.toml", "tox.ini", "setup.cfg")):
                ours = _pytest_part(self._top / name)
                if any(_pytest_part(checkout / name) != ours for checkout in self._checkouts):
                    yield str(name)

    def _commands_files(self) -> Iterator[str]:
        """The scripts and inputs that a command names, where base has no copy of its own."""
        suite = self._placed
        texts = (text for s in suite.sources if s.adapter == "commands" for text in s.arguments)
        for word in {word for text in texts for word in _WORD.findall(text)}:
            for path in {word, *glob.glob(word, root_dir=suite.folder)}:
                name = os.path.relpath(suite.folder / path, self._top)
                is_ours = not name.startswith("..") and not is_within(name, self._files.ignored)
                is_ours = is_ours and os.path.exists(self._top / name)
                if is_ours and not (self._checkouts[0] / name).exists():
                    yield name

    def _deleted_sources(self, copy: Path) -> Iterator[Source]:
        """The files of benchmarks that only base's `copy` of the suite's folder has."""
        suite = self._placed
        arguments = next((s.arguments for s in suite.sources if s.adapter == "pytest"), ())
        for folder in self._project.searched:
            name = os.path.relpath(folder, suite.folder)
            code = (each for each in walk(copy, name) if each.endswith(".py"))
            if not all(os.path.exists(f"{suite.folder}/{each}") for each in code):
                with suppress(UserError):
                    found = find_suite(copy, [] if name == "." else [name], pytest_args=arguments)
                    yield from (s for s in found.sources if not (suite.folder / s.path).exists())


def _pytest_part(file: Path) -> object:
    """None for a file that has none, or that pytest could not read either."""
    with suppress(OSError, ValueError, AttributeError, configparser.Error):
        text = file.read_text(encoding="utf-8-sig")
        if "pytest" not in text:
            return None
        if file.suffix == ".toml":
            return tomllib.loads(text).get("tool", {}).get("pytest")
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
        return [dict(parser[name]) for name in ("pytest", "tool:pytest") if name in parser] or None
    return None
