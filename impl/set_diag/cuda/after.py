"""MatrixSetDiag on a GPU: a single kernel, in a forwarded form and a copying form."""

from numba import cuda, uint32

from impl.set_diag.cuda.launch import DeviceArray, forward_or_allocate, kernel, launch
from impl.set_diag.operands import check


def set_diag(
    matrices: DeviceArray, diagonal: DeviceArray, *, may_overwrite: bool = False
) -> DeviceArray:
    """The matrices with [..., i, i] taken from diagonal[..., i]; the call does not synchronize.

    With `may_overwrite`, the input is changed in place, and must not overlap the diagonal.
    """
    check(matrices, diagonal)
    if matrices.size == 0:
        return matrices
    op = forward_or_allocate(matrices, diagonal, may_overwrite)
    if op.output is op.source:
        launch(overwrite, op.diagonal.size, op.output, op.diagonal, op.rows, op.columns)
    else:
        launch(select, op.output.size, op.output, op.source, op.diagonal, op.rows, op.columns)
    return op.result


@kernel
def overwrite(output: DeviceArray, diagonal: DeviceArray, rows: int, columns: int) -> None:
    """One thread for each element of the diagonal."""
    length = uint32(min(rows, columns))
    for index in range(cuda.grid(1), diagonal.size, cuda.gridsize(1)):
        matrix, i = uint32(index) // length, uint32(index) % length
        output[uint32(matrix * rows * columns + i * (columns + 1))] = diagonal[uint32(index)]


@kernel
def select(
    output: DeviceArray, source: DeviceArray, diagonal: DeviceArray, rows: int, columns: int
) -> None:
    """One thread for each element of the output, which comes from the diagonal or the input."""
    length = uint32(min(rows, columns))
    for index in range(cuda.grid(1), output.size, cuda.gridsize(1)):
        line, column = uint32(index) // uint32(columns), uint32(index) % uint32(columns)
        matrix, row = uint32(line) // uint32(rows), uint32(line) % uint32(rows)
        if row == column:
            output[uint32(index)] = diagonal[uint32(matrix * length + row)]
        else:
            output[uint32(index)] = source[uint32(index)]
