"""One pass over the attrs looks for both names. A miss builds nothing."""

from impl.attr_scan.encapsulator import Encapsulation, Encapsulator
from impl.attr_scan.labels import Labels, outside_without_group
from impl.graph.attrs import unwrap
from impl.graph.graph_pb2 import GraphDef, NodeDef


def get_labels(node: NodeDef, group_attr: str, outside_attr: str) -> Labels:
    group = outside = None
    attrs = node.attr
    for name in attrs:
        if name == group_attr:
            group = unwrap(node, name, attrs[name], "s")
        elif name == outside_attr:
            outside = unwrap(node, name, attrs[name], "s")
        if group is not None and outside is not None:
            break
    if outside is not None and group is None:
        raise outside_without_group(node, group_attr, outside_attr)
    return group or b"", outside or b""


def encapsulate(graph: GraphDef, group_attr: str, outside_attr: str) -> Encapsulation:
    return Encapsulator(graph, group_attr, outside_attr, get_labels).run()
