"""What is measured in place of benchmarks: ordinary tests, imports and commands."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from pairbench.errors import UserError
from pairbench.project.config.suite_search import own_files
from pairbench.records.suite import Source, Suite
from pairbench.suite_files import TEST_FILE, TEST_FOLDER, files_of

_DEFINES_TEST = re.compile(rb"(?m)^\s*(async\s+)?def\s+test|^class\s.*Test")


def stand_ins(
    suite: Suite,
    tests: Sequence[Path],
    imports: Sequence[str],
    commands: Sequence[str],
    pytest_args: Sequence[str],
) -> Iterator[Source]:
    """Their sources, for a suite that lies in `suite.folder`."""
    paths = list(dict.fromkeys(path.resolve() for path in tests))
    for path in paths:
        if not any(other in path.parents for other in paths):
            yield _tests(suite, path, _named_tests(suite, path), pytest_args)
    for adapter, names in ("imports", imports), ("commands", commands):
        if names:
            yield Source(adapter, ".", tuple(dict.fromkeys(names)), files=())


def usual_stand_ins(suite: Suite, pytest_args: Sequence[str]) -> tuple[tuple[Source, ...], str]:
    """For a project with no benchmarks: the import of its packages, and its tests. And a note."""
    sources = [Source("imports", ".", files=())]
    if not (files := _test_files(suite, suite.folder)):
        return tuple(sources), (
            "Found no benchmarks and no tests, so only the project's import is judged. "
            "Use --tests, --command or --suite to measure more."
        )
    sources.append(_tests(suite, suite.folder, files, pytest_args))
    place = os.path.relpath(os.path.commonpath(files), suite.folder)
    found = f"the test file {place}" if len(files) == 1 else f"{len(files)} test files in {place}/"
    return tuple(sources), (
        f"Found no benchmarks, and {found}. Judging the tests that reach the change, and the "
        "import of each package that the project installs."
    )


def _tests(suite: Suite, path: Path, files: Sequence[Path], arguments: Sequence[str]) -> Source:
    name, *names = (os.path.relpath(each, suite.folder) for each in (path, *files))
    return Source("tests", name, tuple(arguments), tuple(names))


def _named_tests(suite: Suite, path: Path) -> list[Path]:
    file, separator, test = str(path).partition("::")
    if separator and not path.exists():
        name = shlex.quote(os.path.relpath(file))
        raise UserError(
            f"--tests takes files and folders. Name the file, and select the test: --tests {name} "
            f"--bench {shlex.quote(re.escape(test))}"
        )
    if not path.is_dir() and not (path.is_file() and path.suffix == ".py"):
        raise UserError(f"the tests {path} are neither a folder nor a Python file; check the path")
    if not path.is_relative_to(top := files_of(suite).top):
        raise UserError(f"the tests {path} are outside {top}; name tests of this project")
    if files := [path] if path.is_file() else _test_files(suite, path):
        return files
    raise UserError(
        f"{path} holds no file named test_*.py or *_test.py; give --tests for each file of tests"
    )


def _test_files(suite: Suite, folder: Path) -> list[Path]:
    """pytest decides what is run. These are only the files that both sides get one copy of."""
    files = [file for file in own_files(folder, suite.not_suite) if file.is_file()]
    named = [file for file in files if TEST_FILE.search(file.name) or file.name == "tests.py"]
    # A module such as t_test.py may be the project's own code, which each side must keep.
    named = [f for f in named if f.name.startswith("test") or _DEFINES_TEST.search(f.read_bytes())]
    return named or (files if TEST_FOLDER.fullmatch(folder.name) and folder != suite.folder else [])
