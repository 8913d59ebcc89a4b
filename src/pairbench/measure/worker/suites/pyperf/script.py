"""Running a script as `python script.py` would, in two parts with a fork between them."""

from __future__ import annotations
import __future__

import ast
import hashlib
import os
import sys
from types import ModuleType

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_STARTS = {"Runner", "bench_func", "bench_time_func", "bench_async_func", "bench_command", "timeit"}


class Script:
    def __init__(self, file: str, arguments: list[str]) -> None:
        with open(file, "rb") as stream:
            source = stream.read()
        statements = ast.parse(source, file).body
        #: The same for either kind of line end.
        self.digest = hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()
        self.names_worker_flag = b"--worker" in source
        shared = _count_shared(statements)
        self._definitions = compile(ast.Module(statements[:shared], []), file, "exec", 0, True)
        future = self._definitions.co_flags & __future__.annotations.compiler_flag
        self._rest = compile(ast.Module(statements[shared:], []), file, "exec", future, True)

        # pickle and multiprocessing look for the script's classes and functions in this module.
        self._replaced, self._module = sys.modules["__main__"], ModuleType("__main__")
        self._module.__file__ = file
        sys.modules["__main__"] = self._module
        sys.argv = [file, *arguments]
        sys.path.insert(0, os.path.dirname(file))

    def run_definitions(self) -> None:
        exec(self._definitions, vars(self._module))

    def run_rest(self) -> None:
        exec(self._rest, vars(self._module))


def _count_shared(statements: list[ast.stmt]) -> int:
    """How many statements come before any that could start a benchmark."""
    starts = set(_STARTS)
    for count, statement in enumerate(statements):
        names = {
            node.id if isinstance(node, ast.Name) else node.attr
            for node in ast.walk(statement)
            if isinstance(node, (ast.Name, ast.Attribute))
        }
        if not isinstance(statement, _DEFINITIONS):
            # The last one may hand over to another module, which makes the Runner.
            if names & starts or count == len(statements) - 1 or _is_main_part(statement, names):
                return count
        elif names & starts and hasattr(statement, "name"):
            starts.add(statement.name)
        elif isinstance(statement, ast.ImportFrom):
            starts.update(a.asname for a in statement.names if a.name in starts and a.asname)
    return len(statements)


def _is_main_part(statement: ast.stmt, names: set[str]) -> bool:
    return isinstance(statement, ast.If) and "__name__" in names
