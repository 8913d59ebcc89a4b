"""Which cases a change of the suite's own code can alter, told from the source alone."""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from pairbench.records.suite import FoundCase, Suite
from pairbench.workflows.comparison.fingerprints import suite_files

# These run for every file in their folder, which need not name them.
_IMPLICIT = ("__init__", "conftest")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class SuiteEdits:
    """Comments, docstrings and layout are no edit, and nor is a name that is only added."""

    def __init__(self, old: Suite, new: Suite, cases: Collection[FoundCase]) -> None:
        before, after = suite_files(old), suite_files(new)
        self._texts = {name: file.read_bytes() for name, file in after.items()}
        benchmarks = {_words(case.name)[-1] for case in cases if _words(case.name)}
        #: The benchmark functions that differ, as the words of their file, class and name.
        self._functions: list[set[str]] = []
        shared = []
        differing = []
        for name in before.keys() & after.keys():
            if (text := before[name].read_bytes()) == self._texts[name]:
                continue
            then, now = _Outline(text, benchmarks), _Outline(self._texts[name], benchmarks)
            edited = list(_changed(then.benchmarks, now.benchmarks))
            self._functions += [{name.stem, *_words(function)} for function in edited]
            if any(_changed(then.shared, now.shared)):
                shared.append(name)
            if edited:
                differing.append(name)
        self._sharing = self._with_users(shared)
        self._differing = self._sharing | self._with_users(differing)

    def edits(self, old: FoundCase, new: FoundCase) -> bool:
        """Whether the benchmark's own code differs. A suite can pin `version`, or inherit."""
        words = {*_words(new.module), *_words(new.name)}
        if any(function <= words for function in self._functions):
            return True
        return old.version != new.version and _is_in(new, self._differing)

    def may_alter(self, case: FoundCase) -> bool:
        """Whether a helper, a fixture or a constant that it could use differs."""
        return _is_in(case, self._sharing)

    def _with_users(self, files: list[Path]) -> set[str]:
        """The stems of these files, and of all that could import them."""
        reached, waiting = set(files), list(files)
        while waiting:
            file = waiting.pop()
            mention = re.compile(rb"\b%s\b" % re.escape(file.stem.encode(errors="replace")))
            for name, text in self._texts.items():
                beneath = file.stem in _IMPLICIT and file.parent in name.parents
                if name not in reached and (beneath or _imports(text, mention)):
                    reached.add(name)
                    waiting.append(name)
        return {file.stem for file in reached}


class _Outline:
    """A file's statements, by the name that each binds."""

    def __init__(self, text: bytes, benchmarks: Collection[str]) -> None:
        self.benchmarks: dict[str, str] = {}
        #: Under "" are the statements that bind no one name.
        self.shared = {"": ""}
        try:
            tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError):
            self.shared[""] = repr(text)
            return
        for node in ast.walk(tree):
            if isinstance(node, (ast.Module, ast.ClassDef, *_FUNCTIONS)) and ast.get_docstring(
                node
            ):
                del node.body[0]
        self._take_benchmarks(tree, "", benchmarks)
        for statement in tree.body:
            for name, code in _bindings(statement):
                self.shared[name] = self.shared.get(name, "") + code

    def _take_benchmarks(
        self, scope: ast.Module | ast.ClassDef, prefix: str, benchmarks: Collection[str]
    ) -> None:
        for node in list(scope.body):
            if isinstance(node, ast.ClassDef):
                self._take_benchmarks(node, f"{prefix}{node.name}.", benchmarks)
            elif isinstance(node, _FUNCTIONS) and node.name in benchmarks:
                self.benchmarks[prefix + node.name] = ast.dump(node)
                scope.body.remove(node)


def _bindings(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        module = getattr(statement, "module", "")
        for alias in statement.names:
            name = f"{module}.*" if alias.name == "*" else alias.asname or alias.name
            yield name, f"{module}:{alias.name}"
    elif isinstance(statement, (ast.ClassDef, *_FUNCTIONS)):
        yield statement.name, ast.dump(statement)
    elif isinstance(statement, ast.Assign):
        yield from ((ast.unparse(target), ast.dump(statement)) for target in statement.targets)
    elif isinstance(statement, ast.AnnAssign):
        yield ast.unparse(statement.target), ast.dump(statement)
    else:
        yield "", ast.dump(statement)


def _changed(old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    return (name or "top level" for name in old if new.get(name, old[name]) != old[name])


def _imports(text: bytes, mention: re.Pattern[bytes]) -> bool:
    statements = re.findall(rb"(?m)^\s*(?:from|import)\b(?:[^\n(]*\([^)]*\)|.*)", text)
    return any(map(mention.search, statements))


def _is_in(case: FoundCase, stems: set[str]) -> bool:
    return not stems.isdisjoint(re.split(r"[./]", case.module))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)
