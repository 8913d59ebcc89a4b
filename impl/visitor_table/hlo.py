"""Element types, shapes, instructions and computations."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import ml_dtypes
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

DTYPES: dict[int, np.dtype[Any]] = {
    PRED: np.dtype(np.bool_),
    S8: np.dtype(np.int8),
    S16: np.dtype(np.int16),
    S32: np.dtype(np.int32),
    S64: np.dtype(np.int64),
    U8: np.dtype(np.uint8),
    U16: np.dtype(np.uint16),
    U32: np.dtype(np.uint32),
    U64: np.dtype(np.uint64),
    F16: np.dtype(np.float16),
    F32: np.dtype(np.float32),
    F64: np.dtype(np.float64),
    C64: np.dtype(np.complex64),
    BF16: np.dtype(ml_dtypes.bfloat16),
}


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
