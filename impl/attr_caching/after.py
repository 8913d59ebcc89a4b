"""Setup reads `is_constant` once, and keeps it on the node's record."""

from impl.attr_caching.executor import BaseExecutor
from impl.attr_caching.frames import Iteration
from impl.attr_caching.plan import NodeItem
from impl.graph.attrs import scan_attr
from impl.graph.graph_pb2 import NodeDef
from impl.graph.kernels import Value


class EnterItem(NodeItem):
    __slots__ = ("is_constant",)

    def __init__(self, node: NodeDef) -> None:
        super().__init__(node)
        self.is_constant: bool = scan_attr(node, "is_constant", "b")


class Executor(BaseExecutor[EnterItem]):
    def set_up_enter(self, node: NodeDef) -> EnterItem:
        return EnterItem(node)

    def run_enter(self, item: EnterItem, iteration: Iteration, token: Value) -> None:
        frame = iteration.child_frame(scan_attr(item.node, "frame_name", "s"), item)
        frame.enter(item, token, item.is_constant)
