"""MatrixSetDiag on the CPU: always copy, then write the diagonals on one thread."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from impl.set_diag import kernels, sharding
from impl.set_diag.operands import Array, checked_arrays, forward_or_allocate


def set_diag(matrices: ArrayLike, diagonal: ArrayLike, *, may_overwrite: bool = False) -> Array:
    """The matrices with [..., i, i] taken from diagonal[..., i].

    With `may_overwrite`, a writable C-ordered input is changed in place and returned.
    """
    matrices, diagonal = checked_arrays(matrices, diagonal)
    op = forward_or_allocate(matrices, diagonal, may_overwrite)
    # Unused, as in TensorFlow, which allocated it on every device for the sake of its GPU kernel.
    # Dropping it is part of the optimization.
    _scratch = np.empty((), matrices.dtype)
    sharding.threaded_copy(op.output, op.source)
    write = partial(kernels.write_diagonals, op.output, op.diagonal, op.rows, op.columns)
    write(0, op.batch)
    return op.result
