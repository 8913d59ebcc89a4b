"""What both GPU variants share: the output buffer, and the shape of a launch."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

from numba import cuda

from impl.errors import InvalidArgumentError
from impl.set_diag.operands import BITS_BY_SIZE

DeviceArray = Any  # numba ships no type information
F = TypeVar("F", bound=Callable[..., Any])

MAX_ELEMENTS = 2**31 - 1  # the kernels index with 32 bits, as TensorFlow's do
MAX_BLOCK_THREADS = 256
# Enough to fill the largest cards several times over; a grid-stride loop covers the rest.
MAX_BLOCKS = 4096


class DeviceOperands(NamedTuple):
    """The result, and the flat buffers of raw bits that the kernels work on."""

    result: DeviceArray
    output: DeviceArray
    source: DeviceArray  # the same object as `output` when the input was forwarded
    diagonal: DeviceArray
    rows: int
    columns: int


def forward_or_allocate(
    matrices: DeviceArray, diagonal: DeviceArray, may_overwrite: bool
) -> DeviceOperands:
    """Use the input's buffer for the output where that is allowed, and a new one otherwise."""
    if matrices.size > MAX_ELEMENTS:
        raise InvalidArgumentError(
            f"{matrices.size} elements are too many for 32-bit indices; split the batch"
        )
    source = _flat_bits(matrices)
    result = matrices if may_overwrite else cuda.device_array(matrices.shape, matrices.dtype)
    output = source if may_overwrite else _flat_bits(result)
    return DeviceOperands(result, output, source, _flat_bits(diagonal), *matrices.shape[-2:])


def _flat_bits(array: DeviceArray) -> DeviceArray:
    if not hasattr(array, "copy_to_host") or not array.is_c_contiguous():
        raise InvalidArgumentError(
            "expected a C-ordered device array; use cuda.to_device(np.ascontiguousarray(array))"
        )
    return array.ravel().view(BITS_BY_SIZE[array.dtype.itemsize]) if array.size else array


def kernel(function: F) -> F:
    """Compile a function for the GPU, on its first use."""
    return cast(F, cuda.jit(function))


def launch(function: Any, items: int, *arguments: Any) -> None:
    """Queue a kernel with a thread for each item, in blocks whose size is a power of two."""
    if items:  # CUDA refuses an empty grid
        threads = min(MAX_BLOCK_THREADS, 1 << (items - 1).bit_length())
        function[min(MAX_BLOCKS, -(-items // threads)), threads](*arguments)
