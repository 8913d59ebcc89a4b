"""Element types, shapes, instructions and computations."""

import importlib
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Literal = Any  # an array (perhaps a NumPy scalar), or a tuple of literals

# XLA's PrimitiveType enum in October 2018; a type's number is its position. These are plain
# ints because CPython has a fast path for list[int] that an IntEnum misses.
TYPE_NAMES = (
    "invalid", "pred", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64",
    "f16", "f32", "f64", "tuple", "opaque", "c64", "bf16", "token",
)  # fmt: skip
TYPE_COUNT = len(TYPE_NAMES)
(
    INVALID, PRED, S8, S16, S32, S64, U8, U16, U32, U64,
    F16, F32, F64, TUPLE, OPAQUE, C64, BF16, TOKEN,
) = range(TYPE_COUNT)  # fmt: skip

# The types that arrays can have, with NumPy's names for them.
ARRAY_TYPES = {
    PRED: "bool",
    S8: "int8",
    S16: "int16",
    S32: "int32",
    S64: "int64",
    U8: "uint8",
    U16: "uint16",
    U32: "uint32",
    U64: "uint64",
    F16: "float16",
    F32: "float32",
    F64: "float64",
    C64: "complex64",
    BF16: "bfloat16",
}


@cache
def dtype_of(element_type: int) -> np.dtype[Any]:
    """NumPy's dtype for one of ARRAY_TYPES."""
    if element_type == BF16:
        # It teaches NumPy the name, and takes too long to import for modules without bf16.
        importlib.import_module("ml_dtypes")
    return np.dtype(ARRAY_TYPES[element_type])


class Shape(NamedTuple):
    """An element type with its dimensions, or TUPLE with its members."""

    element_type: int
    dimensions: tuple[int, ...] = ()
    members: tuple["Shape", ...] = ()

    def __str__(self) -> str:
        if self.element_type == TUPLE:
            return f"({', '.join(map(str, self.members))})"
        return f"{TYPE_NAMES[self.element_type]}[{','.join(map(str, self.dimensions))}]"


@dataclass(frozen=True, slots=True, eq=False)
class Instruction:
    """One line of a computation. Attributes that its opcode lacks keep their defaults."""

    name: str
    line: int
    opcode: str
    shape: Shape
    operands: tuple["Instruction", ...] = ()
    literal: Literal = None  # constant
    index: int = -1  # parameter, get-tuple-element
    dimensions: tuple[int, ...] = ()  # broadcast, concatenate, reduce, transpose
    direction: str = ""  # compare
    total_order: bool = False  # compare
    called: tuple["Computation", ...] = ()  # call, reduce: to_apply; while: condition, body

    def __str__(self) -> str:
        return f"line {self.line}: %{self.name}"


@dataclass(frozen=True, slots=True, eq=False)
class Computation:
    """Instructions in post-order: each comes after its operands."""

    name: str
    instructions: tuple[Instruction, ...]
    parameters: tuple[Shape, ...]
    root: Instruction
