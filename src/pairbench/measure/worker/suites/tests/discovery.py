"""Describing thousands of tests, at little cost for each."""

from __future__ import annotations

import ast
import functools
import hashlib
import inspect
import linecache
import os
import textwrap
import warnings
from typing import Any


def describe(items: dict[str, Any], module: str, view: str) -> dict[str, Any]:
    cases, benchmarks = [], {}
    for id_, item in items.items():
        path, separator, test = item.nodeid.partition("::")
        name, file = path + separator + test.partition("[")[0], _relative(item.path, view)
        if name not in benchmarks:
            code = _source(item.obj)
            benchmarks[name] = {
                "name": name,
                "code": code,
                "version": hashlib.sha256(code.encode(errors="replace")).hexdigest(),
                "type": "time",
                "unit": "seconds",
                "param_names": [],
                "params": [],
            }
        cases.append(
            {
                "id": id_,
                "name": name,
                "version": benchmarks[name]["version"],
                "module": module,
                "within": [module, file],
                "address": [id_, file],
            }
        )
    return {"cases": cases, "benchmarks": benchmarks}


_relative = functools.cache(os.path.relpath)


def _source(function: Any) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or (last := _ends(code.co_filename).get(code.co_firstlineno)) is None:
        return ""
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last]
    return textwrap.dedent("".join(lines)).strip()


@functools.cache
def _ends(file: str) -> dict[int, int | None]:
    """The last line of each function, by its first. `inspect` reads the file anew for each."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        waiting: list[ast.AST] = [ast.parse("".join(linecache.getlines(file)))]
    ends = {}
    for node in waiting:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            ends[min(each.lineno for each in [node, *node.decorator_list])] = node.end_lineno
        elif not isinstance(node, ast.expr):
            waiting.extend(ast.iter_child_nodes(node))
    return ends
