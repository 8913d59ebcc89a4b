"""Read a node's attrs. None of these inserts a key, as `node.attr[name]` does on a miss."""

from typing import Any

from impl.errors import InvalidArgumentError, NotFoundError
from impl.graph.graph_pb2 import AttrValue, NodeDef
from impl.graph.summary import summarize_node

# The name that TensorFlow's messages give each field of AttrValue, where it differs.
_KIND_NAMES = {"s": "string", "i": "int", "f": "float", "b": "bool", None: "unset"}


def find_attr(node: NodeDef, name: str) -> AttrValue | NotFoundError:
    """TensorFlow's generic lookup of 2018: a linear scan, and a status for a miss.

    The status is returned, as in C++. Raising it would add a cost that TensorFlow never paid.
    """
    attrs = node.attr
    for key in attrs:
        if key == name:
            return attrs[key]
    return not_found(node, name)


def not_found(node: NodeDef, name: str) -> NotFoundError:
    message = f"No attr named '{name}' in NodeDef:"
    # Attrs with a leading underscore are internal and often absent, so they get no summary.
    if not name.startswith("_"):
        message += f" [[{summarize_node(node)}]]"
    return NotFoundError(message)


def unwrap(node: NodeDef, name: str, value: AttrValue, kind: str) -> Any:
    """The content of an attr, which must be in the AttrValue field named `kind`."""
    actual = value.WhichOneof("value")
    if actual != kind:
        raise InvalidArgumentError(
            f"node {node.name!r}: attr {name!r} is of type {_KIND_NAMES.get(actual, actual)}, "
            f"expected {_KIND_NAMES.get(kind, kind)}"
        )
    return getattr(value, kind)


def scan_attr(node: NodeDef, name: str, kind: str) -> Any:
    """TensorFlow's GetNodeAttr: scan for a required attr and check its type."""
    value = find_attr(node, name)
    if isinstance(value, NotFoundError):
        raise value
    return unwrap(node, name, value, kind)


def get_attr(node: NodeDef, name: str, kind: str, default: Any = None) -> Any:
    """Read an attr by a plain map lookup. It is required unless there is a default."""
    attrs = node.attr
    if name in attrs:
        return unwrap(node, name, attrs[name], kind)
    if default is None:
        raise not_found(node, name)
    return default
