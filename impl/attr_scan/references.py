"""Tell which edges carry a reference to a variable, which cannot cross into or out of a function.

A GraphDef does not say; TensorFlow asks its op registry. These are that registry's variable ops.
"""

import re

from impl.graph.graph_pb2 import NodeDef

_UPDATES = (
    r"Assign(Add|Sub)?|StridedSliceAssign|(Sparse)?Apply\w+"
    r"|Scatter(Nd)?(Add|Div|Max|Min|Mul|Sub|Update)"
    r"|Ref(Enter|Exit|Identity|Merge|NextIteration|Switch)"
)
_GIVES = re.compile(rf"{_UPDATES}|Variable(V2)?|TemporaryVariable")
_TAKES = re.compile(rf"{_UPDATES}|CountUpTo|IsVariableInitialized|DestroyTemporaryVariable")
_FIRST_REFERENCE_TYPE = 101  # DT_FLOAT_REF


def gives_reference(node: NodeDef, port: int) -> bool:
    if "dtype" in node.attr and node.attr["dtype"].type >= _FIRST_REFERENCE_TYPE:
        return True
    return (port == 0 or node.op == "RefSwitch") and _GIVES.fullmatch(node.op) is not None


def takes_reference(node: NodeDef, position: int, source: NodeDef, port: int) -> bool:
    """Whether an input needs the reference itself. Any other op reads it as a value."""
    if position == 0:
        return _TAKES.fullmatch(node.op) is not None
    # An optimizer's slots follow its variable, and a RefMerge takes nothing but references.
    has_more = node.op.startswith(("Apply", "SparseApply", "RefMerge"))
    return has_more and gives_reference(source, port)
