"""A second baseline: `before`, but with a plain map lookup of `is_constant`."""

from impl.attr_caching import before
from impl.attr_caching.frames import Iteration
from impl.graph.attrs import get_attr, scan_attr
from impl.graph.kernels import Value


class Executor(before.Executor):
    def run_enter(self, item: before.EnterItem, iteration: Iteration, token: Value) -> None:
        frame = iteration.child_frame(scan_attr(item.node, "frame_name", "s"), item)
        frame.enter(item, token, get_attr(item.node, "is_constant", "b"))
