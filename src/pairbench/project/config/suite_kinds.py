"""Telling each kind of benchmarks from other Python files, by their syntax."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

_FIXTURES = frozenset({"benchmark", "codspeed_benchmark", "benchmark_weave"})
_MARKER = re.compile(r"(^|\.)mark\.(codspeed_)?benchmark$")
_SKIPS = re.compile(r"\b(importorskip|skipif|skip)\(")
_RUNNER_METHODS = frozenset(
    {"bench_func", "bench_time_func", "bench_async_func", "bench_command", "timeit"}
)
_ASV_NAME = re.compile(r"(time|timeraw|mem|peakmem|track)_|(Time|Timeraw|Mem|PeakMem|Track)[A-Z_]")
# pytest's default for `python_files`.
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Kinds:
    """Says which adapter runs a file. pytest has the last word on which tests are benchmarks."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._trees: dict[Path, ast.Module | None] = {}

    def of_named(self, path: Path) -> str:
        """The user says that this file holds benchmarks, so only the kind is in question."""
        tree = self._tree(path)
        if tree is None:
            return "pyperf" if b"pyperf" in content_of(path) else "pytest"
        if self._has_benchmark_tests(path, tree):
            return "pytest"
        # A script may take its Runner from a module beside it.
        return "pyperf" if _makes_runner(tree) or _calls_runner(tree) else "pytest"

    def among(self, paths: Sequence[Path]) -> dict[Path, str]:
        """The files that hold benchmarks, in the given order."""
        found = {}
        for path in paths:
            if path.name not in ("conftest.py", "__init__.py") and (adapter := self._of(path)):
                found[path] = adapter
        bases = {
            node.name
            for path, adapter in found.items()
            if adapter == "pytest" and (tree := self._tree(path))
            for node in tree.body
            if isinstance(node, ast.ClassDef) and _takes(_tests(node), self._fixtures(path))
        }
        for path in paths:
            if bases and path not in found and self._inherits(path, bases):
                found[path] = "pytest"
        return {path: found[path] for path in paths if path in found}

    def is_asv(self, paths: Sequence[Path]) -> bool:
        """Whether one of these modules has a function or method that asv would run."""
        trees = filter(None, map(self._tree, paths))
        return any(_ASV_NAME.match(each.name) for tree in trees for each in _functions(tree))

    def needed_modules(self, path: Path) -> set[str]:
        """The modules that the file imports whatever is installed."""
        tree = self._tree(path)
        return set(_certain_imports(tree)) if tree else set()

    def _of(self, path: Path) -> str | None:
        content = content_of(path)
        words = {"pyperf", *self._shared_fixtures(path)}
        if _TEST_FILE.fullmatch(path.name) and self._marked_by_conftest(path):
            return "pytest"
        if not any(word.encode() in content for word in words):
            return None
        tree = self._tree(path)
        if tree is None:
            # A mistake in a benchmark must be reported, and the syntax may be a newer Python's.
            if re.search(rb"def \w+\([^)]*\b(codspeed_)?benchmark\b|mark\.benchmark", content):
                return "pytest"
            return "pyperf" if b"pyperf" in content and b"Runner(" in content else None
        if self._has_benchmark_tests(path, tree):
            return "pytest"
        return "pyperf" if _makes_runner(tree) and not _TEST_FILE.fullmatch(path.name) else None

    def _has_benchmark_tests(self, path: Path, tree: ast.Module) -> bool:
        tests = list(_tests(tree))
        return _takes(tests, self._fixtures(path)) or (bool(tests) and _uses_marker(tree))

    def _inherits(self, path: Path, bases: set[str]) -> bool:
        if not _TEST_FILE.fullmatch(path.name):
            return False
        content = content_of(path)
        tree = self._tree(path) if any(base.encode() in content for base in bases) else None
        return tree is not None and any(
            ast.unparse(base).rpartition(".")[2] in bases
            for node in tree.body
            if isinstance(node, ast.ClassDef)
            for base in node.bases
        )

    def _fixtures(self, path: Path) -> frozenset[str]:
        return _wrapping(self._tree(path), self._shared_fixtures(path))

    def _shared_fixtures(self, path: Path) -> frozenset[str]:
        """The benchmark fixtures, and those of the conftest files that are built on them."""
        names = _FIXTURES
        for conftest in self._conftests(path):
            names = _wrapping(conftest, names)
        return names

    def _marked_by_conftest(self, path: Path) -> bool:
        """A conftest file beside the tests may mark them all."""
        tree = self._tree(path.with_name("conftest.py"))
        return tree is not None and any(
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr == "add_marker"
            and re.search(r"mark\.(codspeed_)?benchmark\b|'benchmark'", ast.unparse(node))
            for node in ast.walk(tree)
        )

    def _conftests(self, path: Path) -> list[ast.Module | None]:
        folders = [each for each in path.parents if each.is_relative_to(self._root)]
        return [self._tree(each / "conftest.py") for each in reversed(folders or [path.parent])]

    def _tree(self, path: Path) -> ast.Module | None:
        if path not in self._trees:
            content = content_of(path)
            useful = path.name != "conftest.py" or b"benchmark" in content
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._trees[path] = ast.parse(content) if useful else None
            except (SyntaxError, ValueError, RecursionError):
                self._trees[path] = None
        return self._trees[path]


