"""Which names a piece of Python reads and which it may change, told from its syntax tree.

Names are matched as symbols, which err towards matching too much:

    pkg.mod:x   the global x of one module       ~x   a global x of any module
    .x          an attribute x of anything       !x   an attribute x of a module, or the text "x"
    *mod        any value of a module `mod`      pkg.mod:  that the module exists
    pkg.mod:__dict__  any name of a module   __doc__, __annotations__  any text of that kind
"""

import ast
import re
import sys
from collections.abc import Iterable

from pairbench.impact.syntax import Namespace, chain, walk_code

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
_REFLECTION = {"globals", "eval", "exec", "vars"}
#: Longer text is a message, not a name or a path.
_LONGEST_NAME = 200


class Facts:
    """Of a function's body, or of what a statement runs when its module is imported."""

    def __init__(self, space: Namespace, code: Iterable[ast.AST], local: Iterable[str] = ()):
        self.reads: set[str] = set()
        self.writes: set[str] = set()
        #: By a method's name, the objects that it is called on, which it may or may not change.
        self.receivers: dict[str, set[str]] = {}
        #: The objects that it hands to other code, which may or may not change them.
        self.handed: set[str] = set()
        #: The functions that it calls by a name which can be followed.
        self.calls: set[str] = set()
        #: It changes state outside the project, as `gc.disable()` does.
        self.loud = False
        self.changes_self = False
        #: A later call may take another branch: it keeps state, or asks a clock or a random number.
        self.fickle = False
        self._space, self._fills_self = space, False
        nodes = [node for root in code for node in walk_code(root)]
        declared = {n for node in nodes if isinstance(node, ast.Global) for n in node.names}
        self._local = set(local) - declared
        self._imported, self._aliases = dict(space.imported), {}
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._imported.update(space.origins(node))
                self._local -= {name for name, _ in space.origins(node)}
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._aliases[node.targets[0].id] = node.value
            elif isinstance(node, ast.For) and isinstance(node.target, ast.Name):
                self._aliases[node.target.id] = node.iter
        self._roots = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            self._visit(node)
        self.writes |= {symbol for name in declared for symbol in self._global(name)}
        if self.writes or self._fills_self:
            self.fickle |= any(isinstance(node, _BRANCHES) for node in nodes)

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
            self.change(node.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self._unused(node.value)
        elif isinstance(node, ast.AugAssign):
            if isinstance(node.target, ast.Name):
                self._name(node.target)
            self.fickle |= isinstance(node.target, ast.Attribute)
            self.fickle |= chain(node.target)[0] not in self._local
        elif isinstance(node, ast.Nonlocal):
            self.fickle = True
        elif isinstance(node, ast.ImportFrom):
            source = self._space.source_of(node)
            self.reads |= {f"{source}:", *(f"{source}:{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            self.reads |= {f"{alias.name}:" for alias in node.names}

    def _name(self, node: ast.Name) -> None:
        name, module = node.id, self._space.module
        if name in self._local:
            return
        self.reads |= {f"{module}:{name}", f"~{name}"}
        if name in _REFLECTION:
            self.reads.add(f"*{module.rpartition('.')[2]}")
            self.reads |= {f"{module}:__dict__"} if name in ("globals", "vars") else set()
        elif name in self._imported and id(node) not in self._roots:
            # A module that is handed to other code may be read there under any name.
            self.reads.add(f"*{self._imported[name].rpartition('.')[2]}")

    def _text(self, value: object) -> None:
        if isinstance(value, str) and len(value) < _LONGEST_NAME and " " not in value:
            self.reads |= {f"!{word}" for word in (*value.split("/"), *re.split("[./:]", value))}
            if value in self._space.own:
                self.reads.add(f"*{value.rpartition('.')[2]}")

    def _attribute(self, node: ast.Attribute) -> None:
        names = chain(node)
        origin = self._imported.get(names[0], "")
        if origin.partition(".")[0] not in sys.stdlib_module_names or origin in self._space.own:
            self.reads.add(f".{node.attr}")
            if origin:
                self.reads.add(f"!{node.attr}")
                if id(node) not in self._roots:
                    self.reads.add(f"*{node.attr}")
        if (origin, node.attr) == ("sys", "modules"):
            self.reads.add(f"*{self._space.module.rpartition('.')[2]}")
        elif node.attr == "__dict__" and origin:
            self.reads.add(f"*{names[-2] if len(names) > 2 else origin.rpartition('.')[2]}")
        if not isinstance(node.ctx, ast.Load):
            if names[0] == "cls" or self._is_global(names[0]):
                self.writes |= {f".{node.attr}", f"~{node.attr}"}
            self.change(node.value)

    def _call(self, node: ast.Call) -> None:
        names = chain(node.func)
        self.fickle |= not _CHANCE.isdisjoint(names)
        if names[0] in ("self", "cls") or names[0] not in self._local:
            self.calls.add(names[-1])
        if names[0] not in _READING:
            for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
                if isinstance(argument, ast.Name | ast.Attribute | ast.Subscript):
                    self.handed |= self._objects(argument) if self._may_change(argument) else set()
        if names == ["setattr"] and node.args:
            self.change(node.args[0])
            if isinstance(name := node.args[1:] and node.args[1], ast.Constant):
                self.writes |= {f".{name.value!s}", f"~{name.value!s}"}
        elif isinstance(node.func, ast.Attribute):
            if _MUTATORS.match(node.func.attr):
                self.writes |= self._objects(node.func.value)
                self.changes_self |= names[0] == "self"
                self._fills_self |= names[0] == "self"
            else:
                self.receivers.setdefault(names[-1], set()).update(self._objects(node.func.value))

    def _unused(self, call: ast.Call) -> None:
        """A call whose result is dropped is made for its effect."""
        if _HARMLESS.match(chain(call.func)[-1]):
            return
        self.loud |= self._is_foreign(call.func)
        if isinstance(call.func, ast.Attribute):
            self.writes |= self._objects(call.func.value)
        for argument in call.args:
            if isinstance(argument, ast.Name) and self._is_data(argument.id):
                self.writes |= self._objects(argument)

    def change(self, target: ast.expr, loudly: bool = True) -> None:
        """Note that the object which `target` names is changed in place."""
        root = chain(target)[0]
        self.writes |= self._objects(target)
        self.changes_self |= root == "self"
        self.loud |= loudly and (root == "globals" or self._is_foreign(target))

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
        if isinstance(value, ast.Name | ast.Attribute | ast.Subscript) and root not in followed:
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

    def _may_change(self, argument: ast.expr) -> bool:
        return not isinstance(self._value(chain(argument)[0]), ast.Constant)

    def _is_data(self, name: str) -> bool:
        if name in self._imported:
            return name.isupper()
        return not isinstance(self._value(name), ast.Constant | ast.Tuple | None)

    def _is_global(self, name: str) -> bool:
        return name not in self._local and (name in self._space.names or name in self._imported)

    def _global(self, name: str) -> set[str]:
        return {f"{self._space.module}:{name}", f".{name}"}
