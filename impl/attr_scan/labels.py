"""The question that the encapsulator asks of each node, which the variants answer."""

from collections.abc import Callable
from typing import TypeAlias

from impl.errors import InvalidArgumentError
from impl.graph.graph_pb2 import NodeDef

# The values of the group attr and the outside compilation attr; an absent one is empty.
# A plain tuple, as making a NamedTuple would take a large share of the lookup being measured.
Labels: TypeAlias = tuple[bytes, bytes]
# Takes a node and the names of those two attrs.
Lookup: TypeAlias = Callable[[NodeDef, str, str], Labels]


def outside_without_group(node: NodeDef, group_attr: str, outside_attr: str) -> Exception:
    return InvalidArgumentError(
        f"node {node.name!r} has the attr {outside_attr!r} but not the attr {group_attr!r}"
    )
