"""A dataflow executor with frames, iterations and dead tokens. The variants supply Enter."""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from typing import Any, Generic, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impl.attr_caching.feeds import convert_feeds
from impl.attr_caching.frames import Frame, Iteration, Task
from impl.attr_caching.plan import (
    ENTER,
    EXIT,
    FEED,
    FETCH,
    KERNEL,
    MERGE,
    NEXT_ITERATION,
    SWITCH,
    Item,
    NodeItem,
    Plan,
)
from impl.errors import InvalidArgumentError
from impl.graph.graph_pb2 import GraphDef, NodeDef
from impl.graph.kernels import Value


class Trace(NamedTuple):
    values: list[NDArray[Any]]
    live_executions: Counter[str]  # by node name; a fed node does not execute


class BaseExecutor(ABC, Generic[Item]):
    """Set up once for a graph, the tensors to fetch and those that will be fed; run many times.

    The graph must not change afterwards. Runs share no state, so threads may share an executor.
    """

    def __init__(self, graph: GraphDef, fetches: Iterable[str], feeds: Iterable[str] = ()) -> None:
        self._plan = Plan(graph, fetches, feeds, self.set_up_enter)

    @abstractmethod
    def set_up_enter(self, node: NodeDef) -> Item:
        """Make the record of an Enter node."""

    @abstractmethod
    def run_enter(self, item: Item, iteration: Iteration, token: Value) -> None:
        """Pass a token, live or dead, into the Enter's frame."""

    def run(
        self, feeds: Mapping[str, ArrayLike] | None = None, ready: deque[Task] | None = None
    ) -> list[NDArray[Any]]:
        """The fetched values, in order.

        `ready` is the queue of ready tasks: an empty subclass can reorder or watch them.
        """
        plan = self._plan
        ready = deque() if ready is None else ready
        boundary = convert_feeds(plan.feeds, feeds or {})
        root = Frame(plan.root, plan.layouts, ready).iterations[0]
        root.unfinished = len(plan.roots)
        ready.extend((item, root, False) for item in plan.roots)
        with np.errstate(all="ignore"):  # TensorFlow overflows and makes NaNs in silence.
            self._drain(ready, boundary)
        root.frame.iterations.clear()  # Break the cycle, to free the intermediate tensors now.
        for fetch in plan.fetches:
            if boundary.get(fetch) is None:
                raise InvalidArgumentError(
                    f"fetch {fetch.node.name!r} has no value: it is on a branch that was not taken"
                )
        return [np.array(boundary[fetch]) for fetch in plan.fetches]

    def trace(self, feeds: Mapping[str, ArrayLike] | None = None) -> Trace:
        """Run, and count how often each node executes live."""
        ready = _CountingQueue()
        return Trace(self.run(feeds, ready), ready.live)

    def _drain(self, ready: deque[Task], boundary: dict[NodeItem, Value]) -> None:
        """Run tasks until none is left. `boundary` holds the fed values and gains the fetched."""
        while ready:
            item, iteration, is_dead = ready.popleft()
            kind, first = item.kind, item.first_slot
            inputs = iteration.slots
            if kind == KERNEL:
                try:
                    token = (
                        None if is_dead else item.kernel(*inputs[first : first + item.num_inputs])
                    )
                except ValueError as error:
                    raise InvalidArgumentError(f"node {item.node.name!r}: {error}") from None
                iteration.send(item.port_edges[0], token)
            elif kind == FEED:
                iteration.send(item.port_edges[0], boundary[item])
            else:
                token = None if is_dead else inputs[first]
                if kind == ENTER:
                    self.run_enter(cast("Item", item), iteration, token)
                elif kind == MERGE:
                    _run_merge(item, iteration, token)
                elif kind == SWITCH:
                    _run_switch(item, iteration, token)
                elif kind == NEXT_ITERATION and not is_dead:
                    iteration.frame.next_iteration(item, token, iteration)
                elif kind == EXIT:
                    iteration.frame.exit(item, token, iteration)
                elif kind == FETCH:
                    boundary[item] = token
            iteration.unfinished -= 1
            if not iteration.unfinished:
                iteration.frame.retire()


def _run_merge(item: NodeItem, iteration: Iteration, token: Value) -> None:
    value_edges, index_edges = item.port_edges
    iteration.send(value_edges, token)
    if index_edges:
        position = iteration.slots[item.first_slot + 1]
        iteration.send(index_edges, None if token is None else np.int32(position))


def _run_switch(item: NodeItem, iteration: Iteration, token: Value) -> None:
    taken = False
    if token is not None:
        predicate = iteration.slots[item.first_slot + 1]
        if predicate.ndim:
            raise InvalidArgumentError(
                f"node {item.node.name!r}: the predicate has shape {predicate.shape}, not ()"
            )
        taken = bool(predicate)
    iteration.send(item.port_edges[taken], token)
    iteration.send(item.port_edges[not taken], None)
    if item.control_edges:
        iteration.send(item.control_edges, token)


class _CountingQueue(deque[Task]):
    def __init__(self) -> None:
        super().__init__()
        self.live: Counter[str] = Counter()

    def popleft(self) -> Task:
        item, _, is_dead = task = super().popleft()
        if not is_dead and item.kind not in (FEED, FETCH):
            self.live[item.node.name] += 1
        return task
