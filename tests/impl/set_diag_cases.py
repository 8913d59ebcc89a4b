"""Inputs and right answers for set_diag, shared by the CPU's tests and the GPU's."""

import math

import numpy as np
import pytest

from tests.impl.recorded import case_files, read_case


def recorded(kind):
    """A pytest parameter for each "valid" or "invalid" case that TensorFlow answered."""
    return [
        pytest.param(case, id=f"{file.id}-{case.get('name', number)}")
        for file in case_files("", "set_diag*.json")
        for number, case in enumerate(read_case(*file.values).get(kind, []))
    ]


def random_operands(shape, dtype):
    """Matrices and a diagonal of seeded random bits, so NaNs with payloads are among them."""
    random, dtype = np.random.default_rng(0), np.dtype(dtype)

    def array(shape):
        limit = 2 if dtype.kind == "b" else 256
        bits = random.integers(limit, size=math.prod(shape) * dtype.itemsize, dtype=np.uint8)
        return bits.view(dtype).reshape(shape)

    return array(shape), array((*shape[:-2], min(shape[-2:])))


def expected_result(matrices, diagonal):
    result, i = matrices.copy(), np.arange(diagonal.shape[-1])
    result[..., i, i] = diagonal
    return result
