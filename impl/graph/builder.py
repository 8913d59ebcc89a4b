"""Write graphs by hand."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from impl.graph.graph_pb2 import AttrValue, GraphDef, NodeDef
from impl.graph.tensors import data_type_of, write_array


class GraphBuilder:
    """Adds nodes to `graph`. Each method returns the new node's name, for use as an input."""

    def __init__(self) -> None:
        self.graph = GraphDef()

    def add(self, op: str, *inputs: str, name: str | None = None, **attrs: Any) -> str:
        """An attr may be a bool, int, float, str, NumPy array or NumPy dtype."""
        name = name or f"{op}_{len(self.graph.node)}"
        node = self.graph.node.add(name=name, op=op, input=inputs)
        for key, value in attrs.items():
            _write_attr(value, node.attr[key])
        return name

    def constant(
        self, value: ArrayLike, dtype: DTypeLike, *controls: str, name: str | None = None
    ) -> str:
        array = np.asarray(value, dtype)
        return self.add("Const", *controls, name=name, dtype=array.dtype, value=array)

    def placeholder(self, name: str, dtype: DTypeLike) -> str:
        return self.add("Placeholder", name=name, dtype=np.dtype(dtype))


def make_constant(node: NodeDef, value: ArrayLike) -> None:
    """Turn a node into a Const. Its name, device and inputs stay as they are."""
    array = np.asarray(value)
    node.op = "Const"
    node.ClearField("attr")
    node.attr["dtype"].type = data_type_of(array.dtype)
    write_array(array, node.attr["value"].tensor)


def _write_attr(value: Any, attr: AttrValue) -> None:
    match value:
        case bool():
            attr.b = value
        case int():
            attr.i = value
        case float():
            attr.f = value
        case str():
            attr.s = value.encode()
        case np.ndarray():
            write_array(value, attr.tensor)
        case _:
            attr.type = data_type_of(np.dtype(value))
