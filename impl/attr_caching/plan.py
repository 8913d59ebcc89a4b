"""Setup, once per graph: prune, check, and give each node a record and a place in a frame."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Final, Generic, NamedTuple, TypeVar

from impl.errors import InvalidArgumentError
from impl.graph import ops
from impl.graph.attrs import get_attr
from impl.graph.edges import CONTROL, Endpoint, find_tensors, in_edges, nodes_by_name
from impl.graph.graph_pb2 import GraphDef, NodeDef
from impl.graph.kernels import Kernel

# The kinds of node, as plain ints because the executor compares them for every task.
KERNEL: Final = 0
MERGE: Final = 1
SWITCH: Final = 2
ENTER: Final = 3
NEXT_ITERATION: Final = 4
EXIT: Final = 5
FEED: Final = 6
FETCH: Final = 7
_KINDS = {
    "Merge": MERGE,
    "Switch": SWITCH,
    "Enter": ENTER,
    "NextIteration": NEXT_ITERATION,
    "Exit": EXIT,
}


class OutEdge(NamedTuple):
    consumer: NodeItem
    position: int  # among the consumer's data inputs, or CONTROL


class NodeItem:
    """The executor's record of one node."""

    __slots__ = (
        "control_edges",
        "first_slot",
        "index",
        "kernel",
        "kind",
        "node",
        "num_inputs",
        "port_edges",
    )
    kernel: Kernel  # only where the kind is KERNEL
    index: int  # of its pending and dead counts in an iteration
    first_slot: int  # of its inputs in an iteration

    def __init__(self, node: NodeDef) -> None:
        self.node = node
        self.kind = KERNEL
        self.num_inputs = 0
        # No op has more than two outputs. Port 0's list also holds the control edges, which
        # share its fate on every node but a Switch; that one keeps them apart.
        self.port_edges: tuple[list[OutEdge], list[OutEdge]] = ([], [])
        self.control_edges: list[OutEdge] = []


@dataclass(eq=False)
class FrameLayout:
    """What all instances of one frame have in common."""

    name: bytes
    parent: FrameLayout | None
    initial_pending: list[int] = field(default_factory=list)
    num_slots: int = 0
    num_enters: int = 0


class Feed(NamedTuple):
    item: NodeItem
    data_type: int


Item = TypeVar("Item", bound=NodeItem)


