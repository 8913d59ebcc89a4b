"""Which cases a change of the suite's own files can alter, told from the source alone."""

import re
from collections.abc import Collection
from pathlib import Path

from pairbench.impact.delta import differing
from pairbench.impact.inventory import SUITE
from pairbench.impact.outline import Outline
from pairbench.records.suite import FoundCase, Suite
from pairbench.suite_files import TEST_FILE, differ, files_of

# These run for every file in their folder, which need not name them.
_IMPLICIT = ("__init__", "conftest")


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
        with_edits = []
        for name in (Path(each) for each in changed if each not in self._data):
            versions = before.top / name, after.top / name
            if not all(map(Path.is_file, versions)):
                # One that is added or deleted acts by itself only if it is run unasked.
                shared += [name] if name.stem == "conftest" else []
                continue
            then, now = (file.read_bytes() for file in versions)
            edited, is_shared = _edits(then, now, benchmarks)
            self._functions += [{name.stem, *_words(function)} for function in edited]
            if is_shared:
                shared.append(name)
            if edited:
                with_edits.append(name)
        #: The files in which something differs that benchmarks may share.
        self.shared = [*map(str, shared), *self._data]
        self._sharing = self._with_users(shared)
        self._differing = self._sharing | self._with_users(with_edits)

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
    return _edits(old, new, names, roles=("function",))[0]


def _edits(
    old: bytes, new: bytes, names: Collection[str], roles: Collection[str] = ("function", "def")
) -> tuple[set[str], bool]:
    """The edited functions with these names, and whether anything else was edited."""
    then, now = (Outline(SUITE, "", text, ()) for text in (old, new))
    if not (then.tree and now.tree):
        return set(), True
    edited, is_shared = set(), False
    for piece, difference in differing(then, now).items():
        if difference.kind == "function" and piece.binds[0] in names:
            if difference.how == "edited" and piece.role in roles:
                edited.add(".".join([*piece.scope, *piece.binds]))
        elif piece.role != "text":
            owners = (*piece.scope, *piece.binds)[:1]
            is_shared |= set(owners) <= then.space.names & now.space.names
    return edited, is_shared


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
