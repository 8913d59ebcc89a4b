"""Each evaluator keeps its typed visitors in a hash map."""

from impl.visitor_table.evaluator import BaseEvaluator
from impl.visitor_table.visitors import REGISTRATIONS, Visitor, no_visitor


class Evaluator(BaseEvaluator):
    __slots__ = ("visitors",)

    def __init__(self) -> None:
        visitors: dict[int, Visitor] = {}
        for element_type, visitor_class in REGISTRATIONS:
            visitors[element_type] = visitor_class(element_type)
        self.visitors = visitors

    def visitor(self, element_type: int) -> Visitor:
        try:
            return self.visitors[element_type]
        except KeyError:
            raise no_visitor(element_type) from None
