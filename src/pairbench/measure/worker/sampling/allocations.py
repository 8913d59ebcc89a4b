"""The most memory that a call holds at once. NumPy reports its arrays to tracemalloc too."""

from __future__ import annotations

import gc
import importlib
import sys
from collections.abc import Callable
from typing import Any

from ..adapter import Skipped


def allocated_by(call: Callable[[], Any], times_itself: bool = False) -> int:
    """Less what it imports; and where it times itself, less its setup before it reads the clock."""
    try:
        import tracemalloc
    except ImportError:
        raise Skipped("this Python has no tracemalloc") from None
    # The interpreter looks this function up anew for each module that is not loaded yet.
    importer: Any = importlib.import_module("importlib._bootstrap")
    load = importer._find_and_load
    peak = imported = 0

    def load_uncounted(*arguments: Any) -> Any:
        nonlocal peak, imported
        before, highest = tracemalloc.get_traced_memory()
        peak, importer._find_and_load = max(peak, highest - imported), load
        try:
            return load(*arguments)
        finally:
            importer._find_and_load = load_uncounted
            imported += tracemalloc.get_traced_memory()[0] - before
            tracemalloc.reset_peak()

    def await_clock(frame: Any, event: str, function: Any) -> None:
        nonlocal peak, imported
        if event == "c_call" and getattr(function, "__name__", "").startswith("perf_counter"):
            sys.setprofile(None)
            tracemalloc.clear_traces()
            peak = imported = 0

    # So that collections come at the same points of the call in every process.
    gc.collect()
    gc.enable()
    importer._find_and_load = load_uncounted
    tracemalloc.start()
    tracemalloc.clear_traces()
    sys.setprofile(await_clock if times_itself else None)
    try:
        call()
        return max(peak, tracemalloc.get_traced_memory()[1] - imported)
    finally:
        sys.setprofile(None)
        tracemalloc.stop()
        importer._find_and_load = load
