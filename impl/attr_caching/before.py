"""Every Enter task scans its node's attrs for `is_constant`."""

from impl.attr_caching.executor import BaseExecutor
from impl.attr_caching.frames import Iteration
from impl.attr_caching.plan import NodeItem
from impl.graph.attrs import scan_attr
from impl.graph.graph_pb2 import NodeDef
from impl.graph.kernels import Value


class EnterItem(NodeItem):
    __slots__ = ()


class Executor(BaseExecutor[EnterItem]):
    def set_up_enter(self, node: NodeDef) -> EnterItem:
        return EnterItem(node)

    def run_enter(self, item: EnterItem, iteration: Iteration, token: Value) -> None:
        frame = iteration.child_frame(scan_attr(item.node, "frame_name", "s"), item)
        frame.enter(item, token, scan_attr(item.node, "is_constant", "b"))
