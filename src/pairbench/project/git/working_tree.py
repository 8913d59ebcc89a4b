"""The working tree as git objects, kept in the state folder and never in the user's repository."""

import tempfile
from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import UserError
from pairbench.files import DRAFT_NAME
from pairbench.project.config.project import Project
from pairbench.project.folder_cache import FolderCache
from pairbench.project.git.command import GITLINK, git
from pairbench.project.outputs import remembered_outputs
from pairbench.records.run import Side

#: A snapshot holds only the trees and the edited files, and matters only until it is built.
_KEEP = 8
#: Settings to turn off for an index of our own.
_PLAIN_INDEX = ("core.splitIndex", "core.sparseCheckout", "index.sparse", "core.safecrlf")


class Snapshot(NamedTuple):
    #: A commit on top of HEAD, so that a version taken from tags can be worked out.
    commit: str
    objects: Path


class _Edit(NamedTuple):
    path: str
    #: False where the index already has the file as it is on disk.
    unstaged: bool
    submodule: bool


def take_snapshot(project: Project, top: Path, ignore: Sequence[Path]) -> str | None:
    """Store the checkout at `top` and return its tree, or None if it has no edits."""
    edits = _edits(top, ignore, remembered_outputs(project))
    if not edits:
        return None
    with tempfile.TemporaryDirectory(dir=project.make_state_dir()) as scratch:
        objects = Path(scratch, "objects")
        objects.mkdir()
        tree = _write_tree(top, edits, objects, ignore)
        commit = _write_commit(top, tree, objects)

        def fill(folder: Path) -> None:
            objects.rename(folder / "objects")
            (folder / "commit").write_text(commit)

        with _snapshots(project).hold(tree, fill):
            return tree


def find_snapshot(project: Project, tree: str) -> Snapshot:
    """The stored snapshot of `tree`."""
    folder = _snapshots(project).find(tree)
    if folder is None:
        raise UserError("the snapshot of the working tree is gone; run the command again")
    return Snapshot((folder / "commit").read_text(), folder / "objects")


def snapshot_stores(project: Project, *sides: Side) -> list[Path]:
    """The folders in which git finds the files of those sides that are no commits."""
    return [find_snapshot(project, str(side.tree)).objects for side in sides if not side.commit]


def commit_of(project: Project, side: Side) -> str:
    """Its own commit, or that of its snapshot."""
    return side.commit or find_snapshot(project, str(side.tree)).commit


def _snapshots(project: Project) -> FolderCache:
    return FolderCache(project.state_dir / "snapshots", _KEEP)


def _edits(top: Path, ignore: Sequence[Path], outputs: Container[Path] = ()) -> list[_Edit]:
    inside = [path.relative_to(top) for path in ignore if top in path.parents]
    listing = git(
        top,
        *("status", "--porcelain=v2", "-z", "--no-renames"),
        *("--untracked-files=all", "--ignore-submodules=none", "--"),
        *(f":(exclude,literal){path}" for path in inside),
    )
    in_tooling = cache(lambda folder: is_tooling(top / folder))
    edits = []
    for entry in listing.split("\0"):
        if entry.startswith("? "):
            path = entry[2:]
            # With a closing slash it is another repository, which merely lies in this one.
            foreign = path.endswith("/") or any(map(in_tooling, Path(path).parents[:-1]))
            ours = top / path in outputs or DRAFT_NAME.fullmatch(Path(path).name)
            if not foreign and not ours:
                edits.append(_Edit(path, unstaged=True, submodule=False))
        elif entry.startswith(("1 ", "u ")):
            _, state, kind, *_, path = entry.split(" ", 8 if entry[0] == "1" else 10)
            edits.append(_Edit(path, unstaged=state[1] != ".", submodule=kind[0] == "S"))
    return edits


def is_tooling(folder: Path) -> bool:
    """Whether it holds bytecode, git's files or a virtual environment, and so no sources."""
    return folder.name in ("__pycache__", ".git") or (folder / "pyvenv.cfg").exists()


def _write_tree(top: Path, edits: list[_Edit], objects: Path, ignore: Sequence[Path]) -> str:
    index = objects.with_name(f"index-{len(list(objects.parent.iterdir()))}")
    # The user's objects are not even offered as alternates: git would touch their times.
    variables = {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(objects)}
    options = [word for setting in _PLAIN_INDEX for word in ("-c", f"{setting}=false")]
    # Listed and not copied, since a sparse or split index cannot be read on its own.
    entries = git(top, "ls-files", "--stage", "-z")
    git(top, *options, "update-index", "-z", "--index-info", stdin=entries, variables=variables)
    paths = "".join(f"{edit.path}\0" for edit in edits if edit.unstaged)
    update = [*options, "update-index", "--add", "--remove", "--replace"]
    git(top, *update, "-z", "--stdin", stdin=paths, variables=variables)
    for edit in edits:
        inner = top / edit.path
        if edit.submodule and (inner / ".git").exists() and (within := _edits(inner, ignore)):
            commit = _write_commit(inner, _write_tree(inner, within, objects, ignore), objects)
            git(top, *update, "--cacheinfo", GITLINK, commit, edit.path, variables=variables)
    return git(top, *options, "write-tree", "--missing-ok", variables=variables)


def _write_commit(top: Path, tree: str, objects: Path) -> str:
    """The same edits on the same HEAD always give the same commit."""
    parent, time = git(top, "rev-list", "-1", "--format=%ct", "HEAD", "--").split()[1:]
    author = f"pairbench <> {time} +0000"
    return git(
        top,
        *("hash-object", "-t", "commit", "-w", "--stdin"),
        stdin=f"tree {tree}\nparent {parent}\nauthor {author}\ncommitter {author}\n\nEdits\n",
        variables={"GIT_OBJECT_DIRECTORY": str(objects)},
    )
