"""The executor, with Enter's `is_constant` looked up by every task or cached at setup."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from ._graphs import Workload, flat_loop, nested_loops
from ._variants import load, preload

PAIR = "attr_caching"
preload(PAIR)

_nested_loops = cache(nested_loops)


@cache
def _ready_to_run(variant: str | None, build: Callable[[int], Workload], size: int) -> partial[Any]:
    """Kept for the process: asv repeats `setup` before every call, and a run changes nothing."""
    module = load(PAIR, variant)
    graph, fetches, feeds = build(size)
    return partial(module.Executor(graph, fetches, feeds).run, feeds)


class NestedLoops:
    """A one-trip inner loop, entered 20 times: the shape in which Enter runs most."""

    params = [[1, 8, 64], ["before", "after", "tuned"]]
    param_names = ["invariants", "variant"]

    def setup(self, invariants: int, variant: str) -> None:
        self.run = _ready_to_run(variant, nested_loops, invariants)

    def time_run(self, invariants: int, variant: str) -> None:
        self.run()


class OverMapLookup:
    """The same loops with 64 invariants, where `before` is a plain map lookup and not a scan."""

    params = [["before", "after"]]
    param_names = ["variant"]

    def setup(self, variant: str) -> None:
        self.run = _ready_to_run("map_lookup" if variant == "before" else variant, nested_loops, 64)

    def time_run(self, variant: str) -> None:
        self.run()


class FlatLoop:
    """One loop of 200 trips. Its Enters run once, so no gain is expected."""

    params = [["before", "after"]]
    param_names = ["variant"]

    def setup(self, variant: str) -> None:
        self.run = _ready_to_run(variant, flat_loop, 200)

    def time_run(self, variant: str) -> None:
        self.run()


class Construction:
    """The executor's setup, where the lookups moved. asv would take a class `Setup` for a hook."""

    params = [[64], ["before", "after", "tuned"]]
    param_names = ["invariants", "variant"]

    def setup(self, invariants: int, variant: str) -> None:
        self.module = load(PAIR, variant)
        self.workload = _nested_loops(invariants)

    def time_setup(self, invariants: int, variant: str) -> None:
        self.module.Executor(self.workload.graph, self.workload.fetches, self.workload.feeds)


class Default:
    """Nested loops on whichever executor the package exports at this commit."""

    def setup(self) -> None:
        self.run = _ready_to_run(None, nested_loops, 64)

    def time_default(self) -> None:
        self.run()
