"""Setup caches `frame_name` too, so an Enter task scans no attrs at all."""

from impl.attr_caching.executor import BaseExecutor
from impl.attr_caching.frames import Iteration
from impl.attr_caching.plan import NodeItem
from impl.graph.attrs import get_attr
from impl.graph.graph_pb2 import NodeDef
from impl.graph.kernels import Value


class EnterItem(NodeItem):
    __slots__ = ("frame_name", "is_constant")

    def __init__(self, node: NodeDef) -> None:
        super().__init__(node)
        self.frame_name: bytes = get_attr(node, "frame_name", "s")
        self.is_constant: bool = get_attr(node, "is_constant", "b")


class Executor(BaseExecutor[EnterItem]):
    def set_up_enter(self, node: NodeDef) -> EnterItem:
        return EnterItem(node)

    def run_enter(self, item: EnterItem, iteration: Iteration, token: Value) -> None:
        iteration.child_frame(item.frame_name, item).enter(item, token, item.is_constant)
