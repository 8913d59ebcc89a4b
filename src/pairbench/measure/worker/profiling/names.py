"""Naming a profiled function in a way that holds in another build and another process."""

from __future__ import annotations

import functools
import os
import re
import sys
import warnings
import zlib
from collections.abc import Iterator
from types import CodeType
from typing import Any

from ..suites.labels import label_axis

# cProfile's three ways to name a C function.
_METHOD = re.compile(r"<method '(.+)' of '(.+)' objects>")
_BUILT_IN = re.compile(r"<(?:built-in (?:method|function) )?(?:builtins\.)?([\w.]+)(?: .*)?>")
_names: dict[tuple[Any, str], tuple[str, str, int, str]] = {}


def describe(code: CodeType | str) -> tuple[str, str, int, str]:
    """The fields of a Function."""
    if isinstance(code, str):
        return _c_name(code), "", 0, ""
    # Code objects from different files can be equal.
    key = (code, code.co_filename)
    if key not in _names:
        file = import_path(code.co_filename)
        _names[key] = qualified_name(code), file, code.co_firstlineno, _fingerprint(code)
    return _names[key]


def _c_name(label: str) -> str:
    if method := _METHOD.fullmatch(label):
        return f"{method[2]}.{method[1]}"
    function = _BUILT_IN.fullmatch(label)
    return function[1] if function else label


@functools.cache
def import_path(file: str) -> str:
    """From the folder on sys.path that holds it, or else from above its outermost package."""
    if file.startswith("<"):
        return file
    file = os.path.abspath(file)
    roots = [root for root in map(os.path.abspath, sys.path) if file.startswith(root + os.sep)]
    root = os.path.dirname(file)
    while root != os.sep and os.path.isfile(os.path.join(root, "__init__.py")):
        root = os.path.dirname(root)
    relative = os.path.relpath(file, max(roots, key=len, default=root))
    return relative.encode(errors="replace").decode()


def _fingerprint(code: CodeType) -> str:
    constants = [c.co_name if isinstance(c, CodeType) else c for c in code.co_consts]
    text = ascii((code.co_code, code.co_names, label_axis(constants)))
    return f"{zlib.crc32(text.encode()):08x}"


def qualified_name(code: CodeType) -> str:
    name = getattr(code, "co_qualname", None)  # From Python 3.11.
    if name is None:
        name = _names_in(code.co_filename).get((code.co_name, code.co_firstlineno), code.co_name)
    return name.replace(".<locals>", "")


@functools.cache
def _names_in(file: str) -> dict[tuple[str, int], str]:
    try:
        with open(file, "rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = compile(stream.read(), file, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError):
        return {}
    return dict(_nested(module, ""))


def _nested(code: CodeType, prefix: str) -> Iterator[tuple[tuple[str, int], str]]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield (inner.co_name, inner.co_firstlineno), prefix + inner.co_name
            yield from _nested(inner, f"{prefix}{inner.co_name}.")
