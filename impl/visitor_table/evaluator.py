"""The walk over a computation. A variant adds only its table of typed visitors."""

from collections.abc import Callable, Sequence

import numpy as np

from impl.errors import InvalidArgumentError, UnimplementedError
from impl.visitor_table import elementwise
from impl.visitor_table.hlo import (
    ARRAY_TYPES,
    TUPLE,
    Computation,
    Instruction,
    Literal,
    Shape,
    dtype_of,
)
from impl.visitor_table.visitors import Visitor


class BaseEvaluator:
    """Handles the opcodes that are the same for all types, and dispatches the rest."""

    __slots__ = ()

    def visitor(self, element_type: int) -> Visitor:
        """The visitor for results of this type."""
        raise NotImplementedError

    def evaluate(self, computation: Computation, arguments: Sequence[Literal]) -> Literal:
        """The computation's result: a new array, or a tuple of results."""
        if len(arguments) != len(computation.parameters):
            raise InvalidArgumentError(
                f"%{computation.name} takes {len(computation.parameters)} arguments, "
                f"not {len(arguments)}"
            )
        literals = [
            _as_literal(arguments[number], shape, number)
            for number, shape in enumerate(computation.parameters)
        ]
        # Overflow, division by zero and NaN all have defined results in HLO.
        with np.errstate(all="ignore"):
            return _copy_out(self.run(computation, literals))

    def run(self, computation: Computation, arguments: Sequence[Literal]) -> Literal:
        """Like `evaluate`, for arguments that are known to fit; the result may alias them."""
        literals: dict[Instruction, Literal] = {}
        for op in computation.instructions:
            if op.opcode == "parameter":
                literals[op] = arguments[op.index]
                continue
            operands = [literals[operand] for operand in op.operands]
            handler = _HANDLERS.get(op.opcode, _default_action)
            literals[op] = handler(self, op, operands)
        return literals[computation.root]


def _default_action(evaluator: BaseEvaluator, op: Instruction, operands: list[Literal]) -> Literal:
    """The first dispatch site: by the element type of the result."""
    return evaluator.visitor(op.shape.element_type).visit(evaluator, op, operands)


def _reduce(evaluator: BaseEvaluator, op: Instruction, operands: list[Literal]) -> Literal:
    """The second dispatch site: a tuple result goes by the one type of its members."""
    if op.shape.element_type != TUPLE:
        return _default_action(evaluator, op, operands)
    element_types = {member.element_type for member in op.shape.members}
    if len(element_types) > 1:
        raise UnimplementedError(f"{op}: the outputs of a reduce must share one element type")
    return evaluator.visitor(element_types.pop()).visit(evaluator, op, operands)


def _select(evaluator: BaseEvaluator, op: Instruction, operands: list[Literal]) -> Literal:
    predicate, on_true, on_false = operands
    if predicate.ndim:
        return _default_action(evaluator, op, operands)
    return on_true if predicate else on_false


def _call(evaluator: BaseEvaluator, op: Instruction, operands: list[Literal]) -> Literal:
    # XLA builds a fresh evaluator, and so a fresh table, for every called computation.
    return type(evaluator)().run(op.called[0], operands)


def _while(evaluator: BaseEvaluator, op: Instruction, operands: list[Literal]) -> Literal:
    condition, body = op.called
    condition_evaluator, body_evaluator = type(evaluator)(), type(evaluator)()
    while condition_evaluator.run(condition, operands):
        operands = [body_evaluator.run(body, operands)]
    return operands[0]


def _compare(_: BaseEvaluator, op: Instruction, operands: list[Literal]) -> Literal:
    return elementwise.compare(operands[0], operands[1], op.direction, op.total_order)


_HANDLERS: dict[str, Callable[[BaseEvaluator, Instruction, list[Literal]], Literal]] = {
    "call": _call,
    "compare": _compare,
    "concatenate": lambda _, op, operands: np.concatenate(operands, op.dimensions[0]),
    "constant": lambda _, op, operands: op.literal,
    "get-tuple-element": lambda _, op, operands: operands[0][op.index],
    "reduce": _reduce,
    "reshape": lambda _, op, operands: operands[0].reshape(op.shape.dimensions),
    "select": _select,
    "transpose": lambda _, op, operands: operands[0].transpose(op.dimensions),
    "tuple": lambda _, op, operands: tuple(operands),
    "while": _while,
}


def _as_literal(argument: Literal, shape: Shape, number: int) -> Literal:
    if shape.element_type == TUPLE:
        if not isinstance(argument, tuple) or len(argument) != len(shape.members):
            raise InvalidArgumentError(f"argument {number} must hold a tuple of shape {shape}")
        pairs = zip(argument, shape.members, strict=True)
        return tuple(_as_literal(member, expected, number) for member, expected in pairs)
    if shape.element_type not in ARRAY_TYPES:
        raise UnimplementedError(f"argument {number}: a value of shape {shape} is not supported")
    array = np.asarray(argument)
    if array.dtype != dtype_of(shape.element_type) or array.shape != shape.dimensions:
        raise InvalidArgumentError(
            f"argument {number} must be {shape}, not {array.dtype}{list(array.shape)}"
        )
    return array


def _copy_out(literal: Literal) -> Literal:
    return tuple(map(_copy_out, literal)) if isinstance(literal, tuple) else np.array(literal)
