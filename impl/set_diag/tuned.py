"""MatrixSetDiag on the CPU in one pass over memory, with thresholds that suit Python's threads."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from impl.set_diag import kernels, pool
from impl.set_diag.operands import Array, checked_arrays, forward_or_allocate

HUGE_PAGE_BYTES = 2 << 20
# From this size glibc maps fresh pages for every buffer; below it, it reuses freed memory.
FRESH_PAGES_BYTES = 32 << 20
# Measured: a second Python thread breaks even on a copy of about twice this size.
MIN_BYTES_PER_THREAD = 2 << 20


def set_diag(matrices: ArrayLike, diagonal: ArrayLike, *, may_overwrite: bool = False) -> Array:
    """The matrices with [..., i, i] taken from diagonal[..., i].

    With `may_overwrite`, a writable C-ordered input is changed in place and returned.
    """
    matrices, diagonal = checked_arrays(matrices, diagonal)
    if matrices.size == 0:
        return matrices
    result, output, source, bits, batch, rows, columns = forward_or_allocate(
        matrices, diagonal, may_overwrite, allocate_like
    )
    if output is source:
        # A write dirties a whole line, but reads no second one as a copy does.
        touched = min(output.nbytes, bits.size * kernels.CACHE_LINE_BYTES) // 2
        share(partial(kernels.write_diagonals, output, bits, rows, columns), batch, touched)
    elif rows * columns * output.itemsize <= kernels.CHUNK_BYTES:
        work = partial(kernels.fuse_by_matrix, output, source, bits, rows, columns)
        share(work, batch, output.nbytes)
    else:
        work = partial(kernels.fuse_by_chunk, output, source, bits, rows, columns)
        share(work, output.size, output.nbytes)
    return result


def share(work: pool.Work, units: int, total_bytes: int) -> None:
    """Give one equal block to each thread that the bytes to be moved can keep busy."""
    if total_bytes < 2 * MIN_BYTES_PER_THREAD:
        work(0, units)
    else:
        threads = min(pool.THREADS, total_bytes // MIN_BYTES_PER_THREAD)
        pool.run_blocks(work, units, -(-units // threads))


def allocate_like(dense: Array) -> Array:
    """An uninitialized array like `dense`; a large one lies wholly on huge pages.

    NumPy asks Linux for huge pages but does not align its buffers to them, which leaves
    2 MB at the two ends to fault in 4 kB at a time.
    """
    if dense.nbytes < FRESH_PAGES_BYTES:
        return np.empty_like(dense)
    padded = np.empty(dense.nbytes + 2 * HUGE_PAGE_BYTES, np.uint8)
    return np.ndarray(dense.shape, dense.dtype, padded, -padded.ctypes.data % HUGE_PAGE_BYTES)
