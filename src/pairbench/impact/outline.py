"""A Python file as pieces that change one by one: functions, and statements that an import runs."""

import ast
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from pairbench.impact.facts import Facts
from pairbench.impact.inventory import SUITE, fingerprint
from pairbench.impact.syntax import (
    Def,
    Definition,
    Import,
    Namespace,
    arguments,
    bound_names,
    chain,
    children,
    decorators,
    is_inert,
)

#: A `function` is the body of a `def`, and a `text` is a definition's docstring or annotations.
#: The others are statements, which an import runs: `def` is the rest of a function, with its
#: decorators and defaults, `export` is one name in `__all__`, and `value` is any other.
Role = Literal["function", "text", "def", "class", "import", "export", "value"]
_CONSTRUCTORS = ("__new__", "__init__", "__call__", "__init_subclass__")
#: Characters. Enough for a generated version, and far too few to fill a page of memory.
_SHORT_LITERAL = 200
#: The fields of a node that do not run, or that follow from where it stands.
_NOT_RUN = ("annotation", "returns", "type_comment", "kind", "ctx")
# A look-ahead, so that a comment which ends in "def" does not swallow the next line's keyword.
_DEFINITIONS = [re.compile(word + rb"(?=[\s\\]+([\w\x80-\xff]+))") for word in (b"def", b"class")]


@dataclass(eq=False)
class Piece:
    outline: "Outline"
    #: The classes around it; for a text, the functions too.
    scope: tuple[str, ...]
    node: ast.stmt | ast.expr
    role: Role
    binds: tuple[str, ...]
    #: What it runs.
    code: Sequence[ast.AST] = ()
    #: The conditions under which it runs.
    guards: Sequence[ast.AST] = ()
    #: The module that it imports, and the name that it takes from there.
    source: tuple[str, str] | None = None

    @cached_property
    def name(self) -> str:
        return ".".join([self.outline.module, *self.scope, *self.binds[:1]])

    @cached_property
    def called_as(self) -> str | None:
        if self.role != "function":
            return None
        return self.scope[-1] if self.scope and self.binds[0] in _CONSTRUCTORS else self.binds[0]

    @cached_property
    def lines(self) -> range:
        """With its decorators, and without a class's body."""
        starts = [self.node, *getattr(self.node, "decorator_list", [])]
        ends = self.code if self.role == "class" else [self.node]
        last = max([self.node.lineno, *(getattr(part, "end_lineno", 0) for part in ends)])
        return range(min(part.lineno for part in starts), last + 1)

    @property
    def is_statement(self) -> bool:
        return self.role not in ("function", "text")

    @property
    def is_plain(self) -> bool:
        """Whether it is a function that does nothing unless its own body runs."""
        return isinstance(self.node, Def) and not decorators(self.node)

    @property
    def is_slight(self) -> bool:
        """Whether it adds next to nothing to a process's memory, as a generated version does."""
        value = self.node.value if isinstance(self.node, ast.Assign | ast.AnnAssign) else None
        parts = value.elts if isinstance(value, ast.Tuple) else [value]
        is_literal = all(isinstance(part, ast.Constant) for part in parts)
        return self.is_plain or (is_literal and len(ast.unparse(self.node)) < _SHORT_LITERAL)

    @property
    def acts(self) -> bool:
        """Whether importing it may do more than bind a name, as to add to a registry."""
        if self.source:
            return self.source[0].partition(".")[0] not in sys.stdlib_module_names
        return self.is_statement and not self.is_plain and bool(self.code)

    @cached_property
    def digest(self) -> str:
        """The same wherever it stands. Only that of a text depends on docstrings and types."""
        parts = (self.role, self.scope, self.binds, self.source, type(self.node).__name__)
        fields = ast.iter_fields(self.node) if self.role in ("def", "class") else ()
        header = [value for name, value in fields if name not in ("body", *_NOT_RUN)]
        return fingerprint(ascii((parts, _shape([*self.guards, *self.code, header]))).encode())

    @cached_property
    def facts(self) -> Facts:
        if self.role == "function" and isinstance(self.node, Def):
            return Facts.of_function(self.outline.space, self.node, self.scope)
        of = partial(Facts.of_statement, self.outline.space, self.node, source=self.source)
        facts = of([*self.guards, *self.code])
        if self.guards:
            # Whether an import in a `try` fails depends on the name's being there, not its value.
            for module, name in facts.imports - (own := of([*self.code])).imports:
                facts.reads -= {f"{module}:{name}"} - own.reads
                facts.reads.add(f"?{name}")
        return facts


