"""Constant folding without and with Merge folding: the cost of the pass, and of its graphs."""

from functools import cache
from typing import Any

from ._graphs import merges
from ._variants import load, preload

PAIR = "merge_folding"
preload(PAIR)
MERGES = 100

# Kept for the process: asv repeats `setup` before every call, and nothing changes the graph.
_merges = cache(merges)


class _Folded:
    """A graph as one variant leaves it, on the executor."""

    def __init__(self, variant: str | None, depth: int) -> None:
        fold_constants = load(PAIR, variant).fold_constants
        graph, fetches, self.feeds = _merges(MERGES, depth)
        folded = fold_constants(graph, fetches, self.feeds)
        self.executor: Any = load("attr_caching", "after").Executor(folded, fetches, self.feeds)


_folded = cache(_Folded)


class Pass:
    """The pass itself. One node in ten is a Merge, and six in ten fold only if it does."""

    params = [[100, 1_000, 10_000], ["before", "after"]]
    param_names = ["nodes", "variant"]

    def setup(self, nodes: int, variant: str) -> None:
        self.module = load(PAIR, variant)
        self.workload = _merges(nodes // 10, 6)

    def time_fold(self, nodes: int, variant: str) -> None:
        self.module.fold_constants(*self.workload)


class Run:
    """The folded graph, with `depth` foldable ops behind each of its 100 Merges.

    At depth 0 nothing folds downstream, so the rewrite only adds nodes.
    """

    params = [[0, 2, 8, 32], ["before", "after"]]
    param_names = ["depth", "variant"]

    def setup(self, depth: int, variant: str) -> None:
        self.folded = _folded(variant, depth)

    def time_run(self, depth: int, variant: str) -> None:
        self.folded.executor.run(self.folded.feeds)

    def track_nodes_executed(self, depth: int, variant: str) -> int:
        return int(self.folded.executor.trace(self.folded.feeds).live_executions.total())

    track_nodes_executed.unit = "nodes"  # type: ignore[attr-defined]


class Default:
    """The graph that comes out of whichever pass the package exports at this commit."""

    def setup(self) -> None:
        self.folded = _folded(None, 8)

    def time_default(self) -> None:
        self.folded.executor.run(self.folded.feeds)
