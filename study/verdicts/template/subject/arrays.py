import numpy as np
from numpy.typing import NDArray

from subject.units import UNITS

SMALL = np.linspace(1, 2, 2048)
# 100 units are 80 MB, far beyond the last cache.
UNIT = 100_000


def numpy_in_cache() -> None:
    for _ in range(UNITS["numpy_in_cache"]):
        np.sqrt(SMALL * SMALL + 1.0).sum()


def large() -> NDArray[np.float64]:
    return np.ones(UNIT * UNITS["memory_bound"])


def memory_bound(array: NDArray[np.float64]) -> None:
    array.sum()