class Outline:
    """It is parsed only when its pieces are asked for."""

    def __init__(self, file: str, module: str, source: bytes | None, own: Container[str]) -> None:
        """`module` ends in `__init__` for a package."""
        self.file, self.source = file, source
        self.module = module.removesuffix(".__init__")
        self.space = Namespace(self.module, module.rpartition(".")[0], own)

    @cached_property
    def tree(self) -> ast.Module | None:
        """None for a text that is lost, or whose syntax is newer than this Python's."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return None if self.source is None else ast.parse(self.source)
        except (SyntaxError, ValueError, RecursionError):
            return None

    @cached_property
    def pieces(self) -> list[Piece]:
        """All but the texts, which few files need."""
        pieces = list(self._split(self.tree.body, (), ())) if self.tree else []
        self.space.names.update(name for p in pieces if not p.scope for name in p.binds)
        return pieces

    @cached_property
    def texts(self) -> list[Piece]:
        found: dict[tuple[tuple[str, ...], str], list[ast.stmt | ast.expr]] = defaultdict(list)
        waiting: list[tuple[tuple[str, ...], ast.AST]] = [((), self.tree)] if self.tree else []
        while waiting:
            owner, node = waiting.pop()
            if isinstance(node, Definition):
                owner = (*owner, node.name)
            for kind, part in _texts(node):
                found[owner, kind] += [part, ast.Constant(getattr(node, "arg", None))]
            unrun = node.body if isinstance(node, ast.If) and self._is_never_true(node.test) else []
            inner = (part for part in children(node) if not isinstance(part, ast.expr))
            waiting += ((owner, part) for part in inner if part not in unrun)
        return [Piece(self, at, run[0], "text", (kind,), run) for (at, kind), run in found.items()]

    @cached_property
    def defined(self) -> set[str]:
        """At least the names of its functions and classes, found far sooner than by parsing."""
        names = {name for word in _DEFINITIONS for name in word.findall(self.source or b"")}
        if all(map(bytes.isascii, names)):
            return set(map(bytes.decode, names))
        # Only the parser knows the file's encoding, and how a name is normalized.
        return {name for piece in self.pieces for name in piece.binds}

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

    def at(self, line: int, importing: bool) -> list[Piece]:
        """The pieces to which a line belongs: one that an import ran, or the first of some code."""
        found = [piece for piece in self.pieces if line in piece.lines]
        functions = [piece for piece in found if piece.role == "function"]
        return [p for p in found if p not in functions] if importing else functions or found

    def _split(
        self, body: list[ast.stmt], scope: tuple[str, ...], guards: tuple[ast.AST, ...]
    ) -> Iterator[Piece]:
        for node in (each for each in body if not is_inert(each) and not _sets_docstring(each)):
            piece = partial(Piece, self, scope, node, guards=guards)
            if isinstance(node, ast.If):
                if not self._is_never_true(test := node.test):
                    if any(isinstance(part, ast.Call) for part in ast.walk(test)):
                        # The functions that the test calls decide what the branches bind.
                        yield Piece(self, scope, test, "value", (*bound_names([node]),), [test])
                    yield from self._split(node.body, scope, (*guards, test))
                yield from self._split(node.orelse, scope, (*guards, ast.UnaryOp(ast.Not(), test)))
            elif isinstance(node, ast.Try):
                yield from self._split(node.body, scope, guards)
                tried = (*guards, *(n for n in node.body if not isinstance(n, Definition)))
                for handler in node.handlers:
                    caught = handler.type or ast.Constant(None)
                    yield from self._split(handler.body, scope, (*tried, caught))
                yield from self._split([*node.orelse, *node.finalbody], scope, tried)
            elif isinstance(node, Def):
                # A decorator may act on the annotations, as `singledispatch` and validators do.
                types = [node.returns, *(each.annotation for each in arguments(node))]
                code = [*node.decorator_list, *node.args.defaults, *node.args.kw_defaults]
                code += types if decorators(node) else []
                yield piece("def", (node.name,), [*filter(None, code)])
                yield piece("function", (node.name,), node.body, guards=())
            elif isinstance(node, ast.ClassDef):
                header = [*node.decorator_list, *node.bases, *node.keywords]
                yield piece("class", (node.name,), header)
                yield from self._split(node.body, (*scope, node.name), guards)
            elif isinstance(node, Import):
                for name, origin, source in self.space.imports(node):
                    self.space.imported[name] = origin
                    yield piece("import", (name,), source=source)
            elif (exports := _exports(node)) is not None:
                yield from (piece("export", (name,)) for name in exports)
            elif isinstance(node, ast.AnnAssign) and scope:
                # A field of a dataclass or a model, to which its type matters.
                yield piece("value", (*bound_names([node.target]),), [node, node.annotation])
            elif not isinstance(node, ast.AnnAssign) or node.value is not None:
                names = tuple(sorted(set(bound_names([node]))))
                if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and not scope:
                    self.space.assigned.update(dict.fromkeys(names, node.value))
                yield piece("value", names, [node])

    def _is_never_true(self, test: ast.expr) -> bool:
        if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
            return any(map(self._is_never_true, test.values))
        if isinstance(test, ast.Compare) and not self.file.startswith(SUITE):
            return ast.unparse(test) == "__name__ == '__main__'"
        return chain(test)[-1] == "TYPE_CHECKING"


def _texts(node: ast.AST) -> Iterator[tuple[str, ast.stmt | ast.expr]]:
    if isinstance(node, ast.Expr) and type(getattr(node.value, "value", None)) is str:
        yield "__doc__", node.value
    elif isinstance(node, ast.stmt) and _sets_docstring(node):
        yield "__doc__", node
    if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
        yield "__annotations__", annotation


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
    fields = [_shape(getattr(node, name, None)) for name in node._fields if name not in _NOT_RUN]
    return type(node).__name__, fields
