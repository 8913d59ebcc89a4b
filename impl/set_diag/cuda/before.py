"""MatrixSetDiag on a GPU: a full copy, then diagonal writes forced through a reduction."""

import numpy as np
from numba import cuda, int32, uint32

from impl.set_diag.cuda.launch import (
    MAX_BLOCK_THREADS,
    DeviceArray,
    forward_or_allocate,
    kernel,
    launch,
)
from impl.set_diag.operands import check


def set_diag(
    matrices: DeviceArray, diagonal: DeviceArray, *, may_overwrite: bool = False
) -> DeviceArray:
    """The matrices with [..., i, i] taken from diagonal[..., i]; the call does not synchronize.

    With `may_overwrite`, the input is changed in place, and must not overlap the diagonal.
    """
    check(matrices, diagonal)
    op = forward_or_allocate(matrices, diagonal, may_overwrite)
    scratch = cuda.device_array(1, np.int32)
    launch(copy, op.output.size, op.output, op.source, scratch)
    launch(sum_overwrites, op.diagonal.size, op.output, op.diagonal, op.rows, op.columns, scratch)
    return op.result


@kernel
def copy(output: DeviceArray, source: DeviceArray, scratch: DeviceArray) -> None:
    """One thread for each element. Clearing the sum here saves the reduction a launch."""
    if cuda.grid(1) == 0:
        scratch[0] = 0
    for index in range(cuda.grid(1), output.size, cuda.gridsize(1)):
        output[uint32(index)] = source[uint32(index)]


@kernel
def sum_overwrites(
    output: DeviceArray, diagonal: DeviceArray, rows: int, columns: int, scratch: DeviceArray
) -> None:
    """Sum a generator whose side effect is to write the diagonal. Nobody reads the sum."""
    length = uint32(min(rows, columns))
    total = 0
    for index in range(cuda.grid(1), diagonal.size, cuda.gridsize(1)):
        matrix, i = uint32(index) // length, uint32(index) % length
        output[uint32(matrix * rows * columns + i * (columns + 1))] = diagonal[uint32(index)]
        total += 1

    sums = cuda.shared.array(MAX_BLOCK_THREADS, int32)
    thread = cuda.threadIdx.x
    sums[thread] = total
    half = cuda.blockDim.x // 2
    while half:
        cuda.syncthreads()
        if thread < half:
            sums[thread] += sums[thread + half]
        half //= 2
    if thread == 0:
        cuda.atomic.add(scratch, 0, sums[0])
