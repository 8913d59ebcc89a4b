"""The calls that are compared. Each makes a new output from an input in its own format."""

import importlib.metadata
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from impl.set_diag import after, kernels, pool, tuned
from impl.set_diag.operands import BITS_BY_SIZE, Array

Call = Callable[[], Any]

# The limit is whichever of the two is faster on a shape.
COPIES = ("copy by NumPy", "copy by kernel")


def load_peers() -> dict[str, str]:
    """Import torch and TensorFlow, give them set_diag's number of threads, and name versions."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # NumPy asks for huge pages by default; torch does so only with this.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    import tensorflow as tf
    import torch

    torch.set_num_threads(pool.THREADS)
    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(pool.THREADS)
    own = {name: importlib.metadata.version(name) for name in ("numpy", "numba")}
    return {**own, "torch": str(torch.__version__), "tensorflow": tf.__version__}


def contenders(matrices: Array, diagonal: Array) -> dict[str, Call]:
    """Every contender, bound to these operands and checked against NumPy's result."""
    import tensorflow as tf
    import torch

    torch_operands = torch.from_numpy(matrices), torch.from_numpy(diagonal)
    calls: dict[str, Call] = {
        "tuned": partial(tuned.set_diag, matrices, diagonal),
        "after": partial(after.set_diag, matrices, diagonal),
        "NumPy": partial(numpy_set_diag, matrices, diagonal),
        "torch": partial(torch.diagonal_scatter, *torch_operands, 0, -2, -1),
        "TensorFlow": partial(tf.linalg.set_diag, tf.constant(matrices), tf.constant(diagonal)),
        COPIES[0]: partial(threaded_copy, _numpy_copy, matrices),
        COPIES[1]: partial(threaded_copy, kernels.copy, matrices),
    }
    expected = numpy_set_diag(matrices, diagonal)
    for name, call in calls.items():
        if not np.array_equal(call(), matrices if name in COPIES else expected):
            raise RuntimeError(f"{name} gave a wrong result for shape {matrices.shape}")
    return calls


def numpy_set_diag(matrices: Array, diagonal: Array) -> Array:
    """A copy, then a write through a diagonal view. NumPy has one thread for both."""
    result = matrices.copy()
    np.einsum("...ii->...i", result)[...] = diagonal
    return result


def threaded_copy(copy: Callable[[Array, Array, int, int], None], matrices: Array) -> Array:
    """A bare copy, with the aligned buffer and the threads that `tuned` has."""
    result, bits = tuned.allocate_like(matrices), BITS_BY_SIZE[matrices.itemsize]
    work = partial(copy, result.ravel().view(bits), matrices.ravel().view(bits))
    tuned.share(work, matrices.size, matrices.nbytes)
    return result


def _numpy_copy(output: Array, source: Array, start: int, stop: int) -> None:
    output[start:stop] = source[start:stop]
