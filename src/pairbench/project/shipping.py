"""A project as two archives, for a machine that shares no file system with this one.

One holds the `Project` record, the suite and the files around it. The other is a git repository
with just what a build of some commits can consult. `git bundle` would carry every old file, and
cannot be made from a shallow clone.
"""

import io
import os
import shutil
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pairbench.project.builds.suite_requirements import suite_requirements
from pairbench.project.cache_keys import cache_key
from pairbench.project.config.project import Project
from pairbench.project.git.command import GITLINK, ask, git, git_path, init_repository, reading_also
from pairbench.project.git.revisions import Repository
from pairbench.project.git.working_tree import commit_of, is_tooling, snapshot_stores
from pairbench.records.run import Side
from pairbench.suite_files import files_of

_RECORD = "project.json"
_FILES = "files"
_REPOSITORY = "repository"


def pack_files(project: Project, ignore: Sequence[Path] = ()) -> bytes:
    """The record, the whole suite, and what git does not ignore of the config's checkout."""
    checkout = ask(project.root, "rev-parse", "--show-toplevel")
    suite = project.suite
    top = Path(os.path.commonpath([checkout or project.root, suite.folder]))
    left_out = {path for path in project.generated_dirs if not suite.folder.is_relative_to(path)}
    left_out |= {path.resolve() for path in ignore}
    files = set(_surroundings(project, checkout))
    for part in (files_of(suite).top / name for name in files_of(suite).parts):
        # Unlike the suite's listing, with the data that git ignores.
        files |= {part, *_files_below(part, left_out)}
    # Finding them may take the working tree, which the other machine will not have.
    needs = tuple(suite_requirements(project))
    recipe = replace(project.recipe, suite_needs=needs, extras=(), groups=())
    record = msgspec.json.encode(
        replace(project, recipe=recipe, repo=""),
        enc_hook=lambda path: os.path.relpath(path, top),
    )
    stream = io.BytesIO()
    # Links are followed, as their targets are not on the other machine.
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=1, dereference=True) as archive:
        for file in sorted(files):
            if file.is_file() and left_out.isdisjoint([file, *file.parents]):
                archive.add(file, Path(_FILES, file.relative_to(top)))
        entry = tarfile.TarInfo(_RECORD)
        entry.size = len(record)
        archive.addfile(entry, io.BytesIO(record))
    return stream.getvalue()


def _files_below(part: Path, left_out: set[Path]) -> Iterator[Path]:
    for folder, inner, names in os.walk(part, followlinks=True):
        here = Path(folder)
        inner[:] = [n for n in inner if here / n not in left_out and not is_tooling(here / n)]
        # A link to a folder above would never end.
        inner[:] = [n for n in inner if not here.resolve().is_relative_to((here / n).resolve())]
        yield from (here / name for name in names if name != ".git")


def _surroundings(project: Project, checkout: str | None) -> Iterator[Path]:
    """Build commands may name files beside the config, and benchmarks read data above the suite."""
    if checkout is None:
        yield from (path for path in project.root.iterdir() if not path.name.startswith("."))
        return
    top = Path(checkout)
    for name in git(top, "ls-files", "-z", "--cached").split("\0"):
        yield top / name
    for name in git(top, "ls-files", "-z", "--others", "--exclude-standard").split("\0"):
        if not any(is_tooling(top / folder) for folder in Path(name).parents[:-1]):
            yield top / name


def as_commit(project: Project, side: Side) -> Side:
    """A side that another machine can check out: uncommitted edits become their snapshot."""
    return replace(side, commit=commit_of(project, side))


def pack_code(project: Project, sides: Sequence[Side]) -> bytes:
    """The files of `sides`, with the commits and tags from which a build may take its version."""
    stores = snapshot_stores(project, *sides)
    commits = [commit_of(project, side) for side in sides]
    stream = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="pairbench-") as folder:
        _extract(Repository(project).path, commits, Path(folder), stores)
        with tarfile.open(fileobj=stream, mode="w") as archive:
            archive.add(folder, _REPOSITORY)
    return stream.getvalue()


def _extract(source: Path, commits: Sequence[str], target: Path, stores: Sequence[Path]) -> None:
    init_repository(target, like=commits[0])
    borrowed = reading_also([git_path(source, "objects"), *stores])
    tags = git(source, "for-each-ref", "--format=%(refname) %(objectname)", "refs/tags")
    refs = [line.split(" ") for line in tags.split("\n") if line]
    objects = [
        git(source, "rev-list", *commits, "--tags", "--", variables=borrowed),
        git(source, "rev-list", "--objects", "--no-walk", *commits, "--", variables=borrowed),
        *(name for _, name in refs),
    ]
    listing = "".join(f"{line}\n" for line in objects)
    git(target, "pack-objects", "-q", ".git/objects/pack/pack", stdin=listing, variables=borrowed)
    git(target, "update-ref", "--stdin", stdin="".join(f"create {r} {n}\n" for r, n in refs))
    if (shallow := git_path(source, "shallow")).exists():
        shutil.copy(shallow, target / ".git")
    for path, wanted in _submodules(source, commits, borrowed).items():
        _extract(source / path, wanted, target / path, stores)


def _submodules(
    source: Path, commits: Sequence[str], borrowed: dict[str, str]
) -> dict[str, list[str]]:
    """The commits that this checkout has of each. A build fetches the others from their URLs."""
    found = defaultdict(list)
    for commit in commits:
        for entry in git(source, "ls-tree", "-r", "-z", commit, variables=borrowed).split("\0"):
            about, _, path = entry.partition("\t")
            if about.startswith(GITLINK) and (source / path / ".git").exists():
                inner = about.split(" ")[2]
                if ask(source / path, "cat-file", "-e", inner, variables=borrowed) is not None:
                    found[path].append(inner)
    return found


def unpack(archives: Sequence[bytes], folder: Path, cache: Path) -> Project:
    """The project in `folder`, with its environments under `cache`, where they outlive it."""
    for archive in archives:
        with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
            # As an attribute, since the `filter` argument came only with Python 3.11.4.
            opened.extraction_filter = getattr(tarfile, "data_filter", None)
            opened.extractall(folder)
    # The engine lets a suite reach, by relative paths, up to the top of its checkout.
    (folder / _FILES).mkdir(exist_ok=True)
    (folder / _FILES / ".git").touch()
    project = msgspec.json.decode(
        (folder / _RECORD).read_bytes(),
        type=_Shipped,
        dec_hook=lambda _, path: Path(os.path.normpath(folder / _FILES / path)),
    )
    return replace(
        Project(**msgspec.structs.asdict(project)),
        repo=folder / _REPOSITORY,
        state_dir=cache / cache_key(project.name),
        results_dir=folder / "results",
    )


class _Shipped(Project, frozen=True, kw_only=True):
    """msgspec cannot tell a path from a URL, and neither is of use on another machine."""

    repo: str
