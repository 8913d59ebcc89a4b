"""Which of a suite's imports could be made ahead, and making them."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import math
import os
import sys
from types import FrameType
from typing import Any

from . import folders, forking, randomness
from .serve import Worker

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def load(worker: Worker, scratch: str, **request: Any) -> dict[str, Any]:
    """Worker.load, which also tells the name and the file of each module that could come first."""
    recorder = _Recorder(scratch)
    sys.meta_path.insert(0, recorder)
    try:
        forkable = worker.load(**request)
    finally:
        with contextlib.suppress(ValueError):
            sys.meta_path.remove(recorder)
    return {"forkable": forkable, "imports": recorder.files(scratch)}


def watch(worker: Worker) -> None:
    """Note from now on what a case imports in its setup and its calls."""
    sys.meta_path.insert(0, _Recorder(None))


def watched(worker: Worker, scratch: str) -> dict[str, str]:
    recorders = [each for each in sys.meta_path if isinstance(each, _Recorder)]
    files = recorders[0].files(scratch) if recorders else {}
    return {
        n: file for n, file in files.items() if n.partition(".")[0] not in worker.adapter.packages
    }


def ahead(worker: Worker, names: list[str], seed: int) -> bool:
    """Import these, and say whether a fork would still lose nothing."""
    randomness.seed(seed)
    for name in names:
        importlib.import_module(name)
    return forking.is_safe()


def first_to_load(worker: Worker, names: list[str], seed: int, packages: list[str]) -> str | None:
    """Import these, but stop at one that loads any of the packages, and name it."""
    randomness.seed(seed)
    for name in names:
        importlib.import_module(name)
        if any(package in sys.modules for package in packages):
            return name
    return None


def file_of(module: Any) -> str | None:
    """Without getattr, which would load a lazy module."""
    with contextlib.suppress(AttributeError):
        file = object.__getattribute__(module, "__dict__").get("__file__")
        return file if isinstance(file, str) else None
    return None


class _Recorder:
    """A finder that finds nothing. It notes each import that nothing before it could steer."""

    def __init__(self, scratch: str | None) -> None:
        """What the suite's files in `scratch` do may steer an import, too."""
        self.names: list[str] = []
        self._scratch = scratch or ()
        self._surroundings = _surroundings()
        #: The suite's files that have begun to run.
        self._files: set[str] = set()

    def files(self, scratch: str) -> dict[str, str]:
        found = {name: file_of(sys.modules.get(name)) for name in self.names}
        return {name: file for name, file in found.items() if file and not file.startswith(scratch)}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        lines = dict.fromkeys(self._files, math.inf)
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            if frame.f_code.co_filename.startswith(self._scratch):
                lines[frame.f_code.co_filename] = frame.f_lineno
            frame = frame.f_back
        for earlier in self.names[-1:]:  # A file of the suite may have run without any import.
            if (file := file_of(sys.modules.get(earlier))) and file.startswith(self._scratch):
                lines.setdefault(file, math.inf)
        self._files.update(lines)
        acted = any(_first_action(file) <= min(line, sys.maxsize) for file, line in lines.items())
        if not acted and _surroundings() == self._surroundings:
            self.names.append(name)


def _surroundings() -> tuple[Any, ...]:
    return dict(vars(os.environ)["_data"]), list(sys.path), os.getcwd() == folders.working


@functools.cache
def _first_action(file: str) -> float:
    """The first line that does more than import and define, and so might steer a later import."""
    try:
        with open(file, "rb") as stream:
            statements = ast.parse(stream.read()).body
    except (OSError, SyntaxError, ValueError):
        return 0
    return next((each.lineno for each in statements if _acts(each)), math.inf)


def _acts(statement: ast.AST) -> bool:
    if isinstance(statement, ast.Assign):
        return not all(isinstance(target, ast.Name) for target in statement.targets)
    if isinstance(statement, ast.AnnAssign):
        return not isinstance(statement.target, ast.Name)
    if isinstance(statement, ast.Expr):
        return not isinstance(statement.value, ast.Constant)
    if isinstance(statement, (ast.If, ast.Try, ast.ExceptHandler)):
        inner = ast.iter_child_nodes(statement)
        return any(_acts(each) for each in inner if not isinstance(each, ast.expr))
    return not isinstance(statement, (*_DEFINITIONS, ast.Pass, ast.Raise))
