"""What differs between two builds, and what a case was seen to run."""

from typing import Literal

from msgspec import Struct

#: `class` is a class's body and `module` the code at a file's top level. `environment` is a
#: difference in the interpreter or its variables.
DifferenceKind = Literal[
    "function", "class", "module", "data", "extension", "dependency", "environment"
]


class Difference(Struct, frozen=True, kw_only=True):
    """One thing that differs between the two builds."""

    kind: DifferenceKind
    #: Dotted for code ("pkg.graph.Graph.add_edge", "pkg.limits.DEPTH"); otherwise the file's name,
    #: or a dependency with its versions ("six 1.15.0 -> 1.17.0").
    name: str
    #: From the repository's root where that is known, and otherwise as it is installed.
    file: str | None = None
    #: On head; on base for what head has removed.
    line: int | None = None
    how: Literal["edited", "added", "removed"] = "edited"