class Plan(Generic[Item]):
    """The part of a graph that the fetches need, ready to run."""

    def __init__(
        self,
        graph: GraphDef,
        fetches: Iterable[str],
        feeds: Iterable[str],
        make_enter: Callable[[NodeDef], Item],
    ) -> None:
        self._nodes = nodes_by_name(graph)
        self._make_enter = make_enter
        self._items: dict[str, NodeItem] = {}
        self._signatures: dict[str, ops.Signature] = {}
        self._sources: dict[NodeItem, list[Endpoint]] = {}
        self.root = FrameLayout(b"", None)
        self.layouts: dict[bytes, FrameLayout] = {}
        self.feeds = {
            tensor: Feed(self._boundary(FEED, tensor, []), self._output_type(tensor))
            for tensor in find_tensors(feeds, self._nodes, "feed")
        }
        self.fetches = [
            self._boundary(FETCH, tensor, [tensor])
            for tensor in find_tensors(fetches, self._nodes, "fetch")
        ]
        self._assign_frames(self._connect())
        self.roots = [item for item, sources in self._sources.items() if not sources]

    def _boundary(self, kind: int, tensor: Endpoint, sources: list[Endpoint]) -> NodeItem:
        """A stand-in through which a tensor is fed or fetched."""
        item = NodeItem(self._nodes[tensor.node])
        item.kind, item.num_inputs = kind, len(sources)
        self._sources[item] = sources
        return item

    def _signature(self, name: str) -> ops.Signature:
        if name not in self._signatures:
            self._signatures[name] = ops.signature(self._nodes[name])
        return self._signatures[name]

    def _output_type(self, tensor: Endpoint) -> int:
        outputs = self._signature(tensor.node).outputs
        if tensor.port >= len(outputs):
            raise InvalidArgumentError(f"node {tensor.node!r} has no output {tensor.port}")
        return outputs[tensor.port]

    def _connect(self) -> dict[NodeItem, list[NodeItem]]:
        """Walk back from the fetches, making records and edges. Returns each one's producers."""
        producers: dict[NodeItem, list[NodeItem]] = {}
        needed = list(self._sources)
        for item in needed:  # grows on the way
            sources = self._sources[item]
            types = [self._output_type(source) for source in sources if source.port != CONTROL]
            if item.kind not in (FEED, FETCH):
                ops.check_inputs(item.node, self._signature(item.node.name).inputs, types)
            producers[item] = []
            for position, source in enumerate(sources):
                producer = self._feed_for(source) or self._item_for(source.node, needed)
                producers[item].append(producer)
                if source.port == CONTROL:
                    apart = producer.kind == SWITCH
                    edges = producer.control_edges if apart else producer.port_edges[0]
                    edges.append(OutEdge(item, CONTROL))
                else:
                    port = 0 if producer.kind == FEED else source.port
                    producer.port_edges[port].append(OutEdge(item, position))
        return producers

    def _feed_for(self, source: Endpoint) -> NodeItem | None:
        if source.port == CONTROL and self._nodes[source.node].op == "Placeholder":
            source = Endpoint(source.node, 0)  # waiting for a placeholder is waiting for its feed
        feed = self.feeds.get(source)
        return feed.item if feed else None

    def _item_for(self, name: str, needed: list[NodeItem]) -> NodeItem:
        if name in self._items:
            return self._items[name]
        node = self._nodes[name]
        kind = _KINDS.get(node.op, KERNEL)
        item = self._make_enter(node) if kind == ENTER else NodeItem(node)
        item.kind, item.num_inputs = kind, len(self._signature(name).inputs)
        if make_kernel := ops.OPS[node.op].make_kernel:
            item.kernel = make_kernel(node)
        self._items[name] = item
        self._sources[item] = in_edges(node, self._nodes)
        needed.append(item)
        return item

    def _assign_frames(self, producers: dict[NodeItem, list[NodeItem]]) -> None:
        output_frames: dict[NodeItem, FrameLayout] = {}
        frames: dict[NodeItem, FrameLayout] = {}
        for item in _topological_order(producers):
            known = (output_frames[p] for p in producers[item] if p in output_frames)
            frame = frames[item] = next(known, self.root)
            _place(item, frame, len(producers[item]))
            output_frames[item] = self._output_frame(item, frame)
        for item, frame in frames.items():
            if any(output_frames[producer] is not frame for producer in producers[item]):
                raise InvalidArgumentError(
                    f"node {item.node.name!r} has inputs from different frames"
                )

    def _output_frame(self, item: NodeItem, frame: FrameLayout) -> FrameLayout:
        name = item.node.name
        if item.kind == ENTER:
            frame_name = get_attr(item.node, "frame_name", "s")
            child = self.layouts.setdefault(frame_name, FrameLayout(frame_name, frame))
            if child.parent is not frame:
                raise InvalidArgumentError(f"node {name!r} enters its frame from a second frame")
            child.num_enters += 1
            return child
        if frame.parent is None:
            if item.kind in (EXIT, NEXT_ITERATION):
                raise InvalidArgumentError(f"node {name!r}: {item.node.op} outside any loop")
            return frame
        if item.kind == FETCH:
            raise InvalidArgumentError(f"cannot fetch {name!r}: it is inside a loop")
        return frame.parent if item.kind == EXIT else frame


def _place(item: NodeItem, frame: FrameLayout, in_degree: int) -> None:
    item.index, item.first_slot = len(frame.initial_pending), frame.num_slots
    if item.kind == MERGE:
        # The low bit stands for "no live input yet". The slots are for its value and position.
        frame.initial_pending.append(2 * (in_degree - item.num_inputs) + 1)
        frame.num_slots += 2
    else:
        frame.initial_pending.append(in_degree)
        frame.num_slots += item.num_inputs


def _topological_order(producers: dict[NodeItem, list[NodeItem]]) -> list[NodeItem]:
    """Producers first, disregarding the back edges from NextIteration to Merge."""
    consumers: dict[NodeItem, list[NodeItem]] = {item: [] for item in producers}
    waiting = dict.fromkeys(producers, 0)
    for item, sources in producers.items():
        for source in sources:
            if not (item.kind == MERGE and source.kind == NEXT_ITERATION):
                consumers[source].append(item)
                waiting[item] += 1
    order = [item for item, count in waiting.items() if not count]
    for item in order:  # grows on the way
        for consumer in consumers[item]:
            waiting[consumer] -= 1
            if not waiting[consumer]:
                order.append(consumer)
    if len(order) < len(producers):
        stuck = next(item for item in reversed(waiting) if waiting[item])
        raise InvalidArgumentError(
            f"node {stuck.node.name!r} depends on a cycle that has no NextIteration"
        )
    return order
