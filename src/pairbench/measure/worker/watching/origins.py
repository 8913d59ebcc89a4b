"""The proof that a side has read its own copy of each file in which the commits differ."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

#: This side's view, the user's checkout, and the checkouts of this side and of the other.
places: list[str] = []


class Strayed(Exception):
    """A side has read the other's copy of a file."""


def check(files: Iterable[str]) -> None:
    """Of these real paths, and of all modules. Only a path from outside a view can lead astray."""
    if not places:
        return
    from ..process.identity import file_of

    view, home, own, other = places
    modules = filter(None, map(file_of, list(sys.modules.values())))
    known = (sys.prefix, sys.base_prefix, view)
    for file in sorted(
        {*files, *(os.path.realpath(m) for m in modules if not m.startswith(known))}
    ):
        for top in (other, home):
            if file.startswith(f"{top}/"):
                name = file[len(top) :]
                if _read(own + name) != _read(other + name) and _read(file) != _read(view + name):
                    raise Strayed(
                        f"the suite reads {file} on a side whose commit has another {name[1:]}, "
                        "so the sides would not be their commits. Find that file from __file__ "
                        "or by a relative path, and not by the checkout's own path"
                    )


def _read(file: str) -> bytes | None:
    try:
        with open(file, "rb") as stream:
            return stream.read()
    except OSError:
        return None
