"""Which names a piece of Python reads and which it may change, told from its syntax tree.

Names are matched as symbols, which err towards matching too much:

    pkg.mod:x   the global x of one module       ~x   a global x of any module
    .x          an attribute x of anything       !x   an attribute x of a module, or the text "x"
    *mod        any value of a module `mod`      pkg.mod:  that the module exists
    pkg.mod:__dict__  any name of a module   __doc__, __annotations__  any text of that kind
    ?x          that a global x of any module exists
"""

import ast
import re
import sys
from collections.abc import Iterable
from typing import Self

from pairbench.impact.syntax import (
    Def,
    Import,
    Namespace,
    arguments,
    bound_names,
    chain,
    decorators,
    walk_code,
)

_MUTATORS = re.compile(
    r"append|extend|insert|add|update|setdefault|pop|remove|discard|clear|sort|reverse|register"
    r"|put|push|set_|__setitem__"
)
#: Calls into other packages that leave the process as it was, though their result is unused.
_HARMLESS = re.compile(r"warn|debug|info|error|exception|update_wrapper|heap|shuffle|assert")
#: What makes two calls of a function take different branches.
_CHANCE = {"random", "rand", "randint", "choice", "time", "monotonic", "perf_counter", "next"}
#: Built-in functions that leave their arguments as they are.
_READING = {"len", "range", "isinstance", "issubclass", "getattr", "hasattr", "int", "float", "str"}
_BRANCHES = (ast.If, ast.IfExp, ast.While, ast.BoolOp, ast.Try, ast.Match)
_NAMED = (ast.Name, ast.Attribute, ast.Subscript)
_REFLECTION = {"globals", "eval", "exec", "vars"}
#: Longer text is a message, not a name or a path.
_LONGEST_NAME = 200


