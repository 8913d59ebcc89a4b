"""The graphs that the benchmarks run on.

impl is imported inside the functions, as asv must be able to discover the suite at any commit.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from impl.graph import GraphBuilder, GraphDef

INT, FLOAT = np.dtype(np.int32), np.dtype(np.float32)


class Workload(NamedTuple):
    graph: GraphDef
    fetches: list[str]
    feeds: dict[str, Any]


def new_builder() -> GraphBuilder:
    from impl.graph import GraphBuilder

    return GraphBuilder()


def counted_loop(
    b: GraphBuilder,
    trips: str,
    initial: str,
    invariants: Sequence[str],
    step: Callable[[str, list[str]], str],
    window: int = 10,
) -> str:
    """Repeat `total = step(total, invariants)`, in the nodes that tf.while_loop would make."""
    frame = f"loop_{len(b.graph.node)}"

    def enter(tensor: str, is_constant: bool) -> str:
        attrs: dict[str, Any] = {"frame_name": frame, "parallel_iterations": window}
        return b.add("Enter", tensor, T=INT, is_constant=is_constant, **attrs)

    zero = b.constant(0, INT, "^" + initial.partition(":")[0])
    back_edges = [f"{frame}/next_count", f"{frame}/next_total"]
    count, total = (
        b.add("Merge", enter(start, False), back_edge, T=INT, N=2)
        for start, back_edge in zip((zero, initial), back_edges, strict=True)
    )
    goes_on = b.add("LoopCond", b.add("Less", count, enter(trips, True), T=INT))
    switches = [b.add("Switch", merge, goes_on, T=INT) for merge in (count, total)]
    count, total = (b.add("Identity", f"{switch}:1", T=INT) for switch in switches)
    count = b.add("AddV2", count, b.constant(1, INT, f"^{count}"), T=INT)
    total = step(total, [enter(tensor, True) for tensor in invariants])
    for value, back_edge in zip((count, total), back_edges, strict=True):
        b.add("NextIteration", value, name=back_edge, T=INT)
    return b.add("Exit", switches[1], T=INT)


def _add_all(b: GraphBuilder, total: str, terms: Sequence[str]) -> str:
    for term in terms:
        total = b.add("AddV2", total, term, T=INT)
    return total


def nested_loops(invariants: int, outer_trips: int = 20) -> Workload:
    """A one-trip inner loop that adds up its invariants, inside an outer loop."""
    b = new_builder()
    terms = [b.constant(term, INT) for term in range(invariants)]

    def outer_step(total: str, entered: list[str]) -> str:
        one = b.constant(1, INT, f"^{total}")
        return counted_loop(b, one, total, entered, lambda t, inner: _add_all(b, t, inner))

    total = counted_loop(b, b.placeholder("trips", INT), b.constant(0, INT), terms, outer_step)
    return Workload(b.graph, [total], {"trips": outer_trips})


def flat_loop(trips: int, invariants: int = 4) -> Workload:
    b = new_builder()
    terms = [b.constant(term, INT) for term in range(invariants)]
    limit, zero = b.placeholder("trips", INT), b.constant(0, INT)
    total = counted_loop(b, limit, zero, terms, lambda t, entered: _add_all(b, t, entered))
    return Workload(b.graph, [total], {"trips": trips})


def dense_network(nodes: int, group_attr: str, marked_percent: int) -> GraphDef:
    """Residual dense layers of six nodes each. That share of every ten layers forms one group."""
    b, rng = new_builder(), random.Random(0)
    outputs = [b.placeholder("x", FLOAT)]
    for layer in range(nodes // 6):
        is_marked = layer % 10 < marked_percent / 10
        mark: dict[str, Any] = {group_attr: f"cluster_{layer // 10}"} if is_marked else {}
        weights, bias = (
            b.add("Const", dtype=FLOAT, value=np.full(shape, layer, FLOAT), **mark)
            for shape in ((4, 4), (4,))
        )
        x = outputs[-1]
        x = b.add("MatMul", x, weights, T=FLOAT, transpose_a=False, transpose_b=False, **mark)
        x = b.add("BiasAdd", x, bias, T=FLOAT, data_format="NHWC", **mark)
        x = b.add("Tanh", x, T=FLOAT, **mark)
        outputs.append(b.add("AddV2", x, rng.choice(outputs[-5:]), T=FLOAT, **mark))
    return b.graph


def merges(count: int, depth: int) -> Workload:
    """Merges of a constant and a branch that is not taken, each of `4 + depth` nodes.

    Each Merge's value goes through `depth` foldable ops and is then added to a running total.
    """
    b = new_builder()
    total = b.placeholder("x", FLOAT)
    switch = b.add("Switch", total, b.placeholder("taken", bool), T=FLOAT)
    for number in range(count):
        branch = b.add("Neg", f"{switch}:1", T=FLOAT)
        value = b.add("Merge", branch, b.constant(1 / (number + 1), FLOAT), T=FLOAT, N=2)
        for level in range(depth):
            value = b.add("Neg" if level % 2 else "Square", value, T=FLOAT)
        total = b.add("AddV2", total, value, T=FLOAT)
    return Workload(b.graph, [total], {"x": 1.0, "taken": False})
