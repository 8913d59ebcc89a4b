"""A Python file as pieces that change one by one: functions, and statements that an import runs."""

import ast
import sys
import warnings
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from pairbench.impact.facts import Facts
from pairbench.impact.inventory import SUITE, fingerprint
from pairbench.impact.syntax import Namespace, bound_names, chain, is_inert

#: A `function` is the body of a `def`. The other pieces run on import: `def` is the rest of it,
#: with its decorators and defaults, and `value` is any other statement.
Role = Literal["function", "def", "class", "import", "value"]
_Def = ast.FunctionDef | ast.AsyncFunctionDef
#: Decorators that only decide how a function's own body is called.
_PLAIN = {
    *("staticmethod", "classmethod", "property", "setter", "getter", "deleter"),
    *("abstractmethod", "overload", "final", "override"),
}
_NOT_RUN = ("annotation", "returns", "type_comment", "kind")


class Text(NamedTuple):
    line: int
    content: list[str]


@dataclass(eq=False)
class Piece:
    outline: "Outline"
    role: Role
    #: The classes around it.
    scope: tuple[str, ...]
    binds: tuple[str, ...]
    first: int
    last: int
    node: ast.AST
    #: What it runs.
    code: Sequence[ast.AST]
    #: The conditions under which it runs.
    guards: Sequence[ast.AST] = ()
    #: The module that it imports, and the name that it takes from there.
    source: tuple[str, str] | None = None

    @property
    def name(self) -> str:
        return ".".join([self.outline.module, *self.scope, *self.binds[:1]])

    @property
    def is_plain(self) -> bool:
        """Whether it is a function that does nothing unless its own body runs."""
        node = self.node
        return isinstance(node, _Def) and all(chain(d)[-1] in _PLAIN for d in node.decorator_list)

    @property
    def acts(self) -> bool:
        """Whether importing it may do more than bind a name, as to add to a registry."""
        if self.source:
            return self.source[0].partition(".")[0] not in sys.stdlib_module_names
        return self.role != "function" and not self.is_plain and bool(self.code)

    @cached_property
    def digest(self) -> str:
        """The same wherever it stands, and whatever its comments and docstrings say."""
        parts = (self.role, self.scope, self.binds, self.source, type(self.node).__name__)
        signature = self.node.args if self.role == "def" and isinstance(self.node, _Def) else None
        shape = _shape([*self.guards, *self.code, signature])
        return fingerprint(ascii((parts, shape)).encode())

    @cached_property
    def facts(self) -> Facts:
        node, space = self.node, self.outline.space
        local: list[str] = []
        if self.role == "function" and isinstance(node, _Def):
            local = [*bound_names(node.body), *(argument.arg for argument in _arguments(node))]
        facts = Facts(space, [*self.guards, *self.code], local)
        decorators = getattr(node, "decorator_list", [])
        if self.role == "function":
            # What was done to the function, or to its class, bears on every call of it.
            facts.reads |= {f"{space.module}:{(*self.scope, *self.binds)[0]}"}
            facts.reads |= {f"~{(*self.scope, *self.binds)[0]}"}
            if any("cache" in (word := chain(d)[-1]) or "memo" in word for d in decorators):
                facts.writes |= {f"{space.module}:{self.binds[0]}", f".{self.binds[0]}"}
            return facts
        for decorator in decorators:
            facts.calls.add(chain(decorator)[-1])
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            if isinstance(callee, ast.Attribute) and callee.attr not in _PLAIN:
                facts.change(callee.value, loudly=False)
        if isinstance(node, ast.ClassDef):
            facts.calls |= {chain(parent)[-1] for parent in self.code}
        if isinstance(node, ast.AugAssign):
            facts.change(node.target)
        if self.source:
            facts.reads |= {":".join(self.source), f"{self.source[0]}:"}
        facts.loud |= "exec" in facts.calls
        return facts


