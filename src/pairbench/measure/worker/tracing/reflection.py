"""What code reads without naming it: docstrings, annotations, and a module's values."""

from __future__ import annotations

import dis
import os
import re
import traceback
from types import CodeType, FrameType

#: The names by which code gets at text that does nothing otherwise, and the kind of that text.
_READERS = {
    **dict.fromkeys(("__doc__", "getdoc", "render_doc", "DocTestFinder", "testmod"), "__doc__"),
    **dict.fromkeys(
        ("__annotations__", "get_annotations", "get_type_hints", "annotation", "return_annotation"),
        "__annotations__",
    ),
}
#: A suite's runner reads all there is, to find and describe the benchmarks.
_RUNNERS = re.compile(
    rf"{re.escape(os.path.dirname(os.path.dirname(__file__)))}/"
    r"|.*/site-packages/(_pytest|pluggy|pytest_benchmark|pytest_codspeed|asv_runner|pyperf)/"
)
#: The standard library reads such text for a caller who uses one of those names, or to copy it.
_BYSTANDERS = re.compile(
    rf"<|{re.escape(os.path.dirname(os.__file__))}/(?!site-packages/)|{_RUNNERS.pattern}"
)
# `import *` is an intrinsic from Python 3.12 on.
_STAR_IMPORTS = ("IMPORT_STAR", "CALL_INTRINSIC_1")
_SPELT_OUT = ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_", *_STAR_IMPORTS)
#: As `VERSION_NAMES` in impact/spread.py, which relies on every read of them being seen.
_VERSION = ("version", "version_tuple", "commit_id")
#: As `id`, which raises an audit event and so calls the recorder's hook.
identity = object.__hash__


class Texts:
    """Which kinds of text each piece of code reads, by line."""

    def __init__(self) -> None:
        # By identity, since a code object is slow to hash. Each is held, so that its id stays.
        self._known: dict[int, tuple[CodeType, set[tuple[int, str]]]] = {}

    def read_by(self, code: CodeType) -> set[tuple[int, str]]:
        if (key := identity(code)) not in self._known:
            self._known[key] = code, _reads(code)
        return self._known[key][1]


def _reads(code: CodeType) -> set[tuple[int, str]]:
    words = (*code.co_names, *(each for each in code.co_consts if isinstance(each, str)))
    if not any(map(_kind, words)) or _BYSTANDERS.match(code.co_filename):
        return set()
    starts, line = dict(dis.findlinestarts(code)), code.co_firstlineno
    loads: set[tuple[int, str]] = set()
    copies: set[int] = set()
    # A body loads the first to store `size: int`, and a property's name for `@__doc__.setter`.
    not_text = {"__annotations__", *(c.co_name for c in code.co_consts if isinstance(c, CodeType))}
    for step in dis.get_instructions(code):
        line = starts.get(step.offset) or line
        if step.opname == "LOAD_NAME" and step.argval in not_text:
            continue
        if isinstance(step.argval, str) and (kind := _kind(step.argval)):
            if step.opname.startswith("LOAD_"):
                loads.add((line, kind))
            elif step.opname in ("STORE_ATTR", "STORE_NAME") and step.argval.startswith("_"):
                copies.add(line)
    # To make one such text from another changes nothing until that one is read.
    return {(line, kind) for line, kind in loads if line not in copies}


def _kind(name: str) -> str | None:
    """A wrapper may keep a docstring in a private attribute, as in `self._original_doc`."""
    return "__doc__" if name.startswith("_") and name.endswith("_doc") else _READERS.get(name)


def makes_docstring(frame: FrameType) -> bool:
    """Whether it runs for a property `__doc__`, whose caller decides if that is a read."""
    return any(each.f_code.co_name == "__doc__" for each, _ in traceback.walk_stack(frame))


def symbol_read(module: str, name: str, reader: FrameType, is_watched: bool) -> str | None:
    """For a read of a module's attribute. None where the project's own source spells it out."""
    code = reader.f_code
    spelt_out: tuple[str, ...] = _STAR_IMPORTS if name == "__dict__" else _SPELT_OUT
    if is_version := name.strip("_") in _VERSION:
        spelt_out = ("IMPORT_", *_STAR_IMPORTS)
    if is_watched and instruction(reader).startswith(spelt_out):
        return None
    if code.co_name == "_handle_fromlist" or _RUNNERS.match(code.co_filename):
        return None
    # `dataclasses` and the like only pass a module's names on.
    lists = code.co_name.endswith("getmembers") or not _BYSTANDERS.match(code.co_filename)
    return f"{module}:{name}" if is_version or (name == "__dict__" and lists) else f"!{name}"


def instruction(frame: FrameType) -> str:
    """The name of the byte code that a frame is running."""
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]
