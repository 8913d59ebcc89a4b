"""Each evaluator keeps its typed visitors in an array, indexed by the type's number."""

from impl.visitor_table.evaluator import BaseEvaluator
from impl.visitor_table.hlo import TYPE_COUNT
from impl.visitor_table.visitors import REGISTRATIONS, Visitor, no_visitor


class Evaluator(BaseEvaluator):
    __slots__ = ("visitors",)

    def __init__(self) -> None:
        visitors: list[Visitor | None] = [None] * TYPE_COUNT
        for element_type, visitor_class in REGISTRATIONS:
            visitors[element_type] = visitor_class(element_type)
        self.visitors = visitors

    def visitor(self, element_type: int) -> Visitor:
        visitor = self.visitors[element_type]
        if visitor is None:
            raise no_visitor(element_type)
        return visitor
