"""The kernels that need more than one NumPy call to give TensorFlow's answer."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from impl.errors import InvalidArgumentError, StatusError
from impl.graph.attrs import get_attr
from impl.graph.graph_pb2 import NodeDef
from impl.graph.tensors import numpy_dtype, to_array

# An array, or at rank 0 often a NumPy scalar, whose arithmetic is much quicker.
Value: TypeAlias = Any
# Takes the data inputs and returns output 0. It raises ValueError for inputs that it refuses.
Kernel: TypeAlias = Callable[..., Value]


def to_value(array: np.ndarray[Any, Any]) -> Value:
    return array if array.dtype.hasobject else array[()]


def constant_value(node: NodeDef) -> Value:
    tensor = get_attr(node, "value", "tensor")
    try:
        if tensor.dtype != get_attr(node, "dtype", "type"):
            raise InvalidArgumentError("its value is not of its dtype")
        return to_value(to_array(tensor))
    except StatusError as error:
        raise type(error)(f"node {node.name!r}: {error}") from None


def constant(node: NodeDef) -> Kernel:
    value = constant_value(node)
    return lambda: value


def unfed(node: NodeDef) -> Kernel:
    raise InvalidArgumentError(f"placeholder {node.name!r} must be fed")


def _is_integer(node: NodeDef) -> bool:
    return numpy_dtype(get_attr(node, "T", "type")).kind in "iu"


def _refusing_zero(divide: Kernel) -> Kernel:
    def kernel(x: Value, y: Value) -> Value:
        result = divide(x, y)
        if result.size and not y.all():
            raise ValueError("integer division by zero")
        return result

    return kernel


def floor_div(node: NodeDef) -> Kernel:
    if _is_integer(node):
        return _refusing_zero(operator.floordiv)
    return lambda x, y: np.floor(x / y)  # 1 // 0.1 is 9 in NumPy, and 10 in TensorFlow


def floor_mod(node: NodeDef) -> Kernel:
    return _refusing_zero(operator.mod) if _is_integer(node) else operator.mod


def real_div(node: NodeDef) -> Kernel:
    if _is_integer(node):
        return _refusing_zero(lambda x, y: (x - np.fmod(x, y)) // y)  # toward zero, as in C
    return operator.truediv


def equality(compare: Kernel, if_incompatible: bool) -> Callable[[NodeDef], Kernel]:
    def lenient(x: Value, y: Value) -> Value:
        try:
            return compare(x, y)
        except ValueError:
            return np.bool_(if_incompatible)

    return lambda node: (
        compare if get_attr(node, "incompatible_shape_error", "b", True) else lenient
    )


def mat_mul(node: NodeDef) -> Kernel:
    transpose_a = get_attr(node, "transpose_a", "b", False)
    transpose_b = get_attr(node, "transpose_b", "b", False)

    def kernel(a: Value, b: Value) -> Value:
        if a.ndim != 2 or b.ndim != 2:
            raise ValueError(f"both inputs must be matrices, not of shapes {a.shape}, {b.shape}")
        product = (a.T if transpose_a else a) @ (b.T if transpose_b else b)
        return product.astype(a.dtype, copy=False)  # NumPy widens bfloat16

    return kernel


def reduce_sum(node: NodeDef) -> Kernel:
    keep_dims = get_attr(node, "keep_dims", "b", False)
    dtype = numpy_dtype(get_attr(node, "T", "type"))
    is_half = dtype.itemsize == 2 and dtype.kind not in "iu"
    accumulator = np.dtype(np.float32) if is_half else dtype

    def kernel(x: Value, axes: Value) -> Value:
        total = np.sum(x, tuple(axes.ravel().tolist()), accumulator, keepdims=keep_dims)
        return total.astype(dtype, copy=False)

    return kernel


def as_string(node: NodeDef) -> Kernel:
    width, precision = (get_attr(node, name, "i", -1) for name in ("width", "precision"))
    conversion = "d" if _is_integer(node) else "f"
    if get_attr(node, "scientific", "b", False):
        conversion = "e"
    elif get_attr(node, "shortest", "b", False):
        conversion = "g"
    pattern = "%" + get_attr(node, "fill", "s", b"").decode(errors="replace")
    pattern += f"{width if width > 0 else ''}{f'.{precision}' if precision >= 0 else ''}"
    pattern += conversion

    def render(value: complex) -> str:
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, complex):
            return f"({pattern % value.real},{pattern % value.imag})"
        return pattern % value

    def kernel(x: Value) -> Value:
        texts = [render(value).encode() for value in x.ravel().tolist()]
        return np.array(texts, object).reshape(x.shape)

    return kernel
