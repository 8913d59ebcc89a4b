"""Ordinary constant folding: a node whose data inputs are all constant becomes a constant."""

from collections import defaultdict, deque
from collections.abc import Iterable

import numpy as np

from impl.errors import AlreadyExistsError, InvalidArgumentError, StatusError
from impl.graph import ops
from impl.graph.builder import make_constant
from impl.graph.edges import CONTROL, Endpoint, find_tensors, in_edges, nodes_by_name
from impl.graph.graph_pb2 import GraphDef, NodeDef
from impl.graph.kernels import Value, constant_value
from impl.graph.tensors import data_type_of

# Every supported op is stateless, so these are those with one output and no part in control flow.
_FOLDABLE_OPS = frozenset(
    name for name, op in ops.OPS.items() if op.make_kernel and op.inputs and len(op.outputs) == 1
) - {"LoopCond", "PlaceholderWithDefault"}
# Grappler's kMaxConstantSize: a result this large must not be larger than its inputs.
_MAX_CONSTANT_BYTES = 100 * 1024


class ConstantFolder:
    """One application of the pass. It works on a copy, so the given graph does not change."""

    def __init__(self, graph: GraphDef, fetches: Iterable[str], feeds: Iterable[str]) -> None:
        self._given = graph
        self._scratch = GraphDef()
        self._scratch.node.MergeFrom(graph.node)
        self.nodes = nodes_by_name(self._scratch)
        self.inputs = {name: in_edges(node, self.nodes) for name, node in self.nodes.items()}
        fetched = {tensor.node for tensor in find_tensors(fetches, self.nodes, "fetch")}
        if not fetched:
            raise InvalidArgumentError("folding keeps what the fetches need, so name at least one")
        self.fed = {tensor.node for tensor in find_tensors(feeds, self.nodes, "feed")}
        self.preserved = fetched | self.fed
        # For each node, the name and input position of its readers. An entry stays when its
        # edge goes, as in Grappler's NodeMap.
        self._readers: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
        self._values: dict[str, Value] = {}  # of the constants decoded or computed so far
        self._drop_unread()
        for name in self.nodes:
            self._record_edges(name)

    def run(self) -> GraphDef:
        waiting = list(self.nodes)
        while waiting:
            with np.errstate(all="ignore"):
                blocked = self._fold_from(waiting)
            # Dropping a node may free the name that a blocked fold needs.
            waiting = (
                [name for name in blocked if name in self.nodes] if self._drop_unread() else []
            )
        folded = GraphDef(versions=self._given.versions, library=self._given.library)
        folded.node.extend(self.nodes.values())
        return folded

    def _fold_from(self, names: Iterable[str]) -> list[str]:
        """Fold these nodes and whatever that makes foldable. Returns those that lacked a name."""
        queue = deque(name for name in names if self.is_foldable(name))
        tried: set[str] = set()
        blocked = []
        while queue:
            name = queue.popleft()
            if name in tried:
                continue
            tried.add(name)
            consumers = sorted(
                {reader for reader, _ in self._readers[name] if reader in self.nodes}
            )
            try:
                self.fold(name)
            except AlreadyExistsError:
                blocked.append(name)
            except (StatusError, ValueError):
                pass  # The node stays, and reports its own error if it ever runs.
            else:
                queue.extend(filter(self.is_foldable, consumers))
        return blocked

    def is_foldable(self, name: str) -> bool:
        return (
            self.nodes[name].op in _FOLDABLE_OPS
            and name not in self.fed
            and all(s.port == CONTROL or self.is_constant(s) for s in self.inputs[name])
        )

    def fold(self, name: str) -> None:
        """Make the node a Const, which keeps its control inputs and gains its data inputs'."""
        node, sources = self.nodes[name], self.inputs[name]
        values = [self._value_of(s.node) for s in sources if s.port != CONTROL]
        result = _evaluate(node, values)
        if result.nbytes >= _MAX_CONSTANT_BYTES and result.nbytes > sum(v.nbytes for v in values):
            return
        controls: list[Endpoint] = []
        for source in sources:
            controls += [source] if source.port == CONTROL else self.inputs[source.node]
        make_constant(node, result)
        self._values[name] = result
        self.set_inputs(name, list(dict.fromkeys(controls)))

    def _value_of(self, name: str) -> Value:
        if name not in self._values:
            self._values[name] = constant_value(self.nodes[name])
        return self._values[name]

    def is_constant(self, source: Endpoint) -> bool:
        """Whether a tensor is really constant: the output of a Const that is not fed."""
        return (
            source.port == 0
            and self.nodes[source.node].op == "Const"
            and source.node not in self.fed
        )

    def add_node(self, name: str) -> NodeDef:
        node = self.nodes[name] = self._scratch.node.add(name=name)
        return node

    def set_inputs(self, name: str, sources: list[Endpoint]) -> None:
        self.inputs[name] = sources
        self.nodes[name].input[:] = [source.as_input() for source in sources]
        self._record_edges(name)

    def redirect(self, old: Endpoint, new: Endpoint) -> None:
        """Make every input that reads one tensor read another."""
        for name, position in self._readers[old.node]:
            sources = self.inputs.get(name, [])
            if position < len(sources) and sources[position] == old:
                sources[position] = new
                self.nodes[name].input[position] = new.as_input()
                self._readers[new.node].append((name, position))

    def _record_edges(self, name: str) -> None:
        for position, source in enumerate(self.inputs[name]):
            self._readers[source.node].append((name, position))

    def _drop_unread(self) -> bool:
        """Keep the fetched and fed nodes and what they depend on. Returns whether any went."""
        needed = set(self.preserved)
        stack = list(needed)
        while stack:
            for source in self.inputs[stack.pop()]:
                if source.node not in needed:
                    needed.add(source.node)
                    stack.append(source.node)
        unread = self.nodes.keys() - needed
        for name in unread:
            del self.nodes[name], self.inputs[name]
            self._values.pop(name, None)
        return bool(unread)


def _evaluate(node: NodeDef, values: list[Value]) -> Value:
    ops.check_inputs(node, ops.signature(node).inputs, [data_type_of(v.dtype) for v in values])
    make_kernel = ops.OPS[node.op].make_kernel
    assert make_kernel is not None  # true of every foldable op
    return make_kernel(node)(*values)
