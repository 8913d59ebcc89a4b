"""Importing the project once for all the modules that begin by importing it."""

from __future__ import annotations

import ast
import functools
import importlib
import itertools
import math
import os
from pathlib import Path

from ..process import forking, randomness
from ..serve import Worker

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def first_imports(worker: Worker, module: str, packages: list[str]) -> list[str]:
    """Those of `packages` that a module imports before it, or its suite, does anything else."""
    if (file := worker.adapter.file_of(module)) is None:
        return []
    folders = [each for each in Path(file).parents if each.is_relative_to(worker.adapter.folder)]
    around = (folder / name for folder in folders for name in ("__init__.py", "conftest.py"))
    if any(path.exists() and _first_action(str(path)) < math.inf for path in around):
        return []
    names: list[str] = []
    last = _first_action(file)
    for node in ast.parse(Path(file).read_bytes()).body if last else ():
        if node.lineno >= last or (isinstance(node, ast.ImportFrom) and node.level):
            break
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names.append(node.module or "")
    suite = os.path.basename(worker.adapter.folder)
    tops = itertools.takewhile(suite.__ne__, (name.partition(".")[0] for name in names))
    return sorted(set(tops) & set(packages))


def ahead(worker: Worker, names: list[str], seed: int) -> bool:
    """Import these, and say whether a fork would still lose nothing."""
    randomness.seed(seed)
    for name in names:
        importlib.import_module(name)
    return forking.is_safe()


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
