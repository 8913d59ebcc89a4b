"""Two plain map lookups, which hash in C where a scan loops in Python."""

from impl.attr_scan.encapsulator import Encapsulation, Encapsulator
from impl.attr_scan.labels import Labels, outside_without_group
from impl.graph.attrs import unwrap
from impl.graph.graph_pb2 import GraphDef, NodeDef


def get_labels(node: NodeDef, group_attr: str, outside_attr: str) -> Labels:
    group = outside = None
    attrs = node.attr
    if group_attr in attrs:
        group = unwrap(node, group_attr, attrs[group_attr], "s")
    if outside_attr in attrs:
        outside = unwrap(node, outside_attr, attrs[outside_attr], "s")
    if outside is not None and group is None:
        raise outside_without_group(node, group_attr, outside_attr)
    return group or b"", outside or b""


def encapsulate(graph: GraphDef, group_attr: str, outside_attr: str) -> Encapsulation:
    return Encapsulator(graph, group_attr, outside_attr, get_labels).run()
