"""MatrixSetDiag on the CPU: copy only into a new buffer, and shard the diagonal writes."""

from functools import partial

from numpy.typing import ArrayLike

from impl.set_diag import kernels, sharding
from impl.set_diag.operands import Array, checked_arrays, forward_or_allocate

COST_PER_ROW = 10  # TensorFlow's estimate, in cycles


def set_diag(matrices: ArrayLike, diagonal: ArrayLike, *, may_overwrite: bool = False) -> Array:
    """The matrices with [..., i, i] taken from diagonal[..., i].

    With `may_overwrite`, a writable C-ordered input is changed in place and returned.
    """
    matrices, diagonal = checked_arrays(matrices, diagonal)
    if matrices.size == 0:
        return matrices
    op = forward_or_allocate(matrices, diagonal, may_overwrite)
    if op.output is not op.source:
        sharding.threaded_copy(op.output, op.source)
    write = partial(kernels.write_diagonals, op.output, op.diagonal, op.rows, op.columns)
    sharding.parallel_for(op.batch, COST_PER_ROW * op.rows, write)
    return op.result
