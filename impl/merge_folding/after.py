"""Constant folding that goes through a Merge with an input that is always live."""

from collections.abc import Iterable

import numpy as np

from impl.errors import AlreadyExistsError
from impl.graph.attrs import get_attr
from impl.graph.builder import make_constant
from impl.graph.edges import CONTROL, Endpoint
from impl.graph.graph_pb2 import DT_INVALID, DT_STRING, GraphDef
from impl.merge_folding.folder import ConstantFolder


class MergeFolder(ConstantFolder):
    def is_foldable(self, name: str) -> bool:
        if self.nodes[name].op != "Merge":
            return super().is_foldable(name)
        # Any Merge that is not preserved has a consumer, or it would have been dropped.
        constants = (self.nodes[s.node] for s in self.inputs[name] if self.is_constant(s))
        return (
            name not in self.preserved
            and all(get_attr(c, "dtype", "type", DT_INVALID) != DT_STRING for c in constants)
            and self._always_live_input(name) is not None
        )

    def fold(self, name: str) -> None:
        if self.nodes[name].op != "Merge":
            super().fold(name)
        elif (position := self._always_live_input(name)) is not None:
            self._fold_merge(name, position)

    def _always_live_input(self, merge: str) -> int | None:
        """The position of the first constant input that waits for nothing."""
        for position, source in enumerate(self.inputs[merge]):
            if self.is_constant(source) and not self.inputs[source.node]:
                return position
        return None

    def _fold_merge(self, merge: str, position: int) -> None:
        """Move the Merge's data consumers to two new constants. The Merge itself stays."""
        names = [f"ConstantFolding/{merge}_const", f"ConstantFolding/{merge}_index"]
        if any(name in self.nodes for name in names):
            raise AlreadyExistsError(f"cannot fold {merge!r}: one of the names {names} is taken")
        value, index = (self.add_node(name) for name in names)
        value.CopyFrom(self.nodes[self.inputs[merge][position].node])
        value.name = names[0]
        make_constant(index, np.int32(position))
        for port, constant in enumerate((value, index)):
            constant.device = self.nodes[merge].device
            # So that it runs only when, and where, the Merge runs live.
            self.set_inputs(constant.name, [Endpoint(merge, CONTROL)])
            self.redirect(Endpoint(merge, port), Endpoint(constant.name, 0))


def fold_constants(graph: GraphDef, fetches: Iterable[str], feeds: Iterable[str] = ()) -> GraphDef:
    """A folded copy of the graph, valid for these fetches and feeds."""
    return MergeFolder(graph, fetches, feeds).run()
