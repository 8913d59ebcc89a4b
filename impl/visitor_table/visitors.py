"""The typed visitors, and the list of which element type gets which."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from impl.errors import UnimplementedError
from impl.visitor_table import elementwise, hlo
from impl.visitor_table.hlo import Array, Computation, Instruction, Literal

if TYPE_CHECKING:
    from impl.visitor_table.evaluator import BaseEvaluator


class Visitor:
    """A stub, for a type that the evaluator knows of but cannot compute with."""

    __slots__ = ("element_type",)

    def __init__(self, element_type: int) -> None:
        self.element_type = element_type

    def visit(self, parent: "BaseEvaluator", op: Instruction, operands: list[Literal]) -> Literal:
        """The instruction's value."""
        type_name = hlo.TYPE_NAMES[self.element_type]
        raise UnimplementedError(f"{op}: {op.opcode} is not implemented for {type_name}")


class TypedVisitor(Visitor):
    """Computes results of one element type. A subclass stands for a C++ template instance."""

    __slots__ = ()
    operations: ClassVar[elementwise.Operations]
    sums_in_double = False

    def visit(self, parent: "BaseEvaluator", op: Instruction, operands: list[Literal]) -> Literal:
        operation = self.operations.get(op.opcode)
        if operation is not None:
            return self._apply(operation, operands)
        match op.opcode:
            case "broadcast":
                return _broadcast(operands[0], op.dimensions, op.shape.dimensions)
            case "convert":
                return elementwise.convert(operands[0], hlo.dtype_of(self.element_type))
            case "select":
                return np.where(*operands)
            case "reduce":
                return self._reduce(parent, op, operands)
        return super().visit(parent, op, operands)

    def _apply(self, operation: Callable[..., Literal], operands: list[Literal]) -> Literal:
        return operation(*operands)

    def _reduce(self, parent: "BaseEvaluator", op: Instruction, operands: list[Literal]) -> Literal:
        count, dtype = len(operands) // 2, hlo.dtype_of(self.element_type)
        inputs, initial, (reducer,) = operands[:count], operands[count:], op.called
        if self.sums_in_double and _is_plain_sum(reducer):
            total = np.sum(inputs[0].astype(np.float64), op.dimensions) + float(initial[0])
            return total.astype(dtype)

        sizes = (op.shape.members[0] if count > 1 else op.shape).dimensions
        rows = [_row_per_output(array, op.dimensions, math.prod(sizes)) for array in inputs]
        outputs = np.empty((count, math.prod(sizes)), dtype)
        embedded = type(parent)()
        for position, row_of_each in enumerate(zip(*rows, strict=True)):
            outputs[:, position] = _fold(embedded, reducer, initial, row_of_each)
        results = tuple(output.reshape(sizes) for output in outputs)
        return results if count > 1 else results[0]


class PredicateVisitor(TypedVisitor):
    __slots__ = ()
    operations = elementwise.PREDICATE


class IntegerVisitor(TypedVisitor):
    __slots__ = ()
    operations = elementwise.INTEGER


class ComplexVisitor(TypedVisitor):
    __slots__ = ()
    operations = elementwise.COMPLEX


class FloatVisitor(TypedVisitor):
    __slots__ = ()
    operations = elementwise.FLOAT
    sums_in_double = True


class HalfVisitor(FloatVisitor):
    """Computes each element in f32, then rounds it back."""

    __slots__ = ()

    def _apply(self, operation: Callable[..., Literal], operands: list[Literal]) -> Literal:
        result = operation(*(operand.astype(np.float32) for operand in operands))
        return result.astype(hlo.dtype_of(self.element_type))


class Registration(NamedTuple):
    element_type: int
    visitor_class: type[Visitor]


# INVALID and TOKEN have no visitor at all.
REGISTRATIONS = (
    Registration(hlo.PRED, PredicateVisitor),
    *(Registration(t, IntegerVisitor) for t in (hlo.S8, hlo.S32, hlo.S64)),
    *(Registration(t, IntegerVisitor) for t in (hlo.U8, hlo.U32, hlo.U64)),
    *(Registration(t, FloatVisitor) for t in (hlo.F32, hlo.F64)),
    *(Registration(t, HalfVisitor) for t in (hlo.F16, hlo.BF16)),
    Registration(hlo.C64, ComplexVisitor),
    *(Registration(t, Visitor) for t in (hlo.S16, hlo.U16, hlo.TUPLE, hlo.OPAQUE)),
)


def no_visitor(element_type: int) -> UnimplementedError:
    """The error for a type that is not registered."""
    return UnimplementedError(f"no visitor for element type {hlo.TYPE_NAMES[element_type]}")


def _broadcast(operand: Array, axes: tuple[int, ...], sizes: tuple[int, ...]) -> Array:
    """Operand axis i becomes result axis axes[i]; the other axes repeat it."""
    in_order = operand.transpose(sorted(range(len(axes)), key=axes.__getitem__))
    added = [axis for axis in range(len(sizes)) if axis not in axes]
    return np.broadcast_to(np.expand_dims(in_order, added), sizes)


def _is_plain_sum(reducer: Computation) -> bool:
    root = reducer.root
    terms = {operand.index for operand in root.operands if operand.opcode == "parameter"}
    return root.opcode == "add" and terms == {0, 1}


def _row_per_output(array: Array, reduced: tuple[int, ...], outputs: int) -> Array:
    """A matrix whose rows hold, in row-major order, the elements that make each output."""
    moved = np.moveaxis(np.asarray(array), sorted(reduced), range(-len(reduced), 0))
    return moved.reshape(outputs, math.prod(array.shape[axis] for axis in reduced))


def _fold(
    evaluator: "BaseEvaluator", reducer: Computation, initial: list[Literal], rows: tuple[Any, ...]
) -> Literal:
    """Run the reducer once for each element, on the accumulators and one element of each row."""
    accumulators = tuple(initial)
    for elements in zip(*rows, strict=True):
        result = evaluator.run(reducer, accumulators + elements)
        accumulators = result if isinstance(result, tuple) else (result,)
    return accumulators
