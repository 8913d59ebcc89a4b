"""TensorFlow's GraphDef: files, attrs, tensors and ops, for the pairs that work on graphs."""

from impl.errors import (
    AlreadyExistsError,
    InvalidArgumentError,
    NotFoundError,
    StatusError,
    UnimplementedError,
)
from impl.graph.builder import GraphBuilder
from impl.graph.files import load_graph, parse_graph
from impl.graph.graph_pb2 import GraphDef, NodeDef

__all__ = [
    "AlreadyExistsError",
    "GraphBuilder",
    "GraphDef",
    "InvalidArgumentError",
    "NodeDef",
    "NotFoundError",
    "StatusError",
    "UnimplementedError",
    "load_graph",
    "parse_graph",
]
