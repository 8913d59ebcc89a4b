"""Making a fork of one virtual environment's interpreter into that of another."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

from ..serve import Worker

#: Each namespace or list, and the key in it, that holds a path in this environment.
_places: list[tuple[Any, Any]] = []


def describe(worker: Worker) -> dict[str, Any]:
    """All that set this interpreter up, with its own folder left out."""
    hooks = {}
    for folder in sys.path:
        if folder.startswith(sys.prefix) and os.path.isdir(folder):
            for name in os.listdir(folder):
                if name.endswith(".pth"):
                    with open(os.path.join(folder, name), "rb") as stream:
                        hooks[name] = stream.read().hex()
    path = [folder.replace(sys.prefix, "", 1) for folder in sys.path]
    return {
        "prefix": sys.prefix,
        "executable": sys.executable,
        "setup": [os.path.realpath(sys.executable), sys.base_prefix, path, hooks],
    }


def file_of(module: Any) -> str | None:
    """Without getattr, which would load a lazy module."""
    with contextlib.suppress(AttributeError):
        file = object.__getattribute__(module, "__dict__").get("__file__")
        return file if isinstance(file, str) else None
    return None


def loaded(worker: Worker) -> dict[str, str]:
    """The file of each module so far. Also finds the places that `become` will change."""
    _places.clear()
    files = {}
    for name, module in list(sys.modules.items()):
        if file := file_of(module):
            files[name] = file
        with contextlib.suppress(AttributeError):
            _find_places(object.__getattribute__(module, "__dict__"))
    return files


def _find_places(namespace: dict[str, Any]) -> None:
    """Such as sys.path, a package's __path__, and the executable that multiprocessing keeps."""
    for key, value in list(namespace.items()):
        if type(value) is list:
            _places.extend((value, i) for i, item in enumerate(value) if _is_inside(item))
        elif key == "_CONFIG_VARS" and type(value) is dict:  # sysconfig's
            _find_places(value)
        elif _is_inside(value):
            _places.append((namespace, key))


def _is_inside(value: Any) -> bool:
    if type(value) is bytes:
        return value.startswith(os.fsencode(sys.prefix + os.sep))
    return type(value) is str and (value == sys.prefix or value.startswith(sys.prefix + os.sep))


def become(worker: Worker, prefix: str, executable: str, variables: dict[str, str | None]) -> None:
    """Both sides do this, also the one whose interpreter it is, so that their heaps stay alike."""
    start = len(sys.prefix)
    for holder, key in _places:
        value = holder[key]
        moved = prefix + os.fsdecode(value)[start:]
        holder[key] = os.fsencode(moved) if type(value) is bytes else moved
    sys.executable = executable
    sys.path_importer_cache.clear()
    for name, text in variables.items():
        if text is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = text
