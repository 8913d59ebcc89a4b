"""Watching a build, to learn which of the checkout's files it read.

The kernel's access times tell that, for any program in any language. Whatever is in doubt counts
as read.
"""

import os
import re
import shutil
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from pairbench.project.git.command import git

# In 2001. Under `relatime`, a read moves an access time that is more than a day old.
_UNREAD = 10**18
_GIT_COMMAND = re.compile(r"trace: (?:built-in|exec): (.*)")
#: Poetry asks these to leave out ignored files. Their answers depend on no commit.
_ABOUT_NAMES = re.compile(
    r"git (ls-files( --others| -i| --exclude-standard)*|rev-parse --show-(cdup|toplevel)"
    r"|check-ignore .*|config -l)"
)
#: setuptools-scm and its like ask these. They tell of commits and names, but of no file's text.
_ABOUT_VERSIONS = re.compile(
    r"git (describe|rev-parse|rev-list|ls-files|symbolic-ref|for-each-ref|show-ref|branch|tag"
    r"|config|version|clean|check-ignore|check-attr|update-index)( .*)?"
    r"|git (status|log|show -s|diff(-index)? --(quiet|name-only))"
    r"( (HEAD|--|-?\d+|-n|-[sz]|'?--(format|pretty|date|porcelain|short|untracked|no-)\S*))*"
    # Before version 9, setuptools-scm lists the files by the names in this archive.
    r"|git archive --prefix .*/'? HEAD"
)


class Use(NamedTuple):
    """What a build did with a checkout. Files are named from its top."""

    read: set[str]
    #: The modules that were only passed on, and how often each was put into a wheel.
    packed: Counter[str]
    #: The files that the build made or changed, each with the module that it is a copy of, if any.
    made: dict[str, str | None]
    #: Whether git has told it of the commit, so that it may hold a version.
    knows_commit: bool


def can_watch(scratch: Path) -> bool:
    """Not under `noatime`, nor where a file can be cloned without being read, as on Btrfs."""
    if sys.platform != "linux" or not hasattr(os, "copy_file_range"):
        return False
    (probe := scratch / "probe").write_bytes(bytes(1 << 16))
    _mark_unread(probe)
    with probe.open("rb") as source, (scratch / "clone").open("wb") as clone:
        try:
            os.copy_file_range(source.fileno(), clone.fileno(), 1 << 16)
        except OSError:
            return False
    return probe.stat().st_atime_ns != _UNREAD


def files_in(checkout: Path) -> Iterator[str]:
    """With links, and without git's and Python's caches."""
    for folder, inner, names in os.walk(checkout):
        inner[:] = [name for name in inner if name not in (".git", "__pycache__")]
        links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
        for name in {*names, *links} - {".git"}:
            yield os.path.relpath(os.path.join(folder, name), checkout)


class Watch:
    """Made just before a build, which must run with `variables`. `scratch` is on the same disk."""

    def __init__(self, checkout: Path, scratch: Path) -> None:
        self._checkout, self._scratch = checkout, scratch
        shutil.copy(Path(__file__).with_name("hook.py"), scratch / "sitecustomize.py")
        for name in ("log", "git"):
            (scratch / name).touch()
        self.variables = {"PYTHONPATH": str(scratch), "GIT_TRACE": str(scratch / "git")}
        _spare_git_reading(checkout)
        self._before = {name: _mark_unread(checkout / name) for name in files_in(checkout)}
        _mark_unread(checkout / ".git/HEAD")

    def finish(self) -> Use | None:
        """None if the build may have learnt what a file holds in another way."""
        events = [line.split() for line in (self._scratch / "log").read_text().splitlines()]
        after = {name: (self._checkout / name).lstat() for name in files_in(self._checkout)}
        if ["fault"] in events or self._unpacked(events) or self._before.keys() - after.keys():
            return None
        if (asked := self._asked_git()) is None:
            return None
        # Writing, linking and setting the times back all move the time of the last change.
        same = {n for n, old in self._before.items() if after[n].st_ctime_ns == old.st_ctime_ns}
        # A program may see that a file is empty, and not read it.
        unread = {n for n in same if after[n].st_atime_ns == _UNREAD and after[n].st_size}
        origins = defaultdict(list, {_identity(self._before[name]): [name] for name in same})
        packed: Counter[str] = Counter()
        for kind, source, *copies in events:
            if kind == "pack":
                packed.update(origins[source])
            for copy in copies:
                link = self._scratch / copy
                if origins[copy] or not link.exists() or link.stat().st_atime_ns != _UNREAD:
                    unread -= {*origins[source], *origins[copy]}
                origins[copy] = [*origins[copy], *origins[source]]
        made = {
            name: next(iter(origins[_identity(after[name])]), None) for name in after.keys() - same
        }
        return Use(self._before.keys() - unread, packed, made, knows_commit=bool(asked))

    def _unpacked(self, events: list[list[str]]) -> bool:
        """A wheel that is read before any module is packed is that of a build tool."""
        kinds = dropwhile(lambda kind: kind != "pack", (event[0] for event in events))
        wheels = self._scratch.glob("*.wheel")
        return "unpack" in kinds or any(wheel.stat().st_atime_ns for wheel in wheels)

    def _asked_git(self) -> list[str] | None:
        """The questions about the commit. None if git may have told a file's text."""
        commands = _GIT_COMMAND.findall((self._scratch / "git").read_text(errors="replace"))
        if not commands and (self._checkout / ".git/HEAD").stat().st_atime_ns != _UNREAD:
            return None
        asked = [command for command in commands if not _ABOUT_NAMES.fullmatch(command)]
        return asked if all(map(_ABOUT_VERSIONS.fullmatch, asked)) else None


def _spare_git_reading(checkout: Path) -> None:
    """To tell a dirty checkout, git reads each file that was marked or is as new as its index."""
    git(checkout, "config", "core.trustctime", "false")
    later = time.time() + 1  # git may compare whole seconds.
    with suppress(FileNotFoundError):
        os.utime(checkout / ".git/index", (later, later))


def _mark_unread(path: Path) -> os.stat_result:
    os.utime(path, ns=(_UNREAD, path.lstat().st_mtime_ns), follow_symlinks=False)
    return path.lstat()


def _identity(status: os.stat_result) -> str:
    """As the hook writes it."""
    return f"{status.st_dev}-{status.st_ino}"
