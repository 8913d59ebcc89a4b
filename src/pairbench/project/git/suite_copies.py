"""The suite as another commit has it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.project.config.project import Project
from pairbench.project.folder_cache import FolderCache
from pairbench.project.git.command import git, reading_also
from pairbench.project.git.revisions import Repository
from pairbench.project.git.working_tree import is_tooling, snapshot_stores
from pairbench.records.run import Side
from pairbench.records.suite import Source, Suite

#: Checkouts kept: those of a few branches' bases.
_KEEP = 4


def changed_suite_files(project: Project, base: Side, head: Side | None = None) -> list[str]:
    """The suite's files that differ from `base` to `head`, which is by default the working tree.

    They are relative to the suite's folder. A suite outside the repository has none.
    """
    repository, suite = Repository(project), project.suite
    if not _is_in(repository, suite):
        return []
    head = head or repository.working_tree()
    listing = git(
        suite.folder,
        *("diff-tree", "-r", "-z", "--name-only", "--relative", str(base.tree), str(head.tree)),
        variables=reading_also(snapshot_stores(project, base, head)),
    )
    generated = set(project.generated_dirs) - {suite.folder, *suite.folder.parents}
    sources = {suite.folder / source.path for source in suite.sources}
    beside = {path.parent for path in sources if path.is_file()} - {suite.folder}
    conftests = {folder / "conftest.py" for path in sources for folder in path.parents}

    def is_suite(file: Path) -> bool:
        if not generated.isdisjoint(file.parents):
            return False
        # Only its text could tell whether a deleted file held benchmarks.
        deleted = not file.exists() and any(map(file.is_relative_to, project.searched))
        helper = file.suffix == ".py" and (file.parent in beside or file in conftests or deleted)
        return helper or not sources.isdisjoint([file, *file.parents])

    return [name for name in listing.split("\0") if name and is_suite(suite.folder / name)]


@contextmanager
def suite_at(project: Project, side: Side) -> Iterator[Suite | None]:
    """`side`'s own copy of the suite, amid its other files. None where it has no such suite."""
    repository, suite = Repository(project), project.suite
    if not _is_in(repository, suite):
        yield None
        return
    checkouts = FolderCache(project.make_state_dir() / "suites", _KEEP)
    with checkouts.hold(str(side.tree), lambda into: repository.check_out(side, into)) as top:
        folder = top / suite.folder.relative_to(repository.path)
        sources = tuple(source for source in suite.sources if (folder / source.path).exists())
        sources += tuple(_deleted_sources(project, top))
        if sources and folder != top:
            _link_ignored(project, folder)
        yield replace(suite, folder=folder, sources=sources, not_suite=()) if sources else None


def _deleted_sources(project: Project, top: Path) -> Iterator[Source]:
    """The files of benchmarks that the checkout at `top` has, and the working tree has not."""
    suite = project.suite
    arguments = next((s.arguments for s in suite.sources if s.adapter == "pytest"), ())
    copy = top / suite.folder.relative_to(project.repo)
    for folder in project.searched:
        from pairbench.project.config.suite_search import find_suite

        named = [] if folder == suite.folder else [os.path.relpath(folder, suite.folder)]
        with suppress(UserError):
            found = find_suite(copy, named, pytest_args=arguments).sources
            yield from (source for source in found if not (suite.folder / source.path).exists())


def _is_in(repository: Repository, suite: Suite) -> bool:
    """A suite may also be a repository of its own, inside the project's."""
    folders = (suite.folder, *suite.folder.parents)
    top = next((folder for folder in folders if (folder / ".git").exists()), None)
    return not repository.is_remote and top == repository.path


def _link_ignored(project: Project, copy: Path) -> None:
    """Suites download their data beside their files, and no commit has those."""
    folder = project.suite.folder
    ignored = git(folder, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    for name in filter(None, ignored.split("\0")):
        original, link = folder / name, copy / name
        wanted = not is_tooling(original) and not project.state_dir.is_relative_to(original)
        if wanted and link.parent.is_dir() and not (link.exists() or link.is_symlink()):
            link.symlink_to(original)
