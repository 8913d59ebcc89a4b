"""The rules by which a change spreads while modules are imported. Start at `RULES`, at the end."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any, Literal

from pairbench.impact.inventory import is_library
from pairbench.impact.outline import Piece
from pairbench.impact.program import Program, Thing
from pairbench.records.impact import Difference

#: A marked `file` has other content, `code` gives another result, a `name` is bound to something
#: else, and an `object` was changed in place. The last two go by the symbols of facts.py.
Mark = Literal["file", "code", "name", "object", "process"]
#: The parts of the `process`. Its state reaches every case, its memory those that measure a peak,
#: and its calls have every case run once on each side.
STATE, MEMORY, CALLS = "state", "memory", "calls"
#: All that is marked, each with the differences from which it comes.
Marks = dict[Mark, dict[Thing, set[Difference]]]
#: Formats that Python code opens itself, so that a trace shows who reads them.
_PLAIN_DATA = (".json", ".txt", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".html", ".pickle")
#: What setuptools-scm and the like write anew at every commit. Much code asks other packages for
#: these names, so the tracer tells whose was read, and they are not matched by name.
VERSION_NAMES = {"__version__", "__version_tuple__", "__commit_id__"}


def spread(program: Program) -> Marks:
    """Mark the files and the code that differ, and apply the rules until nothing new is marked."""
    marks: Marks = defaultdict(dict)
    marks["file"] = {file: {program.delta.whole(file)} for file in program.delta.files}
    marks["code"] = {piece: {difference} for piece, difference in program.edits.items()}
    waiting = {(mark, thing) for mark in marks for thing in marks[mark]}
    leads: dict[tuple[Mark, Thing], set[tuple[Mark, Thing]]] = {}
    while waiting:
        mark, thing = marked = waiting.pop()
        if marks[mark][thing] <= marks["process"].get(STATE, set()):
            continue  # These already reach every case.
        if marked not in leads:
            rules = ((then, rule) for when, then, rule in RULES if mark in when)
            leads[marked] = {(then, each) for then, rule in rules for each in rule(program, thing)}
        for then, other in leads[marked]:
            if not marks[mark][thing] <= (causes := marks[then].setdefault(other, set())):
                causes |= marks[mark][thing]
                waiting.add((then, other))
    return marks


def _runners(program: Program, thing: Thing) -> Iterable[Piece]:
    return program.runners(thing)


def _names_of_file(program: Program, file: str) -> Iterator[str]:
    difference, path = program.delta.whole(file), PurePosixPath(file)
    if difference.kind != "data":
        if difference.how != "edited" and file not in program.loaded:
            # An import of it, which may be guarded, goes another way.
            module = program.delta.outline(file).module
            package, _, name = module.rpartition(".")
            yield from (f"{package}:{name}", f"{module}:", f"!{name}")
    elif file in program.delta.assets:
        # Compiled code opens files unseen, but Python has to name them.
        parts = [] if path.suffix in _PLAIN_DATA else [path.stem, path.suffix[1:]]
        yield from (f"!{word}" for word in (path.name, *parts) if word)


def _opaque_file(program: Program, file: str) -> Iterable[str]:
    if file in program.loaded:
        return [] if program.delta.is_code(file) else [STATE]
    if is_library(file):
        # What is not imported is loaded by another library, or through ctypes.
        return [] if ".cpython-" in file or ".abi3." in file else [STATE]
    if file not in program.delta.assets:
        return []
    # The project's own compiled code may know the name of a data file.
    is_native = "tests" not in file.split("/") and any(map(is_library, program.delta.new.files))
    return [STATE] if is_native or file.endswith(".pth") else []


def _bodies(program: Program, piece: Piece) -> Iterable[Piece]:
    return program.delta.bodies(piece) if piece.role in ("def", "function") else []


def _loaded_statements(program: Program, piece: Piece) -> Iterable[Piece]:
    return (each for each in program.loads(piece) if each and each.acts)


def _bound_names(program: Program, piece: Piece) -> Iterator[str]:
    if not piece.is_statement:
        yield from piece.binds if piece.role == "text" else ()
        return
    module, how = piece.outline.module, program.edits[piece].how if piece in program.edits else None
    is_signature = how == "edited" and piece.is_plain and not piece.guards
    # Unchanged code cannot rely on a name that one side lacks, unless it is inherited there.
    is_optional = how == "added" or (how == "removed" and not piece.scope) or piece.role == "export"
    names = {name for name in piece.binds if not (piece.scope and name.endswith("__"))}
    # It is written as `__version__ = version = ...`.
    versions = {each for name in names & VERSION_NAMES for each in (name, name.strip("_"))}
    for name in names - versions:
        yield from [f"!{name}"] if is_optional or is_signature else [f"!{name}", f".{name}"]
    if not piece.scope:
        yield from (f"{module}:{name}" for name in (*piece.binds, "__dict__"))
        if how in ("added", "removed") or piece.guards:
            yield from (f"?{name}" for name in piece.binds)
        if piece.role == "value" and piece.binds != ("__all__",) and not versions:
            yield f"*{module.rpartition('.')[2]}"
        return
    # Python calls special methods, and libraries read fields, without naming them. Nor does a
    # trace show who would have called a method that is gone, as a visitor may.
    may_be_gone = how == "removed" or piece.guards
    if not is_signature and (piece.role != "def" or piece.binds[0].startswith("__") or may_be_gone):
        yield from (f"{module}:{piece.scope[0]}", f"!{piece.scope[0]}")


def _changed_objects(program: Program, piece: Piece) -> Iterator[str]:
    code = program.code_of(piece)
    methods = {each.called_as for each in code if each.facts.changes_self}
    for each in code:
        yield from each.facts.writes
        yield from (symbol for method, symbol in each.facts.receivers if method in methods)
    for each in _unfamiliar(program, piece):
        yield from each.facts.handed


def _effects_on_process(program: Program, piece: Piece) -> Iterator[str]:
    loads = set(program.loads(piece))
    is_loud = any(each.facts.loud for each in _unfamiliar(program, piece))
    if is_loud or None in loads or "*" in piece.binds:
        yield STATE
    if piece.is_statement and not piece.is_slight:
        yield MEMORY
    if loads or any(each.facts.calls or each.facts.writes for each in program.code_of(piece)):
        yield CALLS


def _unfamiliar(program: Program, piece: Piece) -> Iterable[Piece]:
    """An unchanged decorator or base class does what it has done for other definitions."""
    code = program.code_of(piece)
    return code if piece.role == "value" else (c for c in code if c is piece or c in program.edits)


def _users(program: Program, symbol: str, in_place: bool = False) -> Iterator[Piece]:
    for reader in program.readers.get(symbol, ()):
        statements = {reader} if reader.is_statement else set()
        statements |= program.runners(reader)
        if in_place and reader.facts.changes(symbol):
            # To put an entry in a registry is not to depend on the others. Nor is it for a
            # decorator to look in there, as it does to refuse a second entry of one name.
            looks = not reader.facts.only_fills(symbol)
            statements = {each for each in statements if looks and each.role == "value"}
        yield from statements


def _users_of_object(program: Program, symbol: str) -> Iterator[Piece]:
    return _users(program, symbol, in_place=True)


def _aliases(program: Program, symbol: str) -> Iterator[str]:
    module, _, name = symbol.partition(":")
    for asked in (name, "*") if name else ():
        for statement in program.readers.get((module, asked), ()):
            alias = name if asked == "*" else statement.binds[0]
            yield from (f"{statement.outline.module}:{each}" for each in (alias, "__dict__"))
            if alias != name and alias not in VERSION_NAMES:
                yield f".{alias}"


def _unreadable_users(program: Program, symbol: str) -> Iterable[str]:
    return [] if all(outline.tree for outline in program.outlines) else [STATE]


#: If a thing has one of the first marks, the second goes to all that the function gives for it.
#: A case is touched if it opened a marked file, ran marked code, or ran code that uses a marked
#: name or object. Attributes are matched by name alone, which errs towards measuring.
RULES: list[tuple[list[Mark], Mark, Callable[[Program, Any], Iterable[Thing]]]] = [
    # The statements that were seen to open, run or read it.
    (["file", "code", "name", "object"], "code", _runners),
    # A data file's name, and that of a module which is added or removed.
    (["file"], "name", _names_of_file),
    # Its state, for a loaded file that is no readable Python, a .pth file, a shared library that
    # is no extension, or data beside compiled code.
    (["file"], "process", _opaque_file),
    # For a `def`, the function's body.
    (["code"], "code", _bodies),
    # The statements of the modules that one side may load only through this statement.
    (["code"], "code", _loaded_statements),
    # Those that it binds; and its class, for a field, a special method or one that may be gone.
    (["code"], "name", _bound_names),
    # Those that it, or a function that it runs on either side, changes or hands on.
    (["code"], "object", _changed_objects),
    # Its state, if the statement changes or alone imports another package, or is an `import *`.
    # Its memory, unless it is a plain `def` or a short literal. Its calls, if it calls, changes or
    # loads anything.
    (["code"], "process", _effects_on_process),
    # The statements that use it, themselves or through a function that they ran.
    (["name"], "code", _users),
    # The names under which other modules import it.
    (["name"], "name", _aliases),
    # The statements that use it, except those that only add to it, as `@register` does.
    (["object"], "code", _users_of_object),
    (["object"], "object", _aliases),
    # Its state, if a file that is loaded cannot be parsed.
    (["name", "object"], "process", _unreadable_users),
]
