"""One group of nodes on its way into a function, with the tensors that cross its boundary."""

from dataclasses import dataclass, field

from impl.graph.edges import Endpoint
from impl.graph.graph_pb2 import GraphDef


class Ports(dict[Endpoint, int]):
    """The tensors that cross one boundary, each with its position in order of first use."""

    def position(self, tensor: Endpoint) -> int:
        return self.setdefault(tensor, len(self))


@dataclass
class HostSection:
    """Nodes of a group that stay in the outer graph. Three new nodes link them to the function."""

    compute: str  # in the function: hands over the inputs and waits for the outputs
    receive: str  # in the outer graph: yields the inputs
    send: str  # in the outer graph: takes the outputs
    nodes: list[str] = field(default_factory=list)
    inputs: Ports = field(default_factory=Ports)
    outputs: Ports = field(default_factory=Ports)


@dataclass
class Group:
    call: str  # the node that replaces the group in the outer graph
    body: GraphDef = field(default_factory=GraphDef)  # with _Arg and _Retval nodes
    nodes: list[str] = field(default_factory=list)
    args: Ports = field(default_factory=Ports)
    results: Ports = field(default_factory=Ports)
    outside: dict[str, HostSection] = field(default_factory=dict)
