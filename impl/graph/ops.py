"""The supported ops: what each takes and gives, and how to make its kernel."""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from impl.errors import InvalidArgumentError, UnimplementedError
from impl.graph import graph_pb2 as pb
from impl.graph import kernels
from impl.graph.attrs import get_attr
from impl.graph.graph_pb2 import DT_BOOL, DT_INT32, DT_STRING, NodeDef
from impl.graph.kernels import Kernel
from impl.graph.tensors import type_name

_SIGNED = {pb.DT_INT8, pb.DT_INT16, pb.DT_INT32, pb.DT_INT64}
_UNSIGNED = {pb.DT_UINT8, pb.DT_UINT16, pb.DT_UINT32, pb.DT_UINT64}
_FLOAT = {pb.DT_HALF, pb.DT_BFLOAT16, pb.DT_FLOAT, pb.DT_DOUBLE}
_INEXACT = frozenset({*_FLOAT, pb.DT_COMPLEX64, pb.DT_COMPLEX128})
_REAL = frozenset({*_SIGNED, *_UNSIGNED, *_FLOAT})
_NUMBER = _REAL | _INEXACT
_ANY = _NUMBER | {DT_BOOL, DT_STRING}


class Op(NamedTuple):
    """Each input and output is a DataType, or the name of the attr that holds one."""

    inputs: tuple[int | str, ...]
    outputs: tuple[int | str, ...]
    make_kernel: Callable[[NodeDef], Kernel] | None = None  # None: the executor's own business
    types: frozenset[int] = _ANY  # what the type attrs may hold


class Signature(NamedTuple):
    """The DataTypes of one node's inputs and outputs."""

    inputs: list[int]
    outputs: list[int]


def _unary(kernel: Kernel, types: frozenset[int]) -> Op:
    return Op(("T",), ("T",), lambda _: kernel, types)


def _binary(kernel: Kernel, types: frozenset[int], output: int | str = "T") -> Op:
    return Op(("T", "T"), (output,), lambda _: kernel, types)


OPS = {
    "Const": Op((), ("dtype",), kernels.constant),
    "Placeholder": Op((), ("dtype",), kernels.unfed),
    "PlaceholderWithDefault": Op(("dtype",), ("dtype",), lambda _: lambda x: x),
    "NoOp": Op((), (), lambda _: lambda: True),
    "Identity": _unary(lambda x: x, _ANY),
    "Enter": Op(("T",), ("T",)),
    "Exit": Op(("T",), ("T",)),
    "NextIteration": Op(("T",), ("T",)),
    "Switch": Op(("T", DT_BOOL), ("T", "T")),
    "Merge": Op(("T",), ("T", DT_INT32)),  # the input is repeated N times
    "LoopCond": Op((DT_BOOL,), (DT_BOOL,), lambda _: lambda x: x),
    "Abs": _unary(abs, _REAL),
    "Neg": _unary(operator.neg, _NUMBER),
    "Sqrt": _unary(np.sqrt, _INEXACT),
    "Square": _unary(lambda x: x * x, _NUMBER),
    "Add": _binary(operator.add, _NUMBER),
    "AddV2": _binary(operator.add, _NUMBER),
    "Sub": _binary(operator.sub, _NUMBER),
    "Mul": _binary(operator.mul, _NUMBER),
    "RealDiv": Op(("T", "T"), ("T",), kernels.real_div, _NUMBER),
    "FloorDiv": Op(("T", "T"), ("T",), kernels.floor_div, _REAL),
    "FloorMod": Op(("T", "T"), ("T",), kernels.floor_mod, _REAL),
    "Less": _binary(operator.lt, _REAL, DT_BOOL),
    "LessEqual": _binary(operator.le, _REAL, DT_BOOL),
    "Greater": _binary(operator.gt, _REAL, DT_BOOL),
    "GreaterEqual": _binary(operator.ge, _REAL, DT_BOOL),
    "Equal": Op(("T", "T"), (DT_BOOL,), kernels.equality(np.equal, False)),
    "NotEqual": Op(("T", "T"), (DT_BOOL,), kernels.equality(np.not_equal, True)),
    "LogicalAnd": Op((DT_BOOL, DT_BOOL), (DT_BOOL,), lambda _: operator.and_),
    "LogicalOr": Op((DT_BOOL, DT_BOOL), (DT_BOOL,), lambda _: operator.or_),
    "LogicalNot": Op((DT_BOOL,), (DT_BOOL,), lambda _: operator.invert),
    "SelectV2": Op((DT_BOOL, "T", "T"), ("T",), lambda _: np.where),
    "MatMul": Op(("T", "T"), ("T",), kernels.mat_mul, _NUMBER),
    "Sum": Op(("T", "Tidx"), ("T",), kernels.reduce_sum, _NUMBER),
    "AsString": Op(("T",), (DT_STRING,), kernels.as_string, _NUMBER | {DT_BOOL}),
}
# SavedModels leave out attrs that have their default value.
_DEFAULT_TYPES = {"Tidx": DT_INT32}


def signature(node: NodeDef) -> Signature:
    op = OPS.get(node.op)
    if op is None:
        raise UnimplementedError(
            f"node {node.name!r}: op {node.op!r} is not supported; these are: "
            + ", ".join(sorted(OPS))
        )
    types: dict[int | str, int] = {}
    for part in op.inputs + op.outputs:
        if part not in types:
            types[part] = _type_attr(node, op, part) if isinstance(part, str) else part
    inputs = [types[part] for part in op.inputs]
    if node.op == "Merge":
        inputs *= get_attr(node, "N", "i")
    return Signature(inputs, [types[part] for part in op.outputs])


def _type_attr(node: NodeDef, op: Op, name: str) -> int:
    data_type: int = get_attr(node, name, "type", _DEFAULT_TYPES.get(name))
    if data_type not in op.types:
        raise UnimplementedError(
            f"node {node.name!r}: {node.op} does not support {type_name(data_type)}"
        )
    return data_type


def check_inputs(node: NodeDef, expected: Sequence[int], actual: Sequence[int]) -> None:
    if actual != expected:
        wanted, got = (", ".join(map(type_name, types)) for types in (expected, actual))
        raise InvalidArgumentError(f"node {node.name!r}: {node.op} takes ({wanted}), not ({got})")
