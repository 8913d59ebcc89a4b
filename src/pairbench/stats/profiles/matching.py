"""Which function on base is which on head, when lines and files have moved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from pairbench.records.profile import Function


class Match(NamedTuple):
    """None on the side that never calls it."""

    base: Function | None
    head: Function | None

    @property
    def newest(self) -> Function:
        function = self.head or self.base
        assert function is not None
        return function


class _Clue(NamedTuple):
    key: Callable[[Function], Hashable]
    #: Whether several functions that share the key are matched in the order of their lines.
    in_order: bool


#: The surest first. Lambdas and comprehensions share a name, and so are told apart by their code.
_CLUES = (
    _Clue(lambda f: (f.file, f.name, f.body), in_order=True),
    _Clue(lambda f: (f.file, f.name), in_order=True),
    # Moved to another file.
    _Clue(lambda f: (f.name, f.body), in_order=False),
    _Clue(lambda f: (f.name, bool(f.file)), in_order=False),
    # Renamed.
    _Clue(lambda f: (f.file, f.body or f.name), in_order=False),
)


def match_functions(base: Iterable[Function], head: Iterable[Function]) -> list[Match]:
    old, new = set(base), set(head)
    matches = []
    for clue in _CLUES:
        theirs = _grouped(new, clue)
        for key, ours in _grouped(old, clue).items():
            if clue.in_order or len(ours) == len(theirs[key]) == 1:
                for match in map(Match, ours, theirs[key]):
                    matches.append(match)
                    old -= {match.base}
                    new -= {match.head}
    matches += [Match(function, None) for function in sorted(old)]
    return matches + [Match(None, function) for function in sorted(new)]


def _grouped(functions: set[Function], clue: _Clue) -> dict[Hashable, list[Function]]:
    groups = defaultdict(list)
    for function in sorted(functions):
        groups[clue.key(function)].append(function)
    return groups
