"""Random edits to a Python file, of the kinds that commits make."""

import ast
import random
from collections.abc import Callable, Iterator

_Def = ast.FunctionDef | ast.AsyncFunctionDef
#: What an edit does, the line at which, and the function that makes it in the tree.
Mutation = tuple[str, int, Callable[[], object]]
#: Enough work to move a case that reaches it once.
_WORK = "for _ in range(3000): pass"


def mutate(source: bytes, draw: random.Random, hot: set[int] | None) -> tuple[str, str] | None:
    """The edited text and a description. With `hot`, one of the functions at those lines."""
    tree = ast.parse(source)
    by_kind: dict[str, list[Mutation]] = {}
    for mutation in _outside(tree) if hot is None else _inside(tree, hot):
        by_kind.setdefault(mutation[0], []).append(mutation)
    if not by_kind:
        return None
    what, line, make = draw.choice(by_kind[draw.choice(sorted(by_kind))])
    make()
    return ast.unparse(tree), f"{line}: {what}"


def _inside(tree: ast.Module, lines: set[int]) -> Iterator[Mutation]:
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if not isinstance(node, _Def):
                continue
            if not lines or min(n.lineno for n in (node, *node.decorator_list)) in lines:
                yield "work in a function", node.lineno, _inserting(node.body, _WORK)
                yield from _values(node, "in a function")
                if node.decorator_list:
                    yield "decorator removed", node.lineno, node.decorator_list.pop
                if isinstance(parent, ast.ClassDef) and len(parent.body) > 1:
                    yield "method removed", node.lineno, _removing(parent.body, node)


def _outside(scope: ast.Module | ast.ClassDef) -> Iterator[Mutation]:
    where = "in a class" if isinstance(scope, ast.ClassDef) else "at the top level"
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from _outside(node)
        elif isinstance(node, _Def):
            for part in (*node.decorator_list, *node.args.defaults):
                yield from _values(part, "in a default or decorator")
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            yield from _values(node.value, where)


def _values(root: ast.AST, where: str) -> Iterator[Mutation]:
    statements = {id(node.value) for node in ast.walk(root) if isinstance(node, ast.Expr)}
    for node in ast.walk(root):
        if isinstance(node, ast.Constant) and id(node) not in statements:
            if isinstance(node.value, bool):
                yield f"flag {where}", node.lineno, _setting(node, not node.value)
            elif isinstance(node.value, int | float):
                yield f"number {where}", node.lineno, _setting(node, node.value * 2 + 1)
            elif isinstance(node.value, str):
                yield f"text {where}", node.lineno, _setting(node, node.value + "x")
        elif isinstance(node, ast.List | ast.Set | ast.Tuple) and len(node.elts) > 1:
            yield f"item removed {where}", node.lineno, node.elts.pop


def _setting(node: ast.Constant, value: object) -> Callable[[], None]:
    return lambda: setattr(node, "value", value)


def _inserting(body: list[ast.stmt], code: str) -> Callable[[], None]:
    return lambda: body.insert(isinstance(body[0], ast.Expr), ast.parse(code).body[0])


def _removing(body: list[ast.stmt], node: ast.stmt) -> Callable[[], None]:
    return lambda: body.remove(node)
