"""Which tests run a function's changed lines. Others may only take a branch that is as it was."""

import ast
import difflib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeGuard

from pairbench.impact.inventory import Inventory
from pairbench.impact.tests.subjects import Subject
from pairbench.records.impact import Attempt, Hunk

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Coverage(NamedTuple):
    """Of one subject."""

    #: For each hunk that any test ran, those tests.
    hunks: tuple[frozenset[str], ...] = ()
    #: All tests whose lines are known.
    seen: frozenset[str] = frozenset()

    @classmethod
    def of(cls, hunks: Sequence[Hunk], attempts: Mapping[str, Attempt]) -> "Coverage":
        passed = {id_: each.lines for id_, each in attempts.items() if hunks and not each.trouble}
        ran = (
            frozenset(
                id_
                for id_, lines in passed.items()
                if any(first <= line <= last for line in lines.get(file, ()))
            )
            for file, first, last in hunks
        )
        return cls(tuple(filter(None, ran)), frozenset(passed))

    def allows(self, id_: str) -> bool:
        return any(id_ in tests for tests in self.hunks) if self.hunks else id_ not in self.seen


def changed_lines(subject: Subject, base: Inventory, head: Inventory) -> list[Hunk]:
    """Empty where any call may show the change."""
    if (subject.difference.kind, subject.difference.how) != ("function", "edited"):
        return []
    found = [
        [Hunk(file, *span) for span in spans(base.content(file), head.content(file), name)]
        for file, name in subject.functions
    ]
    return [hunk for hunks in found for hunk in hunks] if all(found) else []


def spans(old: bytes | None, new: bytes | None, name: str) -> list[tuple[int, int]]:
    """The first and last line of each run of whole statements that differs in a new function."""
    with warnings.catch_warnings(action="ignore"):
        was, now = (list(_named(ast.parse(text or ""), name.split("."))) for text in (old, new))
    if not old or not new or len(was) != len(now):
        return []
    found = set()
    for before, after in zip(was, now, strict=True):
        old_lines, new_lines = _code_lines(old, before), _code_lines(new, after)
        numbers = list(new_lines)
        matcher = difflib.SequenceMatcher(
            None, list(old_lines.values()), list(new_lines.values()), autojunk=False
        )
        for tag, _, _, start, end in matcher.get_opcodes():
            # What was deleted would have run next to the line before it, or the one after.
            lines = numbers[start:end] or numbers[max(start - 1, 0) : start + 1]
            if tag != "equal":
                first, last = (_statement_at(line, after) for line in (lines[0], lines[-1]))
                found.add((min(first[0], last[0]), max(first[1], last[1])))
    return sorted(found)


def _named(scope: ast.AST, path: list[str]) -> Iterator[_Function]:
    """Several, for a property's setter or under an `if`."""
    for node in ast.iter_child_nodes(scope):
        if not isinstance(node, _Function | ast.ClassDef):
            yield from () if isinstance(node, ast.expr) else _named(node, path)
        elif node.name == path[0] and len(path) > 1:
            yield from _named(node, path[1:])
        elif node.name == path[0] and isinstance(node, _Function):
            yield node


def _span(node: ast.stmt) -> tuple[int, int]:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return first, node.end_lineno or first


def _code_lines(text: bytes, function: _Function) -> dict[int, bytes]:
    """Less the docstring, the comments and the declarations, for which nothing runs."""
    (first, last), lines = _span(function), text.splitlines()
    idle = [node for node in ast.walk(function) if _is_idle(node)]
    skipped = {n for node in idle for n in range(node.lineno, _span(node)[1] + 1) if n > first}
    return {
        number: line.rstrip()
        for number, line in enumerate(lines[first - 1 : last], first)
        if number not in skipped and line.strip()[:1] not in b"#"
    }


def _is_idle(node: ast.AST) -> TypeGuard[ast.stmt]:
    constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    declared = isinstance(node, ast.AnnAssign) and node.value is None
    return constant or declared or isinstance(node, ast.Global | ast.Nonlocal)


def _statement_at(line: int, function: _Function) -> tuple[int, int]:
    """The innermost. For a line of the signature, that is the whole function."""
    all_spans = (_span(node) for node in ast.walk(function) if isinstance(node, ast.stmt))
    return min((s for s in all_spans if s[0] <= line <= s[1]), key=lambda s: s[1] - s[0])
