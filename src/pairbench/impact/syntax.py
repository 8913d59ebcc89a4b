"""The names in a syntax tree, and what they stand for at a module's top level."""

import ast
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

Def = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Def | ast.ClassDef
Import = ast.Import | ast.ImportFrom
#: Decorators that only decide how a function's own body is called.
_PLAIN = {
    *("staticmethod", "classmethod", "property", "setter", "getter", "deleter"),
    *("abstractmethod", "overload", "final", "override"),
}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.comprehension)


@dataclass
class Namespace:
    """What a module's top level binds."""

    module: str
    package: str
    #: The project's modules.
    own: Container[str]
    #: The dotted origin of each imported name.
    imported: dict[str, str] = field(default_factory=dict)
    #: The expression that each assigned name got.
    assigned: dict[str, ast.expr] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)

    def imports(self, node: Import) -> Iterator[tuple[str, str, tuple[str, str]]]:
        """Each name that it binds, with its dotted origin, and the module and name asked for."""
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                parts = self.package.split(".")
                start = parts[: len(parts) + 1 - node.level] if node.level else []
                source = ".".join(filter(None, [*start, node.module])), alias.name
                yield alias.asname or alias.name, ".".join(source), source
            else:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, alias.name if alias.asname else top, (alias.name, "")

    def is_foreign(self, dotted: str) -> bool:
        parts = dotted.split(".")
        inside = any(".".join(parts[:n]) in self.own for n in range(1, len(parts) + 1))
        return not inside and parts[0] != self.module.partition(".")[0]


def chain(node: ast.AST) -> list[str]:
    """The names in `a.b[0].c()`. The first is empty where it does not start with one."""
    names = []
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        if isinstance(node, ast.Attribute):
            names.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return [node.id if isinstance(node, ast.Name) else "", *reversed(names)]


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes` gives them, but sooner, and without `Load` and `Store`."""
    found: list[ast.AST] = []
    for name in node._fields:
        if type(value := getattr(node, name, None)) is list:
            found += [each for each in value if isinstance(each, ast.AST)]
        elif name != "ctx" and isinstance(value, ast.AST):
            found.append(value)
    return found


def bound_names(code: Iterable[ast.AST]) -> Iterator[str]:
    """The names that statements bind in their own scope."""
    waiting = list(code)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, Definition):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif not isinstance(node, _SCOPES):
            waiting += children(node)


def arguments(node: Def) -> list[ast.arg]:
    return [part for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)]


def decorators(node: ast.AST) -> list[ast.expr]:
    """Those that may do anything."""
    return [each for each in getattr(node, "decorator_list", []) if chain(each)[-1] not in _PLAIN]


def is_inert(node: object) -> bool:
    """A docstring, `...` or `pass`."""
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def walk_code(root: ast.AST) -> Iterator[ast.AST]:
    waiting = [root]
    while waiting:
        if not is_inert(node := waiting.pop()):
            yield node
            waiting += children(node)