class Facts:
    """Of a function's body, or of what a statement runs when its module is imported."""

    def __init__(self, space: Namespace, code: Iterable[ast.AST], local: Iterable[str] = ()):
        self.reads: set[str] = set()
        self.writes: set[str] = set()
        #: The methods that it calls, each with its object, which it may or may not change.
        self.receivers: set[tuple[str, str]] = set()
        #: The objects that it hands to other code, which may or may not change them.
        self.handed: set[str] = set()
        #: The functions that it calls by a name which can be followed.
        self.calls: set[str] = set()
        #: The modules that it imports, each with the name that it takes from there.
        self.imports: set[tuple[str, str]] = set()
        #: It changes state outside the project, as `gc.disable()` does.
        self.loud = False
        self.changes_self = False
        #: A later call may take another branch: it keeps state, or asks a clock or a random number.
        self.fickle = False
        self._space, self._fills_self, self._filled = space, False, set[ast.AST]()
        self._nodes = nodes = [node for root in code for node in walk_code(root)]
        declared = {n for node in nodes if isinstance(node, ast.Global) for n in node.names}
        self._local = set(local) - declared
        self._imported, self._aliases = dict(space.imported), {}
        for node in nodes:
            if isinstance(node, Import):
                for name, origin, source in space.imports(node):
                    self._imported[name] = origin
                    self._local.discard(name)
                    self._load(*source)
                    self.reads.add(":".join(source).replace("*", "__dict__"))
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._aliases[node.targets[0].id] = node.value
            elif isinstance(node, ast.For) and isinstance(node.target, ast.Name):
                self._aliases[node.target.id] = node.iter
        self._roots = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            self._visit(node)
        self.writes |= {symbol for name in declared for symbol in self._global(name)}
        self.branches = any(isinstance(node, _BRANCHES) for node in nodes)
        self.changes_self |= self._fills_self
        self.fickle |= self.branches and (bool(self.writes) or self._fills_self)

    @classmethod
    def of_function(cls, space: Namespace, node: Def, scope: tuple[str, ...]) -> Self:
        facts = cls(space, node.body, [*bound_names(node.body), *(a.arg for a in arguments(node))])
        # What was done to the function, or to its class, bears on every call of it.
        top = (*scope, node.name)[0]
        facts.reads |= {f"{space.module}:{top}", f"~{top}"}
        if any(re.search("cache|memo", chain(each)[-1]) for each in decorators(node)):
            facts.writes |= facts._global(node.name)
        return facts

    @classmethod
    def of_statement(
        cls, space: Namespace, node: ast.AST, code: list[ast.AST], source: tuple[str, str] | None
    ) -> Self:
        facts = cls(space, code)
        for decorator in decorators(node):
            facts.calls.add(chain(decorator)[-1])
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            if isinstance(callee, ast.Attribute):
                facts.writes |= facts._objects(callee.value)
        if isinstance(node, ast.ClassDef):
            facts.calls |= {chain(p)[-1] for p in (*node.bases, *(k.value for k in node.keywords))}
        if isinstance(node, ast.AugAssign):
            facts._change(node.target)
        if source:
            facts._load(*source)
        facts.loud |= "exec" in facts.calls
        return facts

    def changes(self, symbol: str) -> bool:
        return any(symbol in (each, f"~{each.rpartition(':')[2]}") for each in self.writes)

    def only_fills(self, symbol: str) -> bool:
        """Whether it names an object only to store something in it."""
        name = re.split("[:.~]", symbol)[-1]
        uses = (n for n in self._nodes if getattr(n, "id", getattr(n, "attr", None)) == name)
        return self._filled.issuperset(uses)

    def _visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Store):
                self._name(node)
        elif isinstance(node, ast.Constant):
            self._text(node.value)
        elif isinstance(node, ast.Attribute):
            self._attribute(node)
        elif isinstance(node, ast.Call):
            self._call(node)
        elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            self._change(node.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self._unused(node.value)
        elif isinstance(node, ast.AugAssign):
            if isinstance(node.target, ast.Name):
                self._name(node.target)
            self.fickle |= isinstance(node.target, ast.Attribute)
            self.fickle |= chain(node.target)[0] not in self._local
        elif isinstance(node, ast.Nonlocal):
            self.fickle = True

    def _load(self, module: str, name: str) -> None:
        self.imports.add((module, name))
        self.reads |= {f"{module}:", f"{module}:__all__" if name == "*" else f"{module}.{name}:"}

    def _name(self, node: ast.Name) -> None:
        name, module = node.id, self._space.module
        if name in self._local:
            return
        self.reads |= {f"{module}:{name}", f"~{name}"}
        if name in _REFLECTION:
            self._any_value_of(module)
            self.reads |= {f"{module}:__dict__"} if name in ("globals", "vars") else set()
        elif name in self._imported and id(node) not in self._roots:
            # A module that is handed to other code may be read there under any name.
            self._any_value_of(self._imported[name])

    def _text(self, value: object) -> None:
        if isinstance(value, str) and len(value) < _LONGEST_NAME and " " not in value:
            self.reads |= {f"!{word}" for word in (*value.split("/"), *re.split("[./:]", value))}
            if value in self._space.own:
                self._any_value_of(value)

    def _attribute(self, node: ast.Attribute) -> None:
        names = chain(node)
        origin = self._imported.get(names[0], "")
        if origin.partition(".")[0] not in sys.stdlib_module_names or origin in self._space.own:
            self.reads.add(f".{node.attr}")
            if origin:
                self.reads.add(f"!{node.attr}")
                if id(node) not in self._roots:
                    self._any_value_of(node.attr)
        if (origin, node.attr) == ("sys", "modules"):
            self._any_value_of(self._space.module)
        elif node.attr == "__dict__" and origin:
            self._any_value_of(names[-2] if len(names) > 2 else origin)
        if not isinstance(node.ctx, ast.Load):
            if names[0] == "cls" or self._is_global(names[0]):
                self.writes |= {f".{node.attr}", f"~{node.attr}"}
            self._change(node.value)

    def _any_value_of(self, module: str) -> None:
        self.reads.add(f"*{module.rpartition('.')[2]}")

    def _call(self, node: ast.Call) -> None:
        names = chain(node.func)
        self.fickle |= not _CHANCE.isdisjoint(names)
        if names[0] in ("self", "cls") or names[0] not in self._local:
            self.calls.add(names[-1])
        if names[0] not in _READING:
            self.handed |= self._arguments(node)
        if names == ["setattr"] and node.args:
            self._change(node.args[0])
            if isinstance(name := node.args[1:] and node.args[1], ast.Constant):
                self.writes |= {f".{name.value!s}", f"~{name.value!s}"}
        elif isinstance(node.func, ast.Attribute):
            objects = self._objects(node.func.value)
            self.receivers |= {(node.func.attr, symbol) for symbol in objects}
            if _MUTATORS.match(node.func.attr):
                self.writes |= objects
                self._fills_self |= names[0] == "self"

    def _unused(self, call: ast.Call) -> None:
        """A call whose result is dropped is made for its effect."""
        if not _HARMLESS.match(chain(call.func)[-1]):
            self.loud |= self._is_foreign(call.func)
            self.writes |= self._arguments(call)
            if isinstance(call.func, ast.Attribute):
                self.writes |= self._objects(call.func.value)
                self._filled.add(call.func.value)

    def _change(self, target: ast.expr) -> None:
        """Note that the object which `target` names is changed in place."""
        self.writes |= self._objects(target)
        self._filled.add(target)
        self.changes_self |= chain(target)[0] == "self"
        self.loud |= chain(target)[0] == "globals" or self._is_foreign(target)

    def _arguments(self, call: ast.Call) -> set[str]:
        given = (*call.args, *(keyword.value for keyword in call.keywords))
        named = (each for each in given if isinstance(each, _NAMED))
        mutable = (n for n in named if not isinstance(self._value(chain(n)[0]), ast.Constant))
        return set().union(*map(self._objects, mutable))

    def _objects(self, target: ast.expr, followed: frozenset[str] = frozenset()) -> set[str]:
        root, *rest = chain(target)
        if root in ("cls", "type") or "__class__" in rest:
            return {f".{name}" for name in rest[-1:]}
        found: set[str] = set()
        if root in self._imported and root not in self._local:
            dotted = ".".join([self._imported[root], *rest])
            while dotted not in self._space.own and not self._space.is_foreign(dotted):
                dotted, _, name = dotted.rpartition(".")
                found |= {f"~{name}", f".{name}"}
            return found | ({f"{self._space.module}:{root}"} if found and not rest else set())
        if self._is_global(root):
            found = self._global(root)
        value = self._aliases.get(root) or self._value(root)
        if isinstance(value, _NAMED) and root not in followed:
            found |= self._objects(value, followed | {root})
        return found

    def _is_foreign(self, target: ast.expr) -> bool:
        """Whether it is another package's object, as `os.environ` is and a new `deque` is not."""
        root = chain(target)[0]
        value = self._aliases.get(root) or self._value(root)
        if root not in self._imported and value is not None:
            made = chain(value)
            if isinstance(value, ast.Call) and not made[-1].startswith(("get", "current")):
                return False
            root = made[0]
        origin = None if root in self._local else self._imported.get(root)
        return origin is not None and self._space.is_foreign(origin)

    def _value(self, name: str) -> ast.expr | None:
        return None if name in self._local else self._space.assigned.get(name)

    def _is_global(self, name: str) -> bool:
        return name not in self._local and (name in self._space.names or name in self._imported)

    def _global(self, name: str) -> set[str]:
        return {f"{self._space.module}:{name}", f".{name}"}
