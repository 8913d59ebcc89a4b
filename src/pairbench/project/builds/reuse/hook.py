"""The `sitecustomize` of each Python in a watched build. It runs on Python 3.9.

Reading a file moves its access time. A build backend also reads every module, only to copy it into
the wheel. Those reads, and no others, are made to leave the time alone, and are logged instead.
"""

from __future__ import annotations

import builtins
import contextlib
import fcntl
import functools
import importlib.machinery
import importlib.util
import io
import os
import subprocess
import sys
import threading
import traceback
from os import link  # setuptools takes it out of `os` while it makes an sdist.
from types import FrameType
from typing import Any

#: Functions that pass a file's bytes on without looking at them, by the end of their file's path.
_COPIERS = (("distutils/file_util.py", "_copy_file_contents"),)
_PACKERS = (
    ("/wheel/wheelfile.py", "write"),
    ("/mesonpy/_wheelfile.py", "write"),
    ("/hatchling/builders/wheel.py", "add_file"),
    ("/poetry/core/masonry/builders/wheel.py", "_add_file"),
)
#: `pip wheel` reads the finished wheel only to check it, hash it and copy it.
_PIP_WHEEL = (("/pip/_internal/commands/wheel.py", "run"),)
_PIP_INSTALL = (("/pip/_internal/commands/install.py", "run"),)
_FOLDER = os.path.dirname(os.path.abspath(__file__))


class _Open:
    """An object, since a function would become a method where a class stores `open`."""

    def __init__(self) -> None:
        self._open = builtins.open
        self._copying = threading.local()

    def __call__(self, file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        stream = self._open(file, mode, *arguments, **keywords)
        try:
            self._follow(_name_of(file), mode, stream, sys._getframe().f_back)
        except Exception:  # A build must not fail for being watched.
            with contextlib.suppress(OSError):
                self._log("fault")
        return stream

    def _follow(self, name: str, mode: str, stream: Any, caller: FrameType | None) -> None:
        while caller and str(caller.f_globals.get("__name__")).startswith("pathlib"):
            caller = caller.f_back
        if name.endswith(".whl"):
            self._follow_wheel(name, mode, stream, caller)
        elif _is_one_of(caller, _COPIERS) and mode == "rb":
            self._copying.source = _identity(stream) if _quieten_module(name, stream) else None
        elif _is_one_of(caller, _COPIERS) and self._copying.source:
            self._log(f"copy {self._copying.source} {_identity(stream)}")
            _link(name, _identity(stream))
        elif _is_one_of(caller, _PACKERS) and mode == "rb" and _quieten_module(name, stream):
            self._log(f"pack {_identity(stream)}")

    def _follow_wheel(self, name: str, mode: str, stream: Any, caller: FrameType | None) -> None:
        """Whatever unpacks a wheel can read its modules, and leave no sign on their sources."""
        if mode.startswith(("w", "x")):
            if not _is_below(caller, _PIP_INSTALL):  # That is the download of a build tool.
                with contextlib.suppress(OSError):
                    os.utime(name, ns=(0, os.stat(name).st_mtime_ns))
                _link(name, f"{_identity(stream)}.wheel")
        elif _is_below(caller, _PIP_WHEEL):
            _quieten(stream)
        else:
            self._log(f"unpack {_identity(stream)}")

    def _log(self, line: str) -> None:
        with self._open(os.path.join(_FOLDER, "log"), "a") as log:
            log.write(f"{line}\n")


def _is_one_of(caller: FrameType | None, functions: tuple[tuple[str, str], ...]) -> bool:
    return caller is not None and any(
        caller.f_code.co_name == name and caller.f_code.co_filename.endswith(file)
        for file, name in functions
    )


def _is_below(caller: FrameType | None, functions: tuple[tuple[str, str], ...]) -> bool:
    return any(_is_one_of(frame, functions) for frame, _ in traceback.walk_stack(caller))


def _name_of(file: Any) -> str:
    """Poetry and hatchling open their wheel by its descriptor."""
    with contextlib.suppress(OSError):
        if isinstance(file, int):
            return os.readlink(f"/proc/self/fd/{file}")
    return str(file)


def _quieten_module(name: str, stream: Any) -> bool:
    return name.endswith(".py") and _quieten(stream)


def _quieten(stream: Any) -> bool:
    """Have reads through this stream leave the file's access time alone."""
    with contextlib.suppress(OSError):  # Only a file's owner may.
        fcntl.fcntl(stream, fcntl.F_SETFL, os.O_NOATIME)
        return True
    return False


def _link(file: str, name: str) -> None:
    """The link keeps the file's access time after the build has removed the file."""
    with contextlib.suppress(OSError):
        link(file, os.path.join(_FOLDER, name))


def _identity(stream: Any) -> str:
    status = os.fstat(stream.fileno())
    return f"{status.st_dev}-{status.st_ino}"


def _watch_children() -> None:
    """pip and build replace PYTHONPATH for a backend, and setuptools-scm drops git's variables."""
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def watched(*arguments: Any, **keywords: Any) -> None:
        if (variables := keywords.get("env")) is not None:
            others = os.fsdecode(variables.get("PYTHONPATH", "")).split(os.pathsep)
            folders = [_FOLDER] + [each for each in others if each != _FOLDER and others != [""]]
            ours = {"PYTHONPATH": os.pathsep.join(folders), "GIT_TRACE": f"{_FOLDER}/git"}
            keywords["env"] = {**variables, **ours}
        start(*arguments, **keywords)

    subprocess.Popen.__init__ = watched  # type: ignore[method-assign]


def _run_hidden_module() -> None:
    """The `sitecustomize` of pip's isolated builds, or the Python's own, as Debian has one."""
    rest = [folder for folder in sys.path if os.path.abspath(folder) != _FOLDER]
    spec = importlib.machinery.PathFinder.find_spec(__name__, rest)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    builtins.open = io.open = _Open()
    _watch_children()
    _run_hidden_module()
