"""XLA's arithmetic for each family of element types, where it differs from NumPy's."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from impl.visitor_table.hlo import Array, Literal

Operations = Mapping[str, Callable[..., Literal]]

UNARY_OPCODES = ("abs", "exponential", "floor", "negate", "not", "tanh")
BINARY_OPCODES = (
    "add", "and", "divide", "maximum", "minimum", "multiply", "or", "remainder", "subtract",
)  # fmt: skip

COMPARISONS: Operations = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}


def _widen(value: Array) -> Array:
    """f16 and bf16 as f32, and any other type as it is."""
    is_half = value.itemsize == 2 and value.dtype.kind not in "iu"
    return value.astype(np.float32) if is_half else value


def _integer_remainder(dividend: Array, divisor: Array) -> Literal:
    """Takes the dividend's sign, and x % 0 is x."""
    # x % -1 is 0 like x % 1, but the processor traps on it for the smallest integer.
    safe = np.where((divisor == 0) | (divisor == -1), np.ones_like(divisor), divisor)
    return np.where(divisor == 0, dividend, np.fmod(dividend, safe))


def _integer_divide(dividend: Array, divisor: Array) -> Literal:
    """Truncates toward zero, and x / 0 has every bit set."""
    exact = np.floor_divide(np.subtract(dividend, _integer_remainder(dividend, divisor)), divisor)
    return np.where(divisor == 0, np.invert(np.zeros_like(divisor)), exact)


def _float_maximum(left: Array, right: Array) -> Literal:
    """Where either is NaN the left one stands, as in the code that XLA compiles for a CPU."""
    return np.where(right > left, right, left)


def _float_minimum(left: Array, right: Array) -> Literal:
    return np.where(right < left, right, left)


_RING: Operations = {"add": np.add, "multiply": np.multiply}
_SIGNED: Operations = {"subtract": np.subtract, "negate": np.negative}
_ORDERED: Operations = {"maximum": np.maximum, "minimum": np.minimum, "abs": np.abs}
_BITWISE: Operations = {"and": np.bitwise_and, "or": np.bitwise_or, "not": np.invert}

PREDICATE: Operations = {**_RING, **_ORDERED, **_BITWISE}
INTEGER: Operations = {
    **PREDICATE,
    **_SIGNED,
    "divide": _integer_divide,
    "remainder": _integer_remainder,
}
COMPLEX: Operations = {
    **_RING,
    **_SIGNED,
    "divide": np.divide,
    "exponential": np.exp,
    "tanh": np.tanh,
}
FLOAT: Operations = {
    **COMPLEX,
    "abs": np.abs,
    "floor": np.floor,
    "maximum": _float_maximum,
    "minimum": _float_minimum,
    "remainder": np.fmod,
}


def compare(left: Array, right: Array, direction: str, total_order: bool) -> Literal:
    """In the total order, -NaN < -inf < -0 < +0 < inf < NaN; otherwise NaN is unordered."""
    left, right = _widen(left), _widen(right)
    if total_order and left.dtype.kind == "f":
        left, right = _ordered_bits(left), _ordered_bits(right)
    return COMPARISONS[direction](left, right)


def _ordered_bits(value: Array) -> Array:
    bits = value.view(f"i{value.itemsize}")
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def convert(value: Array, dtype: np.dtype[Any]) -> Array:
    """Integers wrap, floats saturate on their way to integers, and complex loses its imaginary."""
    value = _widen(value)
    if value.dtype.kind == "c" and dtype.kind != "c":
        value = value.real
    if value.dtype.kind == "f" and dtype.kind in "iu":
        return _saturate(value.astype(np.float64), dtype)
    return value.astype(dtype)


def _saturate(value: Array, dtype: np.dtype[Any]) -> Array:
    """Truncate toward zero, with NaN as 0 and what is out of range as the nearest limit."""
    limits = np.iinfo(dtype)
    # The maximum may have no exact float, but the power of two above it has.
    too_high = value >= float(limits.max + 1)
    in_range = np.where(too_high | np.isnan(value), 0, np.maximum(value, float(limits.min)))
    return np.where(too_high, np.array(limits.max, dtype), in_range.astype(dtype))
