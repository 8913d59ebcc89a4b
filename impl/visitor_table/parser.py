"""Read HLO text as XLA prints it, one instruction to a line."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from impl.errors import InvalidArgumentError, UnimplementedError
from impl.visitor_table.hlo import (
    ARRAY_TYPES,
    TUPLE,
    TYPE_NAMES,
    Array,
    Computation,
    Instruction,
    Shape,
    dtype_of,
)
from impl.visitor_table.verifier import verify

_NAME = r"%?(?P<name>[\w.\-]+)"
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|/\*.*?\*/|//.*')
# The module's header, and the tables of source locations that may follow it.
_PREAMBLE = re.compile(r"HloModule\s.*|FileNames|FunctionNames|FileLocations|StackFrames|\d+\b.*")
_HEADER = re.compile(rf"(?P<entry>ENTRY\s+)?{_NAME}\s*(\(.*)?\{{")
_INSTRUCTION = re.compile(
    rf"(?P<root>ROOT\s+)?{_NAME}\s*=\s*(?P<shape>.*?[\])}}])\s+(?P<opcode>[a-z][\w-]*)(?P<rest>\(.*)"
)
_ARRAY_SHAPE = re.compile(r"(?P<type>[a-z]\w*)\[(?P<dimensions>[\d,\s]*)\](\{[^}]*\})?")
_LITERAL_ELEMENT = re.compile(r"\([^)]*\)|[^\s,{}()]+(?:\([^)]*\))?")
_BOOLEANS = {"true": 1, "false": 0}


def parse_module(text: str) -> Computation:
    """The module's entry computation. Any error names the line at fault."""
    cleaned = (_STRING_OR_COMMENT.sub("", line) for line in text.lstrip("\ufeff").split("\n"))
    lines = ((number, line.strip()) for number, line in enumerate(cleaned, 1) if line.strip())
    computations: dict[str, Computation] = {}
    entry = None
    for number, line in lines:
        if not computations and _PREAMBLE.fullmatch(line):
            continue
        header = _HEADER.fullmatch(line)
        if header is None:
            raise InvalidArgumentError(f"line {number}: expected a computation, as in 'name {{'")
        name = header["name"]
        if name in computations or (header["entry"] and entry):
            raise InvalidArgumentError(f"line {number}: %{name} repeats a name or the ENTRY mark")
        computations[name] = _parse_computation(name, number, lines, computations)
        if header["entry"]:
            entry = computations[name]
    if not computations:
        raise InvalidArgumentError("the text holds no HLO computation")
    return entry or next(reversed(computations.values()))


@contextmanager
def _blame_line(number: int) -> Iterator[None]:
    try:
        yield
    except UnimplementedError as error:
        raise UnimplementedError(f"line {number}: {error}") from None
    except (InvalidArgumentError, ValueError, OverflowError) as error:
        raise InvalidArgumentError(f"line {number}: {error}") from None


def _parse_computation(
    name: str, first_line: int, lines: Iterator[tuple[int, str]], known: dict[str, Computation]
) -> Computation:
    instructions: dict[str, Instruction] = {}
    root = None
    for number, line in lines:
        if line.startswith("}"):
            with _blame_line(first_line):
                return _assemble(name, tuple(instructions.values()), root)
        with _blame_line(number):
            match = _INSTRUCTION.fullmatch(line)
            if match is None:
                raise ValueError("expected an instruction, as in '%name = f32[2] negate(%x)'")
            if match["name"] in instructions or (match["root"] and root):
                raise ValueError(f"%{match['name']} repeats a name or the ROOT mark")
            instruction = _parse_instruction(match, number, instructions, known)
            verify(instruction)
        instructions[instruction.name] = instruction
        if match["root"]:
            root = instruction
    raise InvalidArgumentError(f"line {first_line}: %{name} has no closing brace")


def _assemble(name: str, body: tuple[Instruction, ...], root: Instruction | None) -> Computation:
    if not body:
        raise ValueError(f"%{name} has no instructions")
    parameters = sorted((i for i in body if i.opcode == "parameter"), key=lambda i: i.index)
    if any(parameter.index != position for position, parameter in enumerate(parameters)):
        raise ValueError(f"the parameters of %{name} must be numbered 0, 1, 2 and so on")
    return Computation(name, body, tuple(p.shape for p in parameters), root or body[-1])


