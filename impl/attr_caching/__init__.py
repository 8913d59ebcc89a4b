"""A dataflow executor, and the caching of Enter's `is_constant` attr."""

from impl.attr_caching.after import Executor

__all__ = ["Executor"]
