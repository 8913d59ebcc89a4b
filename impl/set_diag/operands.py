"""What every variant does first: check the shapes, then forward or allocate the output."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impl.errors import InvalidArgumentError

Array = NDArray[Any]

# The kernels only move bits, so one compiled version serves every type of a given size.
BITS_BY_SIZE = {np.dtype(name).itemsize: np.dtype(name) for name in ("u1", "u2", "u4", "u8", "c16")}


class Tensor(Protocol):
    """An array on the host or on a GPU."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...


class Operands(NamedTuple):
    """The result, and the flat buffers of raw bits that the kernels work on."""

    result: Array
    output: Array
    source: Array  # the same object as `output` when the input was forwarded
    diagonal: Array
    batch: int
    rows: int
    columns: int


def check(matrices: Tensor, diagonal: Tensor) -> None:
    """Raise InvalidArgumentError unless the diagonal fits the matrices exactly."""
    shape, dtype = tuple(matrices.shape), matrices.dtype
    if len(shape) < 2:
        raise InvalidArgumentError(f"the input must have rank 2 or more, but its shape is {shape}")
    expected = (*shape[:-2], min(shape[-2:]))
    if diagonal.shape != expected:
        raise InvalidArgumentError(
            f"an input of shape {shape} needs a diagonal of shape {expected}, not {diagonal.shape}"
        )
    if diagonal.dtype != dtype:
        raise InvalidArgumentError(
            f"the input is {dtype} but the diagonal is {diagonal.dtype}; convert one of them"
        )
    if dtype.hasobject or dtype.itemsize not in BITS_BY_SIZE:
        raise InvalidArgumentError(f"elements must be numbers of up to 16 bytes, not {dtype}")


def checked_arrays(matrices: ArrayLike, diagonal: ArrayLike) -> tuple[Array, Array]:
    """Both arguments as arrays that fit. A diagonal given as a list takes the input's type."""
    matrices = np.asarray(matrices)
    diagonal = np.asarray(diagonal, None if hasattr(diagonal, "dtype") else matrices.dtype)
    check(matrices, diagonal)
    return matrices, diagonal


def forward_or_allocate(
    matrices: Array,
    diagonal: Array,
    may_overwrite: bool,
    allocate: Callable[[Array], Array] = np.empty_like,
) -> Operands:
    """Use the input's buffer for the output where that is allowed, and a new one otherwise."""
    flags = matrices.flags
    if flags.c_contiguous and flags.aligned:
        forwarded = may_overwrite and flags.writeable
    else:
        # TensorFlow's tensors are dense. Nothing else refers to this dense copy, so it forwards.
        matrices, forwarded = matrices.copy(), True
    if not diagonal.flags.aligned or (forwarded and np.may_share_memory(matrices, diagonal)):
        diagonal = diagonal.copy()

    bits = BITS_BY_SIZE[matrices.itemsize]
    source = matrices.ravel().view(bits)
    result = matrices if forwarded else allocate(matrices)
    output = source if forwarded else result.ravel().view(bits)
    shape = matrices.shape
    return Operands(
        result, output, source, diagonal.ravel().view(bits), math.prod(shape[:-2]), *shape[-2:]
    )
