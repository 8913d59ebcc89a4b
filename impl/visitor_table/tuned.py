"""All evaluators share one array: the visitors hold no state, so none need be built again."""

from impl.visitor_table import after

_VISITORS = after.Evaluator().visitors


class Evaluator(after.Evaluator):
    __slots__ = ()

    def __init__(self) -> None:
        self.visitors = _VISITORS
