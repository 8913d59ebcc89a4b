"""Finding a project's pytest benchmarks and pyperf scripts, by reading files and running none."""

import contextlib
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from pairbench.errors import UserError
from pairbench.project.config.suite_kinds import Kinds
from pairbench.project.git.command import git
from pairbench.records.suite import Source, Suite

# Folders of other people's code, for a search that git cannot guide.
_FOREIGN = frozenset({"__pycache__", "node_modules", "site-packages", "build", "dist"})
# The search passes over these, whose benchmarks are not the project's own.
_NOT_OWN = frozenset({"vendor", "vendored", "_vendor", "third_party", "fixtures", "testdata"})
_PLACES_NAMED = 3

_EXAMPLES = """\
Measure without any, by --tests PATH, --import MODULE or --command TEXT. Or name yours with
--suite PATH, or write one of these.

  A pytest test that takes the `benchmark` fixture:

      def test_sort(benchmark):
          benchmark(sorted, range(1000))

  A pyperf script:

      import pyperf
      pyperf.Runner().bench_func("sort", sorted, range(1000))

  An asv function, in a folder that an asv.conf.json names:

      def time_sort():
          sorted(range(1000))"""


class NoBenchmarks(UserError):
    """The search of a whole project found none."""


def find_suite(
    folder: Path,
    named: Sequence[str] = (),
    *,
    pytest_args: Sequence[str] = (),
    relative_to: Path | None = None,
    not_suite: Sequence[Path] = (),
    asv_folder: Path | None = None,
) -> Suite:
    """The benchmarks in the `named` files and folders or, with none named, anywhere in `folder`.

    A script's name may be followed by its own arguments. `asv_folder` is the config's.
    """
    folder = folder.resolve()
    kinds = Kinds(folder)
    found: dict[tuple[Path, tuple[str, ...]], str] = {}
    for text in named:
        path, arguments = _split(text, relative_to or folder)
        if path.is_dir():
            files = list(_python_files(path, not_suite))
            inside = kinds.among(files)
            # Beside tests, a helper may well have a name such as `time_it`.
            if path == asv_folder or (not inside and kinds.is_asv(files)):
                inside[path] = "asv"
            if not inside:
                raise UserError(f"no benchmarks in {text}. {_EXAMPLES}")
        else:
            inside = {path: kinds.of_named(path)}
            if asv_folder and path.is_relative_to(asv_folder) and _is_only_asv(kinds, path):
                raise UserError(
                    f"{text} is a module of an asv suite. Name the suite's folder, and select "
                    f"the module: --suite {shlex.quote(str(asv_folder))} --bench {path.stem}"
                )
        found |= {(file, arguments): adapter for file, adapter in inside.items()}
    if not named:
        inside = kinds.among(own_files(folder, not_suite))
        found = {(file, ()): adapter for file, adapter in inside.items()}
        if not found:
            raise NoBenchmarks(f"no benchmarks in {folder}. {_EXAMPLES}")

    _check_asv_folders([path for (path, _), adapter in found.items() if adapter == "asv"])
    folder = _holder(folder, [path for path, _ in found])
    sources = [
        Source(
            adapter=adapter,
            path=os.path.relpath(path, folder),
            arguments=(*pytest_args, *arguments) if adapter == "pytest" else arguments,
        )
        for (path, arguments), adapter in found.items()
    ]
    return Suite(folder=folder, sources=tuple(sources), not_suite=tuple(not_suite))


def _is_only_asv(kinds: Kinds, path: Path) -> bool:
    return not kinds.among([path]) and kinds.is_asv([path])


def _check_asv_folders(folders: Sequence[Path]) -> None:
    if len(folders) > 1:
        raise UserError(
            f"{folders[0]} and {folders[1]} are both asv suites, whose cases could get the same "
            "ids. Name a folder that holds both, or measure each in a run of its own"
        )
    if folders and not (folders[0] / "__init__.py").is_file():
        raise UserError(f"{folders[0]} has no __init__.py, so it is no asv suite; create one")


def describe(suite: Suite) -> str:
    """One line that says what the search found."""
    parts = []
    for adapter, noun in (("pytest", "pytest file"), ("pyperf", "pyperf script")):
        paths = [Path(source.path) for source in suite.sources if source.adapter == adapter]
        if len(paths) == 1:
            parts.append(f"the {noun} {paths[0]}")
        elif paths:
            places = list(dict.fromkeys(f"{path.parent}/" for path in paths))
            more = len(places) - _PLACES_NAMED
            shown = ", ".join(places[:_PLACES_NAMED]) + (f" and {more} more" if more > 0 else "")
            parts.append(f"{len(paths)} {noun}s in {shown}")
    return f"Found benchmarks: {'; '.join(parts)}. Use --suite to choose others."


def _split(text: str, start: Path) -> tuple[Path, tuple[str, ...]]:
    """A path, which may hold spaces, or else a path and arguments as a shell would split them."""
    choices = [[text]]
    with contextlib.suppress(ValueError):
        choices.append(shlex.split(text))
    for words in filter(None, choices):
        path = start / os.path.expanduser(words[0])
        if os.path.isdir(path) or (os.path.isfile(path) and path.suffix == ".py"):
            return path.resolve(), tuple(words[1:])
    if "::" in text:
        file, _, test = text.partition("::")
        advice = f"--suite {shlex.quote(file)} --bench {shlex.quote(re.escape(test))}"
        raise UserError(f"the suite {text} names a test. Name its file, and select it: {advice}")
    raise UserError(
        f"the suite {text} is neither a folder nor a Python file in {start}. "
        "Name an asv folder, or pytest tests or pyperf scripts as files or folders"
    )


def own_files(folder: Path, not_suite: Sequence[Path]) -> list[Path]:
    """The Python files that git tracks or would track, which leaves out submodules and builds."""
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return list(_python_files(folder, not_suite))
    listed = git(folder, "ls-files", "-z", "-co", "--exclude-standard", "--", "*.py")
    paths = [folder / name for name in sorted(set(listed.split("\0")) - {""})]
    return [
        path
        for path in paths
        if not any(
            part.startswith(".") or part in _NOT_OWN or part == "site-packages"
            for part in path.relative_to(folder).parts
        )
        and not any(map(path.is_relative_to, not_suite))
    ]


def _python_files(folder: Path, not_suite: Sequence[Path]) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in _FOREIGN
            and Path(parent, name) not in not_suite
            and not Path(parent, name, "pyvenv.cfg").exists()
        )
        yield from (Path(parent, name) for name in sorted(files) if name.endswith(".py"))


def _holder(folder: Path, paths: list[Path]) -> Path:
    """The project's folder, unless the benchmarks lie outside its repository."""
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    outside = [path for path in paths if not path.is_relative_to(top)]
    if not outside:
        return folder
    if len(outside) < len(paths):
        raise UserError(
            f"{outside[0]} is outside {top}, and other benchmarks are inside. "
            "Measure it in a run of its own"
        )
    # One level up, so that a script's id holds its folder's name however many are chosen.
    return Path(os.path.commonpath([path.parent.parent for path in paths]))