def _parse_instruction(
    match: re.Match[str],
    line: int,
    instructions: dict[str, Instruction],
    computations: dict[str, Computation],
) -> Instruction:
    name, opcode, shape = match["name"], match["opcode"], _parse_shape(match["shape"])
    parenthesized, *rest = _split(match["rest"])
    if not parenthesized.endswith(")"):
        raise ValueError("expected a comma after the operands")
    inside = parenthesized[1:-1]
    if opcode == "parameter":
        return Instruction(name, line, opcode, shape, index=int(inside))
    if opcode == "constant":
        return Instruction(name, line, opcode, shape, literal=_parse_literal(inside, shape))

    attributes = {k.strip(): v.strip() for k, _, v in (part.partition("=") for part in rest)}
    called = [attributes[key] for key in ("to_apply", "condition", "body") if key in attributes]
    operands = [_find(operand, instructions) for operand in _split(inside)]
    if opcode in ("maximum", "minimum"):
        # XLA moves a constant to the right before it compiles, which decides if a NaN stands.
        operands.sort(key=_is_constant)
    return Instruction(
        name,
        line,
        opcode,
        shape,
        operands=tuple(operands),
        index=int(attributes.get("index", -1)),
        dimensions=_integers(attributes.get("dimensions", "").strip("{}")),
        direction=attributes.get("direction", ""),
        total_order=attributes.get("type") == "TOTALORDER",
        called=tuple(_find(callee, computations) for callee in called),
    )


def _is_constant(op: Instruction) -> bool:
    while op.opcode in ("broadcast", "convert", "reshape"):
        (op,) = op.operands
    return op.opcode == "constant"


def _find(reference: str, defined: dict[str, Any]) -> Any:
    """What a name refers to. An operand's shape may stand before the name."""
    name = reference.rpartition(" ")[2].removeprefix("%")
    if name not in defined:
        raise ValueError(f"%{name} is not defined above this line")
    return defined[name]


def _split(text: str) -> list[str]:
    """The parts between the commas that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"[][(){},]", text):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if mark[0] == "," and depth == 0:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    if depth:
        raise ValueError("its brackets do not match")
    return [*parts, text[start:].strip()] if text.strip() else []


def _integers(text: str) -> tuple[int, ...]:
    return tuple(map(int, _split(text)))


def _parse_shape(text: str) -> Shape:
    if text.startswith("(") and text.endswith(")"):
        return Shape(TUPLE, members=tuple(map(_parse_shape, _split(text[1:-1]))))
    match = _ARRAY_SHAPE.fullmatch(text)
    if match is None or match["type"] in ("tuple", "invalid"):
        raise ValueError(f"expected a static shape such as f32[2,3], not {text!r}")
    if match["type"] not in TYPE_NAMES:
        raise UnimplementedError(f"the 2018 evaluator has no element type {match['type']}")
    return Shape(TYPE_NAMES.index(match["type"]), _integers(match["dimensions"]))


def _parse_literal(text: str, shape: Shape) -> Array:
    if shape.element_type not in ARRAY_TYPES:
        raise UnimplementedError(f"a constant of shape {shape} is not supported")
    if "..." in text:
        raise ValueError("XLA left out this constant's values; print it with large constants on")
    dtype = dtype_of(shape.element_type)
    elements = [_parse_element(item, dtype.kind) for item in _LITERAL_ELEMENT.findall(text)]
    if len(elements) != math.prod(shape.dimensions):
        raise ValueError(f"{len(elements)} values do not make a constant of shape {shape}")
    literal = np.array(elements, dtype).reshape(shape.dimensions)
    literal.flags.writeable = False  # results may be views of it
    return literal


def _parse_element(text: str, kind: str) -> complex:
    if kind in "biu":
        return _BOOLEANS[text] if text in _BOOLEANS else int(text)
    if kind == "c" and text.startswith("("):
        real, imaginary = text[1:-1].split(",")
        return complex(float(real), float(imaginary))
    return float(text.partition("(")[0])  # a NaN may carry its payload, as in nan(0x1)
