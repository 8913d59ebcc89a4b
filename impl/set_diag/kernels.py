"""The compiled loops. They take flat buffers, release the GIL and are cached on disk.

They share one file because numba's cache notices only changes to a kernel's own file.
Indices are cast to unsigned, which spares numba's test for a negative one at every access.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types, uintp
from numba.core import cgutils
from numba.extending import intrinsic

from impl.set_diag.operands import Array

F = TypeVar("F", bound=Callable[..., Any])

CACHE_LINE_BYTES = 64
# Few enough bytes that LLVM moves them with vector instructions, not a call.
VECTOR_BYTES = 2 * CACHE_LINE_BYTES
# A few hundred nanoseconds of copying, which is longer than a load from memory takes.
PREFETCH_BYTES = 2048
# Well within a core's L2 cache, so the diagonal is written to lines that are still there.
CHUNK_BYTES = 64 * 1024


def _kernel(function: F) -> F:
    return cast(F, numba.njit(nogil=True, cache=True)(function))


def _inlined(function: F) -> F:
    return cast(F, numba.njit(inline="always")(function))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _type_move(_context: Any, output: Any, source: Any, start: Any, count: Any) -> Any:
    """output[start : start + count] = source[start : start + count], as LLVM's memcpy.

    The two buffers may be the very same, but may not overlap in part.
    """

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        to = _address(context, builder, output, values[0], values[2])
        from_ = _address(context, builder, source, values[1], values[2])
        cgutils.raw_memcpy(builder, to, from_, values[3], output.dtype.bitwidth // 8)

    return types.void(output, source, types.intp, types.intp), generate


def _type_prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Start loading array[index] into the cache. An index past the end is harmless."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # a read, to be kept, of data
        signature = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], signature)
        builder.call(prefetch, [address, *hints])

    return types.void(array, types.intp), generate


def _type_elements_in(_context: Any, array: Any, size: Any) -> Any:
    """size // array.itemsize, with an itemsize that the compiler knows: numba's is a variable."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.udiv(values[1], cgutils.intp_t(array.dtype.bitwidth // 8))

    return types.intp(array, types.intp), generate


_elements_in = intrinsic(_type_elements_in)
_move = intrinsic(_type_move)
_prefetch = intrinsic(_type_prefetch)


@_kernel
def copy(output: Array, source: Array, start: int, stop: int) -> None:
    """Copy a range of elements, at the same speed whether or not the buffers are the same.

    NumPy and memmove may return at once from a copy onto itself, and a plain compiled loop
    falls back to one element at a time. Either would misstate what `before` costs.
    """
    _copy(output, source, start, stop - start)


@_inlined
def _copy(output: Array, source: Array, start: int, count: int) -> None:
    # Not one memcpy: on an AMD EPYC, glibc's is five times slower for some pairs of addresses.
    step = _elements_in(source, VECTOR_BYTES)
    rest = start + count - count % step
    for index in range(start, rest, step):
        _move(output, source, index, step)
    _move(output, source, rest, count % step)


@_kernel
def write_diagonals(
    output: Array, diagonal: Array, rows: int, columns: int, start: int, stop: int
) -> None:
    """Write the diagonals of a range of matrices."""
    for matrix in range(start, stop):
        _write_diagonal(output, diagonal, rows, columns, matrix)


@_inlined
def _write_diagonal(output: Array, diagonal: Array, rows: int, columns: int, matrix: int) -> None:
    length = min(rows, columns)
    corner = matrix * rows * columns
    for i in range(length):
        output[uintp(corner + i * (columns + 1))] = diagonal[uintp(matrix * length + i)]


@_kernel
def fuse_by_matrix(
    output: Array, source: Array, diagonal: Array, rows: int, columns: int, start: int, stop: int
) -> None:
    """Copy each of a range of small matrices, and write its diagonal straight away."""
    # A constant side turns the copy into a few vector moves and unrolls the diagonal's loop.
    side = rows if rows == columns else 0
    if side == 2:
        _fuse_matrices(output, source, diagonal, 2, 2, start, stop)
    elif side == 3:
        _fuse_matrices(output, source, diagonal, 3, 3, start, stop)
    elif side == 4:
        _fuse_matrices(output, source, diagonal, 4, 4, start, stop)
    elif side == 5:
        _fuse_matrices(output, source, diagonal, 5, 5, start, stop)
    elif side == 6:
        _fuse_matrices(output, source, diagonal, 6, 6, start, stop)
    elif side == 7:
        _fuse_matrices(output, source, diagonal, 7, 7, start, stop)
    elif side == 8:
        _fuse_matrices(output, source, diagonal, 8, 8, start, stop)
    else:
        _fuse_matrices(output, source, diagonal, rows, columns, start, stop)


@_inlined
def _fuse_matrices(
    output: Array, source: Array, diagonal: Array, rows: int, columns: int, start: int, stop: int
) -> None:
    size = rows * columns
    for matrix in range(start, stop):
        # With so many instructions for each line, the processor does not look far enough ahead.
        # Larger matrices measured slower with a prefetch.
        if size <= _elements_in(source, CACHE_LINE_BYTES):
            _prefetch(source, matrix * size + _elements_in(source, PREFETCH_BYTES))
        _copy(output, source, matrix * size, size)
        _write_diagonal(output, diagonal, rows, columns, matrix)


@_kernel
def fuse_by_chunk(
    output: Array, source: Array, diagonal: Array, rows: int, columns: int, start: int, stop: int
) -> None:
    """Copy a range of elements in cache-sized chunks, writing the diagonal within each.

    The range may begin and end anywhere, so threads can share a single large matrix.
    """
    length, size, step = min(rows, columns), rows * columns, columns + 1
    chunk = CHUNK_BYTES // output.itemsize
    while start < stop:
        matrix = start // size
        corner = matrix * size
        end = min(stop, start + chunk, corner + size)
        _copy(output, source, start, end - start)
        first = (start - corner + columns) // step
        beyond = min(length, (end - corner + columns) // step)
        for i in range(first, beyond):
            output[uintp(corner + i * step)] = diagonal[uintp(matrix * length + i)]
        start = end
