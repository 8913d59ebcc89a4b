"""Giving both sides the same random input, and each process a memory layout of its own."""

from __future__ import annotations

import random
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_seed = 0
_ballast: list[bytes] = []


def seed(value: int) -> None:
    """Seed `random` and NumPy, the latter as soon as the suite imports it."""
    global _seed
    _seed = value
    random.seed(value)
    if "numpy.random" in sys.modules:
        _seed_numpy(sys.modules["numpy.random"])
    elif _NumpySeeder not in sys.meta_path:
        sys.meta_path.insert(0, _NumpySeeder)


def again() -> None:
    """Start the last seed afresh, whatever was drawn since."""
    seed(_seed)


def _seed_numpy(module: Any) -> None:
    module.seed(_seed)
    # default_rng() without a seed draws its entropy from this function.
    if hasattr(module, "bit_generator"):
        module.bit_generator.randbits = random.Random(_seed).getrandbits


class _NumpySeeder:
    """Waits for `numpy.random`: importing it here would change the suite's order of imports."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "numpy.random" else None
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_seed(module: ModuleType) -> None:
            execute(module)
            _seed_numpy(module)

        loader.exec_module = execute_and_seed
        return spec


def shuffle_heap(value: int) -> None:
    """Move later allocations by a random amount.

    Address randomization moves whole pages. Within them objects land at the same offsets in every
    process, so unrelated code that shifts those offsets could shift a case for good.
    """
    draw = random.Random(value)
    # CPython's small-object allocator has a size class every 16 bytes, up to 512.
    for size in range(16, 512, 16):
        _ballast.extend(bytes(size) for _ in range(draw.randrange(4096 // size)))
    _ballast.append(bytes(draw.randrange(512, 8192)))
