"""Arrays as base64, so that a million results fit in a page. packed.js reads them."""

from base64 import b64encode
from collections.abc import Sequence

import numpy as np

from pairbench.records.history import Floats

SCALED_UNITS = ("seconds", "bytes")


def pack_floats(values: Floats | Sequence[float], unit: str) -> str:
    """A digit for the bytes in each number, and then the numbers. NaN is a gap.

    Times and sizes are shown to three digits, for which single precision is plenty. Values in any
    other unit are shown in full.
    """
    size = 4 if unit in SCALED_UNITS else 8
    with np.errstate(over="ignore"):
        return f"{size}{b64encode(np.asarray(values, dtype=f'<f{size}').tobytes()).decode()}"


def pack_bounds(bounds: Floats, values: Floats) -> str:
    """One byte for each bound: its distance from the value, on a logarithmic scale.

    That keeps a distance of up to 6 times the value to within 2% of itself, plus 0.002% of the
    value. Zero stands for no bound.
    """
    with np.errstate(all="ignore"):
        codes = 1 + np.rint(20 * np.log2(1 + 1000 * np.abs(bounds / values - 1)))
    codes = np.where(np.isfinite(codes), np.minimum(codes, 255), 0)
    return b64encode(codes.astype(np.uint8).tobytes()).decode() if codes.any() else ""
