"""Two generic lookups. Each miss builds a NotFound status, which is thrown away."""

from impl.attr_scan.encapsulator import Encapsulation, Encapsulator
from impl.attr_scan.labels import Labels, outside_without_group
from impl.errors import NotFoundError
from impl.graph.attrs import find_attr, unwrap
from impl.graph.graph_pb2 import GraphDef, NodeDef


def get_labels(node: NodeDef, group_attr: str, outside_attr: str) -> Labels:
    group = outside = None
    found = find_attr(node, group_attr)
    if not isinstance(found, NotFoundError):
        group = unwrap(node, group_attr, found, "s")
    found = find_attr(node, outside_attr)
    if not isinstance(found, NotFoundError):
        outside = unwrap(node, outside_attr, found, "s")
    if outside is not None and group is None:
        raise outside_without_group(node, group_attr, outside_attr)
    return group or b"", outside or b""


def encapsulate(graph: GraphDef, group_attr: str, outside_attr: str) -> Encapsulation:
    return Encapsulator(graph, group_attr, outside_attr, get_labels).run()
