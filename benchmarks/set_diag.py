"""MatrixSetDiag: always copy and write serially, or skip the copy and shard the writes."""

import importlib.util
from contextlib import suppress
from functools import cache
from typing import Any

from ._variants import load

PAIR = "set_diag"
VARIANTS = ["before", "after", "tuned"]
BATCH_ELEMENTS = 8 << 20  # 32 MiB of float32


@cache
def _operands(batch: int, side: int) -> tuple[Any, Any]:
    """Matrices and a diagonal. Setting it again does the same work, so calls can share them."""
    import numpy as np

    return np.ones((batch, side, side), np.float32), np.full((batch, side), 2, np.float32)


def _load_kernels() -> None:
    """Reach every kernel, on inputs too small to start a thread."""
    for variant in VARIANTS:
        set_diag = load(PAIR, variant).set_diag
        for side in (4, 256):
            set_diag(*_operands(1, side))
            set_diag(*_operands(1, side), may_overwrite=True)


# Load once, before any child is forked. `setup` reports what a commit lacks.
with suppress(ImportError, NotImplementedError, RuntimeError):
    _load_kernels()


class Batch:
    """32 MiB, from half a million small matrices to eight large ones."""

    params = [[4, 64, 1024], VARIANTS]
    param_names = ["side", "variant"]

    def setup(self, side: int, variant: str) -> None:
        self.set_diag = load(PAIR, variant).set_diag
        self.operands = _operands(BATCH_ELEMENTS // side**2, side)

    def time_copy(self, side: int, variant: str) -> None:
        self.set_diag(*self.operands)

    def time_forwarded(self, side: int, variant: str) -> None:
        self.set_diag(*self.operands, may_overwrite=True)


class Threshold:
    """Ten calls on forwarded 4x4 matrices, which `after` shards from a batch of 5,250."""

    params = [[5000, 5500], VARIANTS]
    param_names = ["batch", "variant"]

    def setup(self, batch: int, variant: str) -> None:
        self.set_diag = load(PAIR, variant).set_diag
        self.operands = _operands(batch, 4)

    def time_forwarded(self, batch: int, variant: str) -> None:
        for _ in range(10):
            self.set_diag(*self.operands, may_overwrite=True)


class Tiny:
    """A hundred calls on one 4x4 matrix: nothing but the cost of a call."""

    params = [VARIANTS]
    param_names = ["variant"]

    def setup(self, variant: str) -> None:
        self.set_diag = load(PAIR, variant).set_diag
        self.operands = _operands(1, 4)

    def time_copy(self, variant: str) -> None:
        for _ in range(100):
            self.set_diag(*self.operands)


class Memory:
    """Both variants forward, so the peak depends on `forwarded` and not on the variant."""

    # Without `tuned`: every peak costs a fresh interpreter, and its import of numba.
    params = [[False, True], ["before", "after"]]
    param_names = ["forwarded", "variant"]

    def setup(self, forwarded: bool, variant: str) -> None:
        self.set_diag = load(PAIR, variant).set_diag
        self.operands = _operands(BATCH_ELEMENTS // 64**2, 64)

    def peakmem_call(self, forwarded: bool, variant: str) -> None:
        self.set_diag(*self.operands, may_overwrite=forwarded)


def _require_gpu() -> Any:
    """numba.cuda, or a skip. Never call it at import: CUDA does not survive a fork."""
    if importlib.util.find_spec("numba_cuda") is None:
        raise NotImplementedError("needs a GPU and numba-cuda: pip install './impl[cuda]'")
    from numba import config, cuda

    if config.ENABLE_CUDASIM or not cuda.is_available():
        raise NotImplementedError("no GPU; the simulator's timings would mean nothing")
    return cuda


@cache
def _device_operands(side: int) -> tuple[Any, ...]:
    # Eight times the CPU's batch, so that it cannot stay in a GPU's L2 cache.
    return tuple(map(_require_gpu().to_device, _operands(8 * BATCH_ELEMENTS // side**2, side)))


class Gpu:
    """256 MiB that are already on the device; each call waits for its kernels."""

    params = [[4, 1024], ["before", "after"]]
    param_names = ["side", "variant"]

    def setup(self, side: int, variant: str) -> None:
        load(PAIR, variant)
        self.synchronize = _require_gpu().synchronize
        self.set_diag = load(f"{PAIR}.cuda", variant).set_diag
        self.operands = _device_operands(side)
        # Compiles both forms the first time.
        self.time_copy(side, variant)
        self.time_forwarded(side, variant)

    def time_copy(self, side: int, variant: str) -> None:
        self.set_diag(*self.operands)
        self.synchronize()

    def time_forwarded(self, side: int, variant: str) -> None:
        self.set_diag(*self.operands, may_overwrite=True)
        self.synchronize()


class Default:
    """A forwarded batch of 64x64 matrices, on whichever kernel the commit exports."""

    def setup(self) -> None:
        # pip leaves numba's cache behind, which an older commit imports as an empty package.
        load(PAIR, "before")
        self.set_diag = load(PAIR).set_diag
        self.operands = _operands(BATCH_ELEMENTS // 64**2, 64)

    def time_default(self) -> None:
        self.set_diag(*self.operands, may_overwrite=True)
