"""Which tests run a function's changed lines. Others may only take a branch that is as it was."""

import ast
import difflib
import functools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeGuard

from pairbench.impact.inventory import Inventory
from pairbench.impact.tests.subjects import Subject
from pairbench.records.impact import Attempt, Hunk

#: By side.
Hunks = Mapping[str, Sequence[Hunk]]
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Coverage(NamedTuple):
    """Of one subject."""

    #: For each hunk that any test ran, those tests.
    hunks: tuple[frozenset[str], ...] = ()
    #: All tests whose lines are known.
    seen: frozenset[str] = frozenset()

    @classmethod
    def of(cls, hunks: Hunks, attempts: Mapping[str, Mapping[str, Attempt]]) -> "Coverage":
        passed = {
            side: {id_: each.lines for id_, each in attempts[side].items() if not each.trouble}
            for side in hunks
        }
        ran = (
            frozenset(
                id_
                for id_, lines in passed[side].items()
                if any(first <= line <= last for line in lines.get(file, ()))
            )
            for side, own in hunks.items()
            for file, first, last in own
        )
        return cls(tuple(filter(None, ran)), frozenset().union(*passed.values()))

    def allows(self, id_: str) -> bool:
        return any(id_ in tests for tests in self.hunks) if self.hunks else id_ not in self.seen


def changed_lines(subject: Subject, base: Inventory, head: Inventory) -> Hunks:
    """Empty where any call may show the change. Base's show who took a shortcut that is gone."""
    if (subject.difference.kind, subject.difference.how) != ("function", "edited"):
        return {}
    found: dict[str, list[Hunk]] = {}
    for file, name in subject.functions:
        old, new = base.content(file), head.content(file)
        sides = {"base": spans(new, old, name), "head": spans(old, new, name)}
        if not any(sides.values()):
            return {}
        for side, own in sides.items():
            if own:
                found.setdefault(side, []).extend(Hunk(file, *span) for span in own)
    return found


def spans(other: bytes | None, own: bytes | None, name: str) -> list[tuple[int, int]]:
    """In each block of a function, the first statement with a line that the other version lacks."""
    theirs, ours = (list(_named(_parsed(text), name.split("."))) for text in (other, own))
    if not other or not own or len(theirs) != len(ours):
        return []
    firsts: dict[int, tuple[int, int]] = {}
    for their, function in zip(theirs, ours, strict=True):
        lines = _code_lines(own, function)
        numbers, texts = list(lines), list(_code_lines(other, their).values())
        matcher = difflib.SequenceMatcher(None, texts, list(lines.values()), autojunk=False)
        statements = list(_statements([function]))
        for tag, _, _, start, end in matcher.get_opcodes():
            for line in numbers[start:end] if tag != "equal" else ():
                around = [each for each in statements if each[1][0] <= line <= each[1][1]]
                firsts.setdefault(*around[-1])
    return sorted(firsts.values())


@functools.lru_cache(maxsize=2)
def _parsed(text: bytes | None) -> ast.Module:
    """The two versions of a file, for all of its functions."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text or "")


def _statements(block: Sequence[ast.AST]) -> Iterator[tuple[int, tuple[int, int]]]:
    """The first line of each one's block, and its own span. Inner ones come later."""
    for node in block:
        if isinstance(node, ast.stmt) and isinstance(block[0], ast.stmt):
            yield block[0].lineno, _span(node)
        for field in ("body", "handlers", "cases", "orelse", "finalbody"):
            yield from _statements(getattr(node, field, ()))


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
