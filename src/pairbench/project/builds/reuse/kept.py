"""Compiled wheels that are kept, each with all that its build read.

A build that reads the same bytes from files of the same names gives the same result. So a wheel
serves any checkout that agrees in those, once the modules that were only copied are exchanged.
"""

import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from pairbench.files import write_atomically
from pairbench.project.builds.reuse.proof import Proof, write_proof
from pairbench.project.builds.reuse.watching import Use, Watch, can_watch, files_in
from pairbench.project.builds.reuse.wheel_files import (
    copy_with,
    digest,
    members_by_digest,
    points_into,
)
from pairbench.project.cache_keys import cache_key
from pairbench.project.folder_cache import FolderCache

#: Base's, head's, and those of two earlier edits.
_KEEP = 4
_RECORD = "kept.json"
# Signs of a build that is slow enough to be worth watching. A miss costs only time.
_SOURCES = (".pyx", ".c", ".cc", ".cpp", ".cxx", ".f", ".f90", ".F90", ".rs")
_COMPILERS = re.compile("cython|mypy|pythran|cffi", re.IGNORECASE)


class Kept(msgspec.Struct, frozen=True):
    #: A key of the files' names and modes, and of the tools.
    setting: str
    #: The digest of each file that may not differ.
    read: dict[str, str]
    #: The checkout's file behind a member of the wheel, and behind a file that the build made.
    members: dict[str, str]
    copies: dict[str, str]


class _Evicted(Exception):
    pass


class KeptWheels:
    """Those of one environment."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._cache = FolderCache(root, _KEEP)

    def provide(
        self,
        checkout: Path,
        wheels: Path,
        requires: Sequence[str],
        tools: object,
        build: Callable[[Mapping[str, str]], object],
    ) -> bool:
        """Put the checkout's wheel in `wheels`, and say whether a kept one served.

        `build` makes it there with further variables. `tools` is all else that it depends on, or
        None if that is unknown. Then it is always built, and is watched only for its proof.
        """
        names = sorted(files_in(checkout))
        compiles = any(n.endswith(_SOURCES) for n in names) or any(map(_COMPILERS.match, requires))
        with tempfile.TemporaryDirectory(dir=checkout.parent) as scratch:
            if not (compiles and (checkout / ".git").is_dir() and can_watch(Path(scratch))):
                build({})
                return False
            digests = {name: digest(_content_of(checkout / name)) for name in names}
            modes = [(checkout / name).lstat().st_mode for name in names]
            setting = cache_key(names, modes, tools)
            if tools is not None and self._restore(setting, digests, checkout, wheels):
                return True
            watch = Watch(checkout, Path(scratch))
            build(watch.variables)
            use = watch.finish()
        for wheel in wheels.glob("*.whl"):
            if use and (kept := _describe(setting, digests, use, checkout, wheel)):
                _leave_proof(kept, use.made, checkout)
                if tools is not None and not use.knows_commit:
                    keep = partial(_keep, kept, use, checkout, wheel)
                    with self._cache.hold(cache_key(kept), keep):
                        pass
        return False

    def _restore(
        self, setting: str, digests: Mapping[str, str], checkout: Path, wheels: Path
    ) -> bool:
        for record in self._root.glob(f"*/*/{_RECORD}"):
            try:
                kept = msgspec.json.decode(record.read_bytes(), type=Kept)
            except FileNotFoundError:  # Another process has evicted it.
                continue
            if kept.setting == setting and kept.read.items() <= digests.items():
                with suppress(_Evicted), self._cache.hold(cache_key(kept), _refuse) as folder:
                    _copy_out(kept, folder, checkout, wheels)
                    _leave_proof(kept, files_in(folder / "made"), checkout)
                    return True
        return False


def _refuse(folder: Path) -> None:
    raise _Evicted


def _content_of(path: Path) -> bytes:
    return os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()


def _describe(
    setting: str, digests: Mapping[str, str], use: Use, checkout: Path, wheel: Path
) -> Kept | None:
    """None if it is of no use elsewhere."""
    place = checkout.parent
    members = members_by_digest(wheel, place)
    made = [checkout / name for name in use.made]
    leads = (path for path in made if path.is_symlink() or path.suffix == ".py")
    if members is None or any(points_into(place, _content_of(path)) for path in leads):
        return None
    read = use.read | {name for name in digests if (checkout / name).is_symlink()}
    # A module can be exchanged only where it is clear which member it became, and that it did so
    # unchanged.
    alike = Counter(digests.values())
    for name, times in use.packed.items():
        if not times == alike[digests[name]] == len(members.get(digests[name], ())) == 1:
            read.add(name)
    copies = {copy: name for copy, name in use.made.items() if name}
    read |= {n for copy, n in copies.items() if digest(_content_of(checkout / copy)) != digests[n]}
    if not use.packed.keys() - read:
        return None
    return Kept(
        setting=setting,
        read={name: digests[name] for name in read},
        members={members[digests[name]][0]: name for name in use.packed.keys() - read},
        copies={copy: name for copy, name in copies.items() if name not in read},
    )


def _leave_proof(kept: Kept, left: Iterable[str], checkout: Path) -> None:
    proof = Proof(set(kept.read), set(kept.members.values()), kept.copies, set(left))
    write_proof(checkout.parent, proof)


def _keep(kept: Kept, use: Use, checkout: Path, wheel: Path, folder: Path) -> None:
    shutil.copy(wheel, folder)
    for name in use.made:
        _copy(checkout / name, folder / "made" / name)
    write_atomically(folder / _RECORD, msgspec.json.encode(kept))


def _copy_out(kept: Kept, folder: Path, checkout: Path, wheels: Path) -> None:
    """With what the build left in its checkout, since a suite may use that."""
    [wheel] = folder.glob("*.whl")
    modules = {member: (checkout / name).read_bytes() for member, name in kept.members.items()}
    copy_with(wheel, wheels / wheel.name, modules)
    for name in files_in(folder / "made"):
        source = checkout / kept.copies[name] if name in kept.copies else folder / "made" / name
        _copy(source, checkout / name)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)