class Outline:
    def __init__(self, file: str, module: str, source: bytes, own: Container[str]) -> None:
        """`module` ends in `__init__` for a package."""
        self.file = file
        self.module = module.removesuffix(".__init__")
        self.space = Namespace(self.module, module.rpartition(".")[0], own)
        self.pieces: list[Piece] = []
        #: False for a syntax that is newer than this Python's.
        self.is_readable = True
        self._tree = ast.Module([], [])
        try:
            with warnings.catch_warnings(action="ignore"):
                self._tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError):
            self.is_readable = False
        else:
            self.pieces = list(self._split(self._tree.body, (), ()))
        top = (piece for piece in self.pieces if not piece.scope)
        self.space.names.update(name for piece in top for name in piece.binds)

    def at(self, line: int, importing: bool) -> list[Piece]:
        """The pieces to which a line belongs: one that an import ran, or the first of some code."""
        found = [piece for piece in self.pieces if piece.first <= line <= piece.last]
        functions = [piece for piece in found if piece.role == "function"]
        return [p for p in found if p not in functions] if importing else functions or found

    @cached_property
    def texts(self) -> dict[tuple[str, str], Text]:
        """What no piece's digest holds, by its owner's name and its kind."""
        found: dict[tuple[str, str], Text] = {}
        waiting: list[tuple[str, ast.AST]] = [(self.module, self._tree)]
        while waiting:
            owner, node = waiting.pop()
            if isinstance(node, _Def | ast.ClassDef):
                owner = f"{owner}.{node.name}"
            for kind, part in _texts(node):
                text = found.setdefault((owner, kind), Text(part.lineno, []))
                text.content.append(f"{getattr(node, 'arg', '')} {ast.dump(part)}")
            inner = (part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.expr))
            waiting += ((owner, part) for part in inner)
        return found

    @cached_property
    def unread(self) -> set[str]:
        """The symbols of values that nothing here reads. In a suite, they are its runner's."""
        values = (p for p in self.pieces if p.role == "value" and not p.scope)
        symbols = {f"{self.module}:{name}": piece for piece in values for name in piece.binds}
        return {
            symbol
            for symbol, owner in symbols.items()
            if not any(symbol in piece.facts.reads for piece in self.pieces if piece is not owner)
        }

    def _split(
        self, body: list[ast.stmt], scope: tuple[str, ...], guards: tuple[ast.AST, ...]
    ) -> Iterator[Piece]:
        for node in body:
            if is_inert(node) or _sets_docstring(node):
                continue
            if isinstance(node, ast.If):
                if not self._is_never_true(node.test):
                    first, last = node.lineno, node.test.end_lineno or node.lineno
                    names = tuple(bound_names([node]))
                    if any(isinstance(part, ast.Call) for part in ast.walk(node.test)):
                        # The functions that the test calls decide what the branches bind.
                        yield Piece(
                            self, "value", scope, names, first, last, node.test, [node.test]
                        )
                    yield from self._split(node.body, scope, (*guards, node.test))
                negated = ast.UnaryOp(ast.Not(), node.test)
                yield from self._split(node.orelse, scope, (*guards, negated))
            elif isinstance(node, ast.Try):
                yield from self._split(node.body, scope, guards)
                tried = (*guards, *(n for n in node.body if not isinstance(n, _Def | ast.ClassDef)))
                for handler in node.handlers:
                    caught = handler.type or ast.Constant(None)
                    yield from self._split(handler.body, scope, (*tried, caught))
                yield from self._split([*node.orelse, *node.finalbody], scope, tried)
            else:
                first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
                for role, binds, code, source in self._parts(node, scope):
                    last = node.end_lineno or first
                    if isinstance(node, ast.ClassDef):
                        last = max([node.lineno, *(getattr(n, "end_lineno", 0) for n in code)])
                    above = () if role == "function" else guards
                    yield Piece(self, role, scope, binds, first, last, node, code, above, source)
                if isinstance(node, ast.ClassDef):
                    yield from self._split(node.body, (*scope, node.name), guards)

    def _parts(
        self, node: ast.stmt, scope: tuple[str, ...]
    ) -> Iterator[tuple[Role, tuple[str, ...], Sequence[ast.AST], tuple[str, str] | None]]:
        if isinstance(node, _Def):
            code = [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
            if any(chain(decorator)[-1] not in _PLAIN for decorator in node.decorator_list):
                # A decorator may act on them, as `singledispatch` and validators do.
                code += filter(None, [node.returns, *(a.annotation for a in _arguments(node))])
            yield "def", (node.name,), code, None
            yield "function", (node.name,), node.body, None
        elif isinstance(node, ast.ClassDef):
            parents = [*node.bases, *(keyword.value for keyword in node.keywords)]
            yield "class", (node.name,), [*node.decorator_list, *parents], None
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias, (name, origin) in zip(node.names, self.space.origins(node), strict=True):
                self.space.imported[name] = origin
                if isinstance(node, ast.Import):
                    yield "import", (name,), [], (alias.name, "")
                else:
                    yield "import", (name,), [], (self.space.source_of(node), alias.name)
        elif (exports := _exports(node)) is not None:
            yield from (("import", (name,), [], None) for name in exports)
        elif isinstance(node, ast.AnnAssign) and scope:
            # A field of a dataclass or a model, to which its type matters.
            yield "value", tuple(bound_names([node.target])), [node, node.annotation], None
        elif not isinstance(node, ast.AnnAssign) or node.value is not None:
            names = tuple(sorted(set(bound_names([node]))))
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and not scope:
                self.space.assigned.update(dict.fromkeys(names, node.value))
            yield "value", names, [node], None

    def _is_never_true(self, test: ast.expr) -> bool:
        if isinstance(test, ast.Compare) and not self.file.startswith(SUITE):
            return ast.unparse(test) == "__name__ == '__main__'"
        return chain(test)[-1] == "TYPE_CHECKING"


def _texts(node: ast.AST) -> Iterator[tuple[str, ast.stmt | ast.expr]]:
    if isinstance(node, ast.Module | ast.ClassDef | _Def) and ast.get_docstring(node) is not None:
        yield "__doc__", node.body[0]
    elif isinstance(node, ast.stmt) and _sets_docstring(node):
        yield "__doc__", node
    if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
        yield "__annotations__", annotation


def _arguments(node: _Def) -> list[ast.arg]:
    return [part for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)]


def _exports(node: ast.stmt) -> list[str] | None:
    """The names of a plain `__all__`. Each is a piece, so that a new one changes no other."""
    if not isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
        return None
    if list(bound_names([node])) != ["__all__"] or not isinstance(node.value, ast.List | ast.Tuple):
        return None
    names = [str(item.value) for item in node.value.elts if isinstance(item, ast.Constant)]
    return names if len(names) == len(node.value.elts) else None


def _sets_docstring(node: ast.stmt) -> bool:
    if not isinstance(node, ast.Assign | ast.AugAssign):
        return False
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return all(chain(target)[-1] == "__doc__" for target in targets)


def _shape(node: object) -> object:
    if isinstance(node, list):
        return [_shape(part) for part in node if not is_inert(part)]
    if not isinstance(node, ast.AST):
        return node
    fields = (value for name, value in ast.iter_fields(node) if name not in _NOT_RUN)
    return type(node).__name__, *map(_shape, fields)
