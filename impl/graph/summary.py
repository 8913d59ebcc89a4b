"""Describe a node on one line, as TensorFlow's SummarizeNodeDef does for error messages."""

from collections.abc import Callable, Mapping
from typing import Any

from impl.errors import StatusError
from impl.graph.graph_pb2 import AttrValue, NameAttrList, NodeDef, TensorProto, TensorShapeProto
from impl.graph.tensors import to_array, type_name

_VALUES_SHOWN = 3  # as in Tensor::DebugString


def summarize_node(node: NodeDef) -> str:
    attrs = _summarize_attrs(node.attr)
    if node.device:
        attrs.append(f'_device="{node.device}"')
    return f"{node.name} = {node.op}[{', '.join(attrs)}]({', '.join(node.input)})"


def _summarize_attrs(attrs: Mapping[str, AttrValue]) -> list[str]:
    return [f"{name}={_summarize_value(attrs[name])}" for name in sorted(attrs)]


def _summarize_value(value: AttrValue) -> str:
    kind = value.WhichOneof("value")
    return "<unset>" if kind is None else _SUMMARIZERS[kind](getattr(value, kind))


def _summarize_list(value: AttrValue.ListValue) -> str:
    items = [_SUMMARIZERS[field.name](x) for field, values in value.ListFields() for x in values]
    return f"[{', '.join(items)}]"


def _summarize_shape(shape: TensorShapeProto) -> str:
    if shape.unknown_rank:
        return "<unknown>"
    return f"[{','.join('?' if dim.size < 0 else str(dim.size) for dim in shape.dim)}]"


def _summarize_tensor(tensor: TensorProto) -> str:
    head = f"type: {type_name(tensor.dtype)} shape: {_summarize_shape(tensor.tensor_shape)}"
    try:
        array = to_array(tensor)
    except StatusError:
        return f"Tensor<{head}>"
    values = " ".join(map(str, array.flat[:_VALUES_SHOWN].tolist()))
    return f"Tensor<{head} values: {values}{'...' if array.size > _VALUES_SHOWN else ''}>"


def _summarize_function(function: NameAttrList) -> str:
    return f"{function.name}[{', '.join(_summarize_attrs(function.attr))}]"


_SUMMARIZERS: dict[str, Callable[[Any], str]] = {
    "s": lambda text: f'"{repr(text)[2:-1]}"',
    "i": str,
    "f": "{:g}".format,
    "b": lambda flag: "true" if flag else "false",
    "type": type_name,
    "shape": _summarize_shape,
    "tensor": _summarize_tensor,
    "list": _summarize_list,
    "func": _summarize_function,
    "placeholder": "${}".format,
}
