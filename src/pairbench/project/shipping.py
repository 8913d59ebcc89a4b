"""A project as two archives, for a machine that shares no file system with this one.

One holds the suite, the config and the files around them. The other is a git repository with just
what a build of some commits can consult. `git bundle` would carry every old file, and cannot be
made from a shallow clone.
"""

import io
import json
import os
import shutil
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.project.builds.cache import digest
from pairbench.project.config.project import Project, load_project
from pairbench.project.git.command import GITLINK, ask, git, git_path
from pairbench.project.git.revisions import Repository
from pairbench.project.git.working_tree import find_snapshot, is_tooling
from pairbench.records.run import Side

#: Holds the config's path within the archive.
_POINTER = "config"
_FILES = "files"
_REPOSITORY = "repository"


def pack_files(project: Project, ignore: Sequence[Path] = ()) -> bytes:
    """The whole suite, and what git does not ignore of the checkout that holds the config."""
    checkout = ask(project.root, "rev-parse", "--show-toplevel")
    top = Path(os.path.commonpath([checkout or project.root, project.suite_dir]))
    outputs = [project.env_dir, project.state_dir, project.results_dir, project.html_dir]
    left_out = {path for path in outputs if not project.suite_dir.is_relative_to(path)}
    left_out |= {project.path, *(path.resolve() for path in ignore)}
    files = {*_suite_files(project.suite_dir, left_out), *_surroundings(project, checkout)}
    config = Path(_FILES, project.path.relative_to(top))
    suite = os.path.relpath(project.suite_dir, project.root)
    document = json.dumps(project.document | {"version": 1, "benchmark_dir": suite})
    stream = io.BytesIO()
    # Links are followed, as their targets are not on the other machine.
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=1, dereference=True) as archive:
        for file in sorted(files):
            if file.is_file() and left_out.isdisjoint([file, *file.parents]):
                archive.add(file, Path(_FILES, file.relative_to(top)))
        for name, content in ((str(config), document.encode()), (_POINTER, bytes(config))):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def _suite_files(suite: Path, left_out: set[Path]) -> Iterator[Path]:
    for folder, inner, names in os.walk(suite, followlinks=True):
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
    if side.commit:
        return side
    snapshot = find_snapshot(project, side.tree or "")
    if snapshot is None:
        raise UserError("the snapshot of the working tree is gone; run the command again")
    return replace(side, commit=snapshot.commit)


def pack_code(project: Project, sides: Sequence[Side]) -> bytes:
    """The files of `sides`, with the commits and tags from which a build may take its version."""
    snapshots = [find_snapshot(project, side.tree or "") for side in sides if not side.commit]
    stores = [snapshot.objects for snapshot in snapshots if snapshot]
    commits = [str(as_commit(project, side).commit) for side in sides]
    stream = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="pairbench-") as folder:
        _extract(Repository(project).path, commits, Path(folder), stores)
        with tarfile.open(fileobj=stream, mode="w") as archive:
            archive.add(folder, _REPOSITORY)
    return stream.getvalue()


def _extract(source: Path, commits: Sequence[str], target: Path, stores: Sequence[Path]) -> None:
    target.mkdir(parents=True, exist_ok=True)
    hashing = git(source, "rev-parse", "--show-object-format")
    git(target, "init", "--quiet", "--template=", f"--object-format={hashing}")
    folders = ":".join(map(str, [git_path(source, "objects"), *stores]))
    borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": folders}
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
    config = folder / os.fsdecode((folder / _POINTER).read_bytes())
    document = json.loads(config.read_bytes())
    places = {
        "repo": folder / _REPOSITORY,
        "env_dir": cache / digest(document.get("project")),
        "results_dir": folder / "results",
        "html_dir": folder / "html",
    }
    config.write_text(json.dumps(document | {key: str(path) for key, path in places.items()}))
    # The engine lets a suite reach, by relative paths, up to the top of its checkout.
    (folder / _FILES / ".git").touch()
    return load_project(config)