def content_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _functions(node: ast.AST) -> Iterator[_Function]:
    """Those that pytest could collect: in a module or class, under any `if` or `try`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _functions(child)


def _certain_imports(node: ast.AST) -> Iterator[str]:
    """An import under `if`, `try` or a mark that skips may be for another kind of machine."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom) and child.module and not child.level:
            yield child.module
        elif isinstance(child, _Function | ast.ClassDef):
            if not any("skip" in ast.unparse(each) for each in child.decorator_list):
                yield from _certain_imports(child)
        elif isinstance(child, ast.If) and ast.unparse(child.test) == "__name__ == '__main__'":
            yield from _certain_imports(child)
        elif isinstance(child, ast.Assign | ast.Expr) and _SKIPS.search(ast.unparse(child)):
            return


def _is_fixture(function: _Function) -> bool:
    return any("fixture" in ast.unparse(each).partition("(")[0] for each in function.decorator_list)


def _tests(node: ast.AST) -> list[_Function]:
    """Under pytest's default prefix, or one that projects set in `python_functions`."""
    return [
        function
        for function in _functions(node)
        if function.name.startswith(("test", "bench_", "benchmark_", "perf_", "time_"))
        and not _is_fixture(function)
    ]


def _arguments(function: _Function) -> set[str]:
    return {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}


def _takes(tests: Sequence[_Function], fixtures: frozenset[str]) -> bool:
    """Outside tests, `benchmark` is a common name for an argument, but one that is not called."""
    return any(
        _arguments(test) & fixtures and (test.name.startswith("test") or _calls(test, fixtures))
        for test in tests
    )


def _calls(function: _Function, fixtures: frozenset[str]) -> bool:
    called = [node.func for node in ast.walk(function) if isinstance(node, ast.Call)]
    called += [each for inner in _functions(function) for each in inner.decorator_list]
    return any(ast.unparse(each).removesuffix(".pedantic") in fixtures for each in called)


def _wrapping(tree: ast.Module | None, names: frozenset[str]) -> frozenset[str]:
    """`names`, and the module's fixtures that request one of them, at any depth."""
    fixtures = [each for each in _functions(tree) if _is_fixture(each)] if tree else []
    while more := {each.name for each in fixtures if _arguments(each) & names} - names:
        names |= more
    return names


def _uses_marker(tree: ast.Module) -> bool:
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in _FIXTURES:
            if _MARKER.search(ast.unparse(node)):
                return True
        elif (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr == "usefixtures"
            and any(
                isinstance(each, ast.Constant) and each.value in _FIXTURES for each in node.args
            )
        ):
            return True
    return False


def _makes_runner(tree: ast.Module) -> bool:
    """Whether pyperf's Runner is called or subclassed, under any name that it was imported as."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {f"{a.asname or a.name}.Runner" for a in node.names if a.name == "pyperf"}
        elif isinstance(node, ast.ImportFrom) and node.module == "pyperf":
            names |= {a.asname or "Runner" for a in node.names if a.name in ("Runner", "*")}
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef) and names & set(map(ast.unparse, node.bases)):
            names.add(node.name)
    return bool(names) and any(
        isinstance(node, ast.Call) and ast.unparse(node.func) in names for node in ast.walk(tree)
    )


def _calls_runner(tree: ast.Module) -> bool:
    return not any(test.name.startswith("test") for test in _tests(tree)) and any(
        isinstance(node, ast.Attribute) and node.attr in _RUNNER_METHODS for node in ast.walk(tree)
    )
