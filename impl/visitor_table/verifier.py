"""Check an instruction against its operands once, so that evaluation need not."""

import math
from collections.abc import Callable, Sequence

from impl.errors import InvalidArgumentError
from impl.visitor_table.elementwise import BINARY_OPCODES, COMPARISONS, UNARY_OPCODES
from impl.visitor_table.hlo import (
    ARRAY_TYPES,
    C64,
    F32,
    PRED,
    TUPLE,
    Computation,
    Instruction,
    Shape,
)


def verify(instruction: Instruction) -> None:
    """Raise InvalidArgumentError if operands, attributes and result do not fit together.

    An unknown opcode passes: its visitor refuses it.
    """
    rule = _RULES.get(instruction.opcode)
    operands = [operand.shape for operand in instruction.operands]
    if rule is not None and not rule(instruction, operands):
        raise InvalidArgumentError(
            f"%{instruction.name}: {instruction.opcode} of {_tuple_of(operands)} cannot give "
            f"{instruction.shape}; check its operands and attributes"
        )


def _tuple_of(members: Sequence[Shape]) -> Shape:
    return Shape(TUPLE, members=tuple(members))


def _arrays(operands: list[Shape], count: int) -> bool:
    return len(operands) == count and all(shape.element_type in ARRAY_TYPES for shape in operands)


def _distinct_axes(axes: tuple[int, ...], shape: Shape) -> bool:
    return len(set(axes)) == len(axes) and set(axes) <= set(range(len(shape.dimensions)))


def _has_signature(callee: Computation, parameters: Sequence[Shape], result: Shape) -> bool:
    return callee.parameters == tuple(parameters) and callee.root.shape == result


def _unary(op: Instruction, operands: list[Shape]) -> bool:
    if op.opcode == "abs" and operands == [Shape(C64, op.shape.dimensions)]:
        return op.shape.element_type == F32
    return operands == [op.shape]


def _convert(op: Instruction, operands: list[Shape]) -> bool:
    return _arrays(operands, 1) and operands[0].dimensions == op.shape.dimensions


def _compare(op: Instruction, operands: list[Shape]) -> bool:
    return (
        _arrays(operands, 2)
        and operands[0] == operands[1]
        and op.shape == Shape(PRED, operands[0].dimensions)
        and op.direction in COMPARISONS
    )


def _select(op: Instruction, operands: list[Shape]) -> bool:
    predicates = (Shape(PRED), Shape(PRED, op.shape.dimensions))
    return operands[1:] == [op.shape] * 2 and operands[0] in predicates


def _rearranges(op: Instruction, operands: list[Shape]) -> bool:
    return _arrays(operands, 1) and operands[0].element_type == op.shape.element_type


def _reshape(op: Instruction, operands: list[Shape]) -> bool:
    size = math.prod(op.shape.dimensions)
    return _rearranges(op, operands) and math.prod(operands[0].dimensions) == size


def _transpose(op: Instruction, operands: list[Shape]) -> bool:
    return (
        _rearranges(op, operands)
        and sorted(op.dimensions) == list(range(len(operands[0].dimensions)))
        and tuple(operands[0].dimensions[axis] for axis in op.dimensions) == op.shape.dimensions
    )


def _broadcast(op: Instruction, operands: list[Shape]) -> bool:
    return (
        _rearranges(op, operands)
        and _distinct_axes(op.dimensions, op.shape)
        and len(op.dimensions) == len(operands[0].dimensions)
        and all(
            size in (1, op.shape.dimensions[axis])
            for size, axis in zip(operands[0].dimensions, op.dimensions, strict=True)
        )
    )


def _concatenate(op: Instruction, operands: list[Shape]) -> bool:
    if not operands or len(op.dimensions) != 1 or not _distinct_axes(op.dimensions, op.shape):
        return False
    (axis,) = op.dimensions

    def outline(shape: Shape) -> Shape:
        sizes = (-1 if other == axis else size for other, size in enumerate(shape.dimensions))
        return Shape(shape.element_type, tuple(sizes))

    return (
        all(outline(shape) == outline(op.shape) for shape in operands)
        and sum(shape.dimensions[axis] for shape in operands) == op.shape.dimensions[axis]
    )


def _get_tuple_element(op: Instruction, operands: list[Shape]) -> bool:
    members = operands[0].members if len(operands) == 1 else ()
    return 0 <= op.index < len(members) and members[op.index] == op.shape


def _call(op: Instruction, operands: list[Shape]) -> bool:
    return len(op.called) == 1 and _has_signature(op.called[0], operands, op.shape)


def _while(op: Instruction, operands: list[Shape]) -> bool:
    return (
        len(op.called) == 2
        and operands == [op.shape]
        and _has_signature(op.called[0], operands, Shape(PRED))
        and _has_signature(op.called[1], operands, op.shape)
    )


def _reduce(op: Instruction, operands: list[Shape]) -> bool:
    count = len(operands) // 2
    if not count or not _arrays(operands, 2 * count) or len(op.called) != 1:
        return False
    inputs, sizes = operands[:count], operands[0].dimensions
    scalars = [Shape(shape.element_type) for shape in inputs]
    kept = tuple(size for axis, size in enumerate(sizes) if axis not in op.dimensions)
    outputs = [Shape(shape.element_type, kept) for shape in inputs]
    step = [_tuple_of(scalars), scalars[0]] if count == 1 else [_tuple_of(scalars)]
    return (
        all(shape.dimensions == sizes for shape in inputs)
        and operands[count:] == scalars
        and _distinct_axes(op.dimensions, inputs[0])
        and op.shape == (outputs[0] if count == 1 else _tuple_of(outputs))
        and any(_has_signature(op.called[0], scalars * 2, result) for result in step)
    )


_RULES: dict[str, Callable[[Instruction, list[Shape]], bool]] = {
    **dict.fromkeys(UNARY_OPCODES, _unary),
    **dict.fromkeys(BINARY_OPCODES, lambda op, operands: operands == [op.shape] * 2),
    "broadcast": _broadcast,
    "call": _call,
    "compare": _compare,
    "concatenate": _concatenate,
    "convert": _convert,
    "get-tuple-element": _get_tuple_element,
    "reduce": _reduce,
    "reshape": _reshape,
    "select": _select,
    "transpose": _transpose,
    "tuple": lambda op, operands: op.shape == _tuple_of(operands),
    "while": _while,
}
