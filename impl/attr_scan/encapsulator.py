"""Move each group of nodes into a function, and leave one call node in its place.

As in TensorFlow, no answer of the lookup is kept. Splitting and rebuilding each ask about every
node, and about both ends of every edge: 2N + 4E queries.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from impl.attr_scan.group import Group, HostSection
from impl.attr_scan.labels import Labels, Lookup
from impl.attr_scan.references import gives_reference, takes_reference
from impl.errors import InvalidArgumentError
from impl.graph.edges import CONTROL, Endpoint, in_edges, nodes_by_name
from impl.graph.graph_pb2 import GraphDef, NodeDef


class Encapsulation(NamedTuple):
    graph: GraphDef  # the outer graph
    groups: dict[str, Group]


class Encapsulator:
    """One application of the pass. The graph that it is given does not change."""

    def __init__(self, graph: GraphDef, group_attr: str, outside_attr: str, lookup: Lookup) -> None:
        self._group_attr, self._outside_attr, self._lookup = group_attr, outside_attr, lookup
        self._nodes = nodes_by_name(graph)
        self._edges = {name: in_edges(node, self._nodes) for name, node in self._nodes.items()}
        self._outer = GraphDef(versions=graph.versions, library=graph.library)
        self._groups: dict[bytes, Group] = {}
        self._copies: dict[str, NodeDef] = {}
        self._new_names: set[str] = set()
        self._arg_nodes: dict[tuple[str, Endpoint], str] = {}  # by call node and tensor
        # The inputs of the new nodes: data by position, control as an ordered set.
        self._data_inputs: defaultdict[str, dict[int, str]] = defaultdict(dict)
        self._control_inputs: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def run(self) -> Encapsulation:
        self._split_nodes()
        self._split_edges()
        self._rebuild_nodes()
        self._rebuild_edges()
        for name, group in self._groups.items():
            self._add_boundary_nodes(_text(name), group)
        return Encapsulation(self._outer, {_text(k): group for k, group in self._groups.items()})

    def _labels(self, node: NodeDef) -> Labels:
        return self._lookup(node, self._group_attr, self._outside_attr)

    def _split_nodes(self) -> None:
        for name, node in self._nodes.items():
            label, outside = self._labels(node)
            if not label:
                continue
            if label not in self._groups:
                self._groups[label] = Group(self._new_name(_text(label)))
            group = self._groups[label]
            if outside:
                self._section(group, outside).nodes.append(name)
            else:
                group.nodes.append(name)
                self._copy(node, group.body)

    def _split_edges(self) -> None:
        """Connect the nodes inside each function, and find its arguments and results."""
        for name, node in self._nodes.items():
            inputs = []
            for position, source in enumerate(self._edges[name]):
                source_label, source_outside = self._labels(self._nodes[source.node])
                label, outside = self._labels(node)
                leaves = source_label and not source_outside and source_label != label
                if leaves and source.port != CONTROL:
                    self._add_result(self._groups[source_label], source)
                if not label or outside:
                    continue
                group = self._groups[label]
                if source_label != label:
                    if source.port != CONTROL:
                        inputs.append(self._add_arg(group, source, node, position))
                elif source_outside:
                    inputs.append(self._from_host(self._section(group, source_outside), source))
                else:
                    inputs.append(source.as_input())
            if inputs:
                self._copies[name].input.extend(_without_repeated_controls(inputs))

    def _rebuild_nodes(self) -> None:
        for node in self._nodes.values():
            label, outside = self._labels(node)
            if outside or not label:
                self._copy(node, self._outer)

    def _rebuild_edges(self) -> None:
        """Connect the outer graph, with call nodes standing in for the groups."""
        for name, node in self._nodes.items():
            inputs = []
            for source in self._edges[name]:
                source_label, source_outside = self._labels(self._nodes[source.node])
                label, outside = self._labels(node)
                moved = label and not outside
                if moved and source_label == label:
                    continue
                if not source_label or source_outside:
                    text = source.as_input()
                elif source_label == label:
                    text = self._to_host(self._section(self._groups[label], outside), source)
                else:
                    text = _call_output(self._groups[source_label], source)
                if not moved:
                    inputs.append(text)
                    continue
                group = self._groups[label]
                if source.port == CONTROL:
                    self._control_inputs[group.call][text] = None
                else:
                    self._data_inputs[group.call][group.args[source]] = text
            if inputs:
                self._copies[name].input.extend(_without_repeated_controls(inputs))

    def _add_arg(self, group: Group, tensor: Endpoint, consumer: NodeDef, position: int) -> str:
        if takes_reference(consumer, position, self._nodes[tensor.node], tensor.port):
            raise InvalidArgumentError(
                f"node {consumer.name!r} takes '{tensor}' by reference, so it cannot be an argument"
            )
        if tensor not in group.args:
            name = self._new_name(f"{tensor.node}_{tensor.port}_arg")
            group.body.node.add(name=name, op="_Arg").attr["index"].i = group.args.position(tensor)
            self._arg_nodes[group.call, tensor] = name
        return self._arg_nodes[group.call, tensor]

    def _add_result(self, group: Group, tensor: Endpoint) -> None:
        if tensor in group.results:
            return
        if gives_reference(self._nodes[tensor.node], tensor.port):
            raise InvalidArgumentError(f"'{tensor}' is a reference, so it cannot be a result")
        name = self._new_name(f"{tensor.node}_{tensor.port}_retval")
        node = group.body.node.add(name=name, op="_Retval", input=[tensor.as_input()])
        node.attr["index"].i = group.results.position(tensor)

    def _section(self, group: Group, label: bytes) -> HostSection:
        name = _text(label)
        if name not in group.outside:
            prefix = f"outside_compilation_{group.call}_{name}"
            group.outside[name] = HostSection(
                compute=self._new_name(f"{prefix}_host_compute"),
                receive=self._new_name(f"{prefix}_recv"),
                send=self._new_name(f"{prefix}_send"),
            )
        return group.outside[name]

    def _to_host(self, section: HostSection, source: Endpoint) -> str:
        port = CONTROL if source.port == CONTROL else section.inputs.position(source)
        return self._relay(source, section.compute, Endpoint(section.receive, port))

    def _from_host(self, section: HostSection, source: Endpoint) -> str:
        port = CONTROL if source.port == CONTROL else section.outputs.position(source)
        return self._relay(source, section.send, Endpoint(section.compute, port))

    def _relay(self, source: Endpoint, near_end: str, far_end: Endpoint) -> str:
        """Lead an edge into the node `near_end`; returns the input that it comes out as."""
        if source.port == CONTROL:
            self._control_inputs[near_end][source.as_input()] = None
        else:
            self._data_inputs[near_end][far_end.port] = source.as_input()
        return far_end.as_input()

    def _add_boundary_nodes(self, function: str, group: Group) -> None:
        self._add_node(self._outer, group.call, function)
        for section in group.outside.values():
            self._add_node(group.body, section.compute, "XlaHostCompute")
            self._add_node(self._outer, section.receive, "_XlaRecvAtHost")
            self._add_node(self._outer, section.send, "_XlaSendFromHost")

    def _add_node(self, graph: GraphDef, name: str, op: str) -> None:
        data = self._data_inputs[name]
        inputs = [*(data[position] for position in range(len(data))), *self._control_inputs[name]]
        graph.node.add(name=name, op=op, input=inputs)

    def _copy(self, node: NodeDef, graph: GraphDef) -> None:
        copy = self._copies[node.name] = graph.node.add()
        copy.CopyFrom(node)
        copy.ClearField("input")

    def _new_name(self, wanted: str) -> str:
        name, suffix = wanted, 0
        while name in self._nodes or name in self._new_names:
            suffix += 1
            name = f"{wanted}_{suffix}"
        self._new_names.add(name)
        return name


def _call_output(group: Group, source: Endpoint) -> str:
    port = CONTROL if source.port == CONTROL else group.results[source]
    return Endpoint(group.call, port).as_input()


def _without_repeated_controls(inputs: list[str]) -> Iterable[str]:
    if inputs[-1][0] != "^":
        return inputs
    data = [text for text in inputs if text[0] != "^"]
    return [*data, *dict.fromkeys(inputs[len(data) :])]


def _text(label: bytes) -> str:
    return label.decode(errors="backslashreplace")
