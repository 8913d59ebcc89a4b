"""The encapsulator's two attr lookups, apart or in one pass."""

from functools import cache
from types import ModuleType

from ._graphs import dense_network
from ._variants import load, preload

PAIR = "attr_scan"
preload(PAIR)
# The group and outside compilation attrs that each of TensorFlow's two callers asks for.
CALLERS = {
    "auto_clustering": ("_XlaCluster", "_XlaOutsideCompilation"),
    "xla_compile": ("_xla_compile_id", ""),
}

# Kept for the process: asv repeats `setup` before every call, and nothing changes the graph.
_network = cache(dense_network)


class _Network:
    def _prepare(self, module: ModuleType, caller: str, nodes: int, marked_percent: int) -> None:
        self.module = module
        self.attrs = CALLERS[caller]
        self.graph = _network(nodes, self.attrs[0], marked_percent)

    def _look_up_all(self) -> None:
        get_labels = self.module.get_labels
        group_attr, outside_attr = self.attrs
        for node in self.graph.node:
            get_labels(node, group_attr, outside_attr)


class Lookup(_Network):
    """The lookup alone: one query for each of 300 nodes, of which a share has the group attr."""

    params = [list(CALLERS), [0, 100], ["before", "after", "tuned"]]
    param_names = ["caller", "marked_percent", "variant"]

    def setup(self, caller: str, marked_percent: int, variant: str) -> None:
        self._prepare(load(PAIR, variant), caller, 300, marked_percent)

    def time_lookup(self, caller: str, marked_percent: int, variant: str) -> None:
        self._look_up_all()


class OverMapLookup(_Network):
    """The lookup alone, where `before` is two plain map lookups and not two scans."""

    params = [["before", "after"]]
    param_names = ["variant"]

    def setup(self, variant: str) -> None:
        module = load(PAIR, "tuned" if variant == "before" else variant)
        self._prepare(module, "auto_clustering", 300, 50)

    def time_lookup(self, variant: str) -> None:
        self._look_up_all()


class Pass(_Network):
    """The whole pass, on a graph with half of its nodes in groups."""

    params = [list(CALLERS), [30, 120, 480], ["before", "after", "tuned"]]
    param_names = ["caller", "nodes", "variant"]

    def setup(self, caller: str, nodes: int, variant: str) -> None:
        self._prepare(load(PAIR, variant), caller, nodes, 50)

    def time_encapsulate(self, caller: str, nodes: int, variant: str) -> None:
        self.module.encapsulate(self.graph, *self.attrs)


class Default(_Network):
    """The whole pass for xla.compile, with whichever lookup the package exports at this commit."""

    def setup(self) -> None:
        self._prepare(load(PAIR), "xla_compile", 120, 50)

    def time_default(self) -> None:
        self.module.encapsulate(self.graph, *self.attrs)
