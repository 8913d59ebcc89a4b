"""The state of one run: frames, their iterations, and the tokens that flow between nodes.

A token is a value, or None if it is dead.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from impl.attr_caching.plan import MERGE, FrameLayout, NodeItem, OutEdge
from impl.errors import InvalidArgumentError
from impl.graph.attrs import get_attr
from impl.graph.edges import CONTROL
from impl.graph.kernels import Value

# A node that is ready, its iteration, and whether it is dead. A run makes one for every node
# that it executes, and a NamedTuple takes several times as long to make.
Task: TypeAlias = tuple[NodeItem, "Iteration", bool]

_DEFAULT_PARALLEL_ITERATIONS = 10  # from Enter's op definition
# The pending count of a Merge that was scheduled dead: even, and never to reach zero.
_SCHEDULED = -2


class Iteration:
    __slots__ = ("children", "dead", "frame", "next", "pending", "ready", "slots", "unfinished")

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.ready = frame.ready
        self.pending = frame.layout.initial_pending.copy()
        self.dead = [0] * len(self.pending)
        self.slots: list[Value] = [None] * frame.layout.num_slots
        self.unfinished = 0  # tasks
        self.children: dict[bytes, Frame] = {}
        self.next: Iteration | None = None

    def send(self, edges: Iterable[OutEdge], token: Value, from_enter: bool = False) -> None:
        """Deliver a token along edges, and queue the consumers that it makes ready."""
        pending = self.pending
        for consumer, position in edges:
            if consumer.kind == MERGE:
                self._send_to_merge(consumer, position, token, from_enter)
                continue
            index = consumer.index
            if token is None:
                self.dead[index] = 1
            elif position != CONTROL:
                self.slots[consumer.first_slot + position] = token
            pending[index] = left = pending[index] - 1
            if not left:
                self.unfinished += 1
                self.ready.append((consumer, self, self.dead[index] > 0))

    def _send_to_merge(self, merge: NodeItem, position: int, token: Value, entered: bool) -> None:
        index = merge.index
        pending = self.pending[index]
        if position == CONTROL:
            pending -= 2
        elif not pending & 1:
            return  # An earlier input was live.
        elif token is not None:
            pending -= 1
            self.slots[merge.first_slot] = token
            self.slots[merge.first_slot + 1] = position
        else:
            # After a dead Enter the back edge will never deliver, so it counts as dead too.
            self.dead[index] += merge.num_inputs if entered else 1
        is_dead = pending == 1 and self.dead[index] >= merge.num_inputs
        self.pending[index] = _SCHEDULED if is_dead else pending
        if is_dead or not pending:
            self.unfinished += 1
            self.ready.append((merge, self, is_dead))

    def child_frame(self, name: bytes, enter: NodeItem) -> Frame:
        """Find the frame of that name under this iteration, or create it."""
        child = self.children.get(name)
        if child is None:
            window = get_attr(enter.node, "parallel_iterations", "i", _DEFAULT_PARALLEL_ITERATIONS)
            if window < 1:
                raise InvalidArgumentError(
                    f"node {enter.node.name!r}: parallel_iterations must be 1 or more"
                )
            layouts = self.frame.layouts
            child = self.children[name] = Frame(layouts[name], layouts, self.ready, self, window)
        return child


class Frame:
    """One execution of a loop, or the root frame, which has a single iteration."""

    __slots__ = (
        "awaited_enters",
        "dead_exits",
        "invariants",
        "iterations",
        "layout",
        "layouts",
        "parent",
        "parked",
        "ready",
        "window",
    )

    def __init__(
        self,
        layout: FrameLayout,
        layouts: Mapping[bytes, FrameLayout],
        ready: deque[Task],
        parent: Iteration | None = None,
        window: int = 1,
    ) -> None:
        self.layout = layout
        self.layouts = layouts
        self.ready = ready
        self.parent = parent
        self.window = window  # how many iterations may be open at once
        self.awaited_enters = layout.num_enters
        self.invariants: dict[NodeItem, Value] = {}
        self.parked: dict[NodeItem, Value] = {}
        self.dead_exits: list[NodeItem] = []
        self.iterations = deque([Iteration(self)])  # the open ones, oldest first

    def enter(self, item: NodeItem, token: Value, is_constant: bool) -> None:
        if is_constant:
            self.invariants[item] = token
            for iteration in self.iterations:
                iteration.send(item.port_edges[0], token, True)
        else:
            # Iteration 0 is still open: it cannot retire while an Enter is awaited.
            self.iterations[0].send(item.port_edges[0], token, True)
        self.awaited_enters -= 1
        if not self.awaited_enters:
            self.retire()

    def next_iteration(self, item: NodeItem, token: Value, current: Iteration) -> None:
        following = current.next
        if following is None:
            if len(self.iterations) == self.window:
                self.parked[item] = token
                return
            following = current.next = self._start_iteration()
        following.send(item.port_edges[0], token)

    def exit(self, item: NodeItem, token: Value, current: Iteration) -> None:
        if token is not None:
            assert self.parent is not None  # Setup refuses an Exit in the root frame.
            self.parent.send(item.port_edges[0], token)
        elif current.next is None:
            self.dead_exits.append(item)

    def _start_iteration(self) -> Iteration:
        iteration = Iteration(self)
        self.iterations.append(iteration)
        self.dead_exits.clear()
        for item, token in self.parked.items():
            iteration.send(item.port_edges[0], token)
        self.parked.clear()
        for item, token in self.invariants.items():
            iteration.send(item.port_edges[0], token, True)
        return iteration

    def retire(self) -> None:
        """Retire finished iterations in order, and end the frame after its last."""
        parent, iterations = self.parent, self.iterations
        if parent is None or self.awaited_enters:
            return
        while iterations:
            if iterations[0].unfinished or iterations[0].children:
                return
            newest = iterations[-1]
            iterations.popleft()
            if self.parked:
                newest.next = self._start_iteration()
        for item in self.dead_exits:
            parent.send(item.port_edges[0], None)
        del parent.children[self.layout.name]
        if not parent.unfinished:
            parent.frame.retire()
