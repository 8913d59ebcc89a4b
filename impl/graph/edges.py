"""Inputs as a NodeDef spells them: `name` (port 0), `name:port` or `^name` (control)."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from impl.errors import InvalidArgumentError
from impl.graph.graph_pb2 import GraphDef, NodeDef

CONTROL = -1


class Endpoint(NamedTuple):
    """The source of an edge: a tensor, or a node's completion if the port is CONTROL."""

    node: str
    port: int

    def __str__(self) -> str:
        return f"^{self.node}" if self.port == CONTROL else f"{self.node}:{self.port}"

    def as_input(self) -> str:
        return self.node if self.port == 0 else str(self)


def parse_input(text: str) -> Endpoint:
    if text[:1] == "^":
        return Endpoint(text[1:], CONTROL)
    node, colon, port = text.rpartition(":")
    return Endpoint(node, int(port)) if colon and port.isdecimal() else Endpoint(text, 0)


def nodes_by_name(graph: GraphDef) -> dict[str, NodeDef]:
    nodes: dict[str, NodeDef] = {}
    for node in graph.node:
        name = node.name
        if not name:
            raise InvalidArgumentError(f"node number {len(nodes) + 1} has no name")
        if name in nodes:
            raise InvalidArgumentError(f"two nodes are named {name!r}")
        nodes[name] = node
    return nodes


def in_edges(node: NodeDef, nodes: Mapping[str, NodeDef]) -> list[Endpoint]:
    """The node's inputs, checked: each exists, and control inputs come last."""
    sources = []
    after_control = False
    for text in node.input:
        source = parse_input(text)
        if source.node not in nodes:
            raise InvalidArgumentError(f"node {node.name!r}: input {text!r} is not in the graph")
        if source.port == CONTROL:
            after_control = True
        elif after_control:
            raise InvalidArgumentError(f"node {node.name!r}: {text!r} follows a control input")
        sources.append(source)
    return sources


def find_tensors(names: Iterable[str], nodes: Mapping[str, NodeDef], role: str) -> list[Endpoint]:
    """Resolve a caller's tensor names; `role` ("feed" or "fetch") is for the error."""
    if isinstance(names, str):
        raise InvalidArgumentError(f"expected a list of names to {role}, such as [{names!r}]")
    tensors = [parse_input(name) for name in names]
    for tensor in tensors:
        if tensor.port == CONTROL or tensor.node not in nodes:
            raise InvalidArgumentError(f"cannot {role} '{tensor}': the graph has no such tensor")
    return tensors


def check_edges(graph: GraphDef) -> None:
    nodes = nodes_by_name(graph)
    for name, node in nodes.items():
        if not node.op:
            raise InvalidArgumentError(f"node {name!r} has no op")
        in_edges(node, nodes)
