"""XLA's HloEvaluator, which hands each instruction to a visitor for its element type."""

from impl.visitor_table.after import Evaluator
from impl.visitor_table.parser import parse_module

__all__ = ["Evaluator", "parse_module"]
