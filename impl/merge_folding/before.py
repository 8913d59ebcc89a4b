"""Constant folding that stops at every Merge."""

from collections.abc import Iterable

from impl.graph.graph_pb2 import GraphDef
from impl.merge_folding.folder import ConstantFolder


def fold_constants(graph: GraphDef, fetches: Iterable[str], feeds: Iterable[str] = ()) -> GraphDef:
    """A folded copy of the graph, valid for these fetches and feeds."""
    return ConstantFolder(graph, fetches, feeds).run()
