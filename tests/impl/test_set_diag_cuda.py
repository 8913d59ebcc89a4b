"""set_diag's GPU kernels: on numba's simulator, or on a GPU with NUMBA_ENABLE_CUDASIM=0."""

import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numba
import numpy as np
import pytest

from impl.errors import InvalidArgumentError
from tests.impl.recorded import assert_tensor_matches, decode_tensor
from tests.impl.set_diag_cases import expected_result, random_operands, recorded


@pytest.fixture(scope="module")
def cuda():
    """numba.cuda, which chooses between the simulator and a GPU as it is first imported."""
    simulate = os.environ.get("NUMBA_ENABLE_CUDASIM", "1")
    with mock.patch.dict(os.environ, NUMBA_ENABLE_CUDASIM=simulate):
        numba.config.reload_config()
        module = pytest.importorskip("numba.cuda", reason="needs pip install './impl[cuda]'")
        if not module.is_available():
            pytest.fail("found no GPU; unset NUMBA_ENABLE_CUDASIM to use the simulator")
        yield module
    numba.config.reload_config()


@pytest.fixture
def launch(cuda):
    return importlib.import_module("impl.set_diag.cuda.launch")


@pytest.fixture(params=["before", "after"])
def set_diag(request, cuda):
    return importlib.import_module(f"impl.set_diag.cuda.{request.param}").set_diag


@pytest.mark.parametrize("may_overwrite", [False, True])
@pytest.mark.parametrize("case", recorded("valid"))
def test_gives_tensorflows_answer(cuda, set_diag, case, may_overwrite):
    matrices, diagonal = (cuda.to_device(decode_tensor(case[key])) for key in ("input", "diagonal"))
    result = set_diag(matrices, diagonal, may_overwrite=may_overwrite)
    assert_tensor_matches(result.copy_to_host(), case["output"])
    if may_overwrite:
        assert result is matrices
    else:
        assert_tensor_matches(matrices.copy_to_host(), case["input"])


@pytest.mark.parametrize("case", recorded("invalid"))
def test_refuses_what_tensorflow_refuses(cuda, set_diag, case):
    operands = [cuda.to_device(np.zeros(case[key])) for key in ("input_shape", "diagonal_shape")]
    with pytest.raises(InvalidArgumentError, match="shape"):
        set_diag(*operands)


@pytest.mark.parametrize("may_overwrite", [False, True])
@pytest.mark.parametrize("shape", [(11, 4, 4), (9, 3, 7), (9, 7, 3)], ids=str)
def test_a_small_grid_strides_over_all_of_it(
    cuda, launch, set_diag, monkeypatch, shape, may_overwrite
):
    monkeypatch.setattr(launch, "MAX_BLOCKS", 3)
    monkeypatch.setattr(launch, "MAX_BLOCK_THREADS", 4)
    operands = random_operands(shape, "f4")
    result = set_diag(*map(cuda.to_device, operands), may_overwrite=may_overwrite)
    assert result.copy_to_host().tobytes() == expected_result(*operands).tobytes()


def test_befores_reduction_really_sums(cuda, launch):
    kernel = importlib.import_module("impl.set_diag.cuda.before").sum_overwrites
    output, diagonal, scratch = (cuda.to_device(np.zeros(n, np.int32)) for n in (900, 300, 1))
    launch.launch(kernel, 300, output, diagonal, 3, 3, scratch)
    assert scratch.copy_to_host()[0] == 300


def test_refuses_host_arrays_other_layouts_and_too_many_elements(
    cuda, launch, set_diag, monkeypatch
):
    matrices, diagonal = np.zeros((2, 3)), cuda.to_device(np.zeros(2))
    for wrong in (matrices, cuda.to_device(np.asfortranarray(matrices))):
        with pytest.raises(InvalidArgumentError, match="C-ordered device array"):
            set_diag(wrong, diagonal)
    monkeypatch.setattr(launch, "MAX_ELEMENTS", 5)
    with pytest.raises(InvalidArgumentError, match="32-bit"):
        set_diag(cuda.to_device(matrices), diagonal)


@pytest.mark.skipif(
    importlib.util.find_spec("numba_cuda") is None, reason="needs pip install './impl[cuda]'"
)
def test_the_kernels_compile_to_ptx():
    """The simulator runs plain Python, so only the compiler can find a typing error."""
    script = """
from numba import complex128, cuda, int32, int64, uint8, uint32
from impl.set_diag.cuda import after, before
for array in (uint8[::1], uint32[::1], complex128[::1]):
    for kernel, signature in {
        before.copy: (array, array, int32[::1]),
        before.sum_overwrites: (array, array, int64, int64, int32[::1]),
        after.overwrite: (array, array, int64, int64),
        after.select: (array, array, array, int64, int64),
    }.items():
        ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=(8, 0))
        assert "st.global" in ptx
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "NUMBA_ENABLE_CUDASIM": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
