"""Find and read the cases recorded from TensorFlow; cases/README.md describes their formats.

The environment variable IMPL_CASES names another folder to use in place of cases/.
"""

import json
import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

RELATIVE_TOLERANCE = 1e-5  # as cases/README.md prescribes


def cases_folder():
    folder = Path(os.environ.get("IMPL_CASES") or Path(__file__).parent / "cases")
    if not folder.is_dir():
        raise NotADirectoryError(f"IMPL_CASES must name a folder of cases, and {folder} is none")
    return folder


def case_files(subfolder, pattern="*.json"):
    """One pytest parameter for each matching file, with the file's name as its id.

    An absent sub-folder gives none. The sub-folder "" is the cases folder itself.
    """
    paths = sorted((cases_folder() / subfolder).glob(pattern))
    return [pytest.param(path, id=path.name) for path in paths if not path.name.startswith(".")]


def read_case(path):
    return json.loads(path.read_bytes())


def decode_tensor(recorded):
    """The array that a {"dtype", "shape", "values"} object stands for."""
    name, values = recorded["dtype"], recorded["values"]
    dtype = np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
    if dtype.kind == "c":
        values = [complex(float(real), float(imaginary)) for real, imaginary in values]
    elif dtype.kind not in "biu":
        values = [float(value) for value in values]
    return np.array(values, dtype).reshape(recorded["shape"])


def assert_tensor_matches(actual, recorded):
    """Same dtype and shape; integers and booleans exactly, floats within the tolerance."""
    actual, expected = np.asarray(actual), decode_tensor(recorded)
    assert actual.dtype == expected.dtype, f"dtype {actual.dtype}, expected {expected.dtype}"
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
    else:
        wide = np.complex128 if expected.dtype.kind == "c" else np.float64
        np.testing.assert_allclose(
            actual.astype(wide), expected.astype(wide), rtol=RELATIVE_TOLERANCE, equal_nan=True
        )


def assert_tensors_match(actual, recorded):
    assert len(actual) == len(recorded), f"{len(actual)} tensors, expected {len(recorded)}"
    for value, expected in zip(actual, recorded, strict=True):
        assert_tensor_matches(value, expected)
