"""Which cases a change of the suite's own files can alter, told from the source alone."""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from pairbench.records.suite import FoundCase, Suite
from pairbench.suite_files import TEST_FILE, differ, files_of

# These run for every file in their folder, which need not name them.
_IMPLICIT = ("__init__", "conftest")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class SuiteEdits:
    """Comments, docstrings and layout are no edit, and nor is a name that is only added."""

    def __init__(self, old: Suite, new: Suite, cases: Collection[FoundCase]) -> None:
        before, after = files_of(old), files_of(new)
        names = {*before.listing(), *after.listing()}
        code = (name for name in names if name.endswith(".py") and (after.top / name).is_file())
        self._texts = {Path(name): (after.top / name).read_bytes() for name in code}
        changed = [n for n in sorted(names) if differ(before.top / n, after.top / n)]
        modules = {word for case in cases for word in re.split(r"[./]", case.module)}
        #: Any case may read these, and compiled code can do so unseen.
        self._data = [name for name in changed if not self._is_code(Path(name), modules)]
        benchmarks = {_words(case.name)[-1] for case in cases if _words(case.name)}
        #: The benchmark functions that differ, as the words of their file, class and name.
        self._functions: list[set[str]] = []
        shared = []
        differing = []
        for name in (Path(each) for each in changed if each not in self._data):
            versions = before.top / name, after.top / name
            if not all(map(Path.is_file, versions)):
                # One that is added or deleted acts by itself only if it is run unasked.
                shared += [name] if name.stem == "conftest" else []
                continue
            then, now = (_Outline(file.read_bytes(), benchmarks) for file in versions)
            edited = list(_changed(then.benchmarks, now.benchmarks))
            self._functions += [{name.stem, *_words(function)} for function in edited]
            if any(_changed(then.shared, now.shared)):
                shared.append(name)
            if edited:
                differing.append(name)
        #: The files in which something differs that benchmarks may share.
        self.shared = [*map(str, shared), *self._data]
        self._sharing = self._with_users(shared)
        self._differing = self._sharing | self._with_users(differing)

    def edits(self, old: FoundCase, new: FoundCase) -> bool:
        """Whether the benchmark's own code differs. A suite can pin `version`, or inherit."""
        words = {*_words(new.module), *_words(new.name)}
        if any(function <= words for function in self._functions):
            return True
        return old.version != new.version and _is_in(new, self._differing)

    def may_alter(self, case: FoundCase) -> bool:
        """Whether a helper, a fixture, a constant or a data file that it could use differs."""
        return bool(self._data) or _is_in(case, self._sharing)

    def _is_code(self, file: Path, modules: Collection[str]) -> bool:
        """Python that nothing imports may be the input of a parser, or be loaded by its path."""
        if file.suffix != ".py":
            return False
        if file.stem in (*_IMPLICIT, *modules) or TEST_FILE.search(file.name):
            return True
        return any(_imports(text, file) for text in self._texts.values())

    def _with_users(self, files: list[Path]) -> set[str]:
        """The stems of these files, and of all that could import them."""
        reached, waiting = set(files), list(files)
        while waiting:
            file = waiting.pop()
            for name, text in self._texts.items():
                beneath = file.stem in _IMPLICIT and file.parent in name.parents
                if name not in reached and (beneath or _imports(text, file)):
                    reached.add(name)
                    waiting.append(name)
        return {file.stem for file in reached}


def edited_tests(old: bytes, new: bytes, names: Collection[str]) -> set[str]:
    """Those with one of these names that both versions of a file have, as "Class.name".

    Other parameters make other tests, and leave those with the old ones as they were.
    """
    return set(_changed(_Outline(old, names).bodies, _Outline(new, names).bodies))


class _Outline:
    """A file's statements, by the name that each binds."""

    def __init__(self, text: bytes, benchmarks: Collection[str]) -> None:
        self.benchmarks: dict[str, str] = {}
        #: The same without their decorators.
        self.bodies: dict[str, str] = {}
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
                node.decorator_list = []
                self.bodies[prefix + node.name] = ast.dump(node)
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


def _imports(text: bytes, file: Path) -> bool:
    stem = file.stem.encode(errors="replace")
    if stem not in text:
        return False
    mention = re.compile(rb"\b%s\b" % re.escape(stem))
    statements = re.findall(rb"(?m)^\s*(?:from|import)\b(?:[^\n(]*\([^)]*\)|.*)", text)
    return any(map(mention.search, statements))


def _is_in(case: FoundCase, stems: set[str]) -> bool:
    return not stems.isdisjoint(re.split(r"[./]", case.module))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)
