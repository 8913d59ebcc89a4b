"""The HLO evaluator: XLA's answers, every slot of the table, edge values and bad text."""

import math
import operator

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import impl.visitor_table
from impl.errors import InvalidArgumentError, UnimplementedError
from impl.visitor_table import after, before, hlo, parse_module, tuned
from impl.visitor_table.visitors import TypedVisitor
from tests.impl.recorded import assert_tensors_match, case_files, decode_tensor, read_case

VARIANTS = {"before": before, "after": after, "tuned": tuned}
INTEGER_TYPES = ["s8", "s32", "s64", "u8", "u32", "u64"]
FLOAT_TYPES = ["f16", "bf16", "f32", "f64"]
NAN, INF = math.nan, math.inf
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


@pytest.fixture(params=VARIANTS)
def evaluator(request):
    return VARIANTS[request.param].Evaluator()


def array(type_name, values):
    return np.array(values, hlo.dtype_of(hlo.TYPE_NAMES.index(type_name)))


def shape_of(value):
    element_type = next(
        number for number, name in hlo.ARRAY_TYPES.items() if name == value.dtype.name
    )
    return hlo.Shape(element_type, value.shape)


def apply(evaluator, opcode, result, *operands, attributes="", callees=""):
    """Evaluate one instruction whose result has the shape `result`."""
    parameters = [f"p{n} = {shape_of(value)} parameter({n})" for n, value in enumerate(operands)]
    names = ", ".join(f"p{n}" for n in range(len(operands)))
    root = f"ROOT r = {result} {opcode}({names}){attributes and ', '}{attributes}"
    text = "\n".join([callees, "ENTRY main {", *parameters, root, "}"])
    return evaluator.evaluate(parse_module(text), operands)


def reducer(type_name, opcode):
    scalar = f"{type_name}[]"
    return f"""f {{
        a = {scalar} parameter(0)
        b = {scalar} parameter(1)
        ROOT c = {scalar} {opcode}(a, b)
    }}"""


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.dtype == ml_dtypes.bfloat16:
        actual, expected = actual.astype(np.float32), expected.astype(np.float32)
    np.testing.assert_array_equal(actual, expected)


def test_the_default_is_after():
    assert impl.visitor_table.Evaluator is after.Evaluator


@pytest.mark.parametrize("path", case_files("hlo", "*.hlo"))
def test_gives_xlas_answer(evaluator, path):
    case = read_case(path.with_suffix(".json"))

    def evaluate():
        computation = parse_module(path.read_text(encoding="utf-8"))
        return evaluator.evaluate(computation, [decode_tensor(value) for value in case["inputs"]])

    if case["supported_in_2018"]:
        result = evaluate()
        assert_tensors_match(result if isinstance(result, tuple) else [result], case["outputs"])
    else:
        with pytest.raises(UnimplementedError):
            evaluate()


@pytest.mark.parametrize("slot", range(18))
def test_every_slot(evaluator, slot):
    if slot in (0, 17):
        with pytest.raises(UnimplementedError, match=r"no visitor for .* (invalid|token)"):
            evaluator.visitor(slot)
    else:
        visitor = evaluator.visitor(slot)
        assert visitor.element_type == slot
        assert isinstance(visitor, TypedVisitor) == (slot not in (3, 7, 13, 14))


def test_only_tuned_shares_its_table():
    shared = {n: v.Evaluator().visitors is v.Evaluator().visitors for n, v in VARIANTS.items()}
    assert shared == {"before": False, "after": False, "tuned": True}


def test_dispatch_goes_by_the_type_of_the_result(evaluator):
    short = array("s16", [-3, 4])
    assert_same(apply(evaluator, "reshape", "s16[2,1]", short), short.reshape(2, 1))
    assert_same(apply(evaluator, "convert", "s32[2]", short), array("s32", [-3, 4]))
    with pytest.raises(UnimplementedError, match="line 4: %r: convert is not implemented for s16"):
        apply(evaluator, "convert", "s16[2]", array("s32", [1, 2]))


@pytest.mark.parametrize(
    ("opcode", "type_name", "operands", "expected"),
    [
        ("divide", "s32", [[7, -7, 7, -(2**31)], [-2, 2, 0, -1]], [-3, -3, -1, -(2**31)]),
        ("remainder", "s32", [[7, -7, 7, -(2**31)], [-2, 2, 0, -1]], [1, -1, 7, 0]),
        ("divide", "u8", [[7, 255], [0, 255]], [255, 1]),
        ("abs", "s8", [[-128, -1]], [-128, 1]),
        ("negate", "u32", [[1]], [2**32 - 1]),
        ("not", "u8", [[5]], [250]),
        ("remainder", "f32", [[-5.5, 1, 1], [2, 0, INF]], [-1.5, NAN, 1]),
        ("maximum", "bf16", [[NAN, 1, 1], [1, NAN, 2]], [NAN, 1, 2]),
        ("minimum", "f32", [[NAN, 1, 2], [1, NAN, 1]], [NAN, 1, 1]),
        ("add", "f16", [[2048, 2048, 65504], [1, 3, 16]], [2048, 2052, INF]),
        ("add", "bf16", [[256, 256], [1, 3]], [256, 260]),
        ("divide", "c64", [[2j], [1 + 1j]], [1 + 1j]),
    ],
)
def test_edge_values(evaluator, opcode, type_name, operands, expected):
    expected = array(type_name, expected)
    operands = [array(type_name, values) for values in operands]
    assert_same(apply(evaluator, opcode, shape_of(expected), *operands), expected)


@pytest.mark.parametrize("operands", ["x, zeros", "zeros, x"])
def test_a_maximum_with_a_constant_keeps_nan_on_either_side(evaluator, operands):
    relu = parse_module(f"""relu {{
        x = f32[2] parameter(0)
        zero = f32[] constant(0)
        zeros = f32[2] broadcast(zero), dimensions={{}}
        ROOT y = f32[2] maximum({operands})
    }}""")
    assert_same(evaluator.evaluate(relu, [array("f32", [NAN, -1])]), array("f32", [NAN, 0]))


def test_abs_of_complex_is_real(evaluator):
    assert_same(apply(evaluator, "abs", "f32[]", array("c64", 3 + 4j)), array("f32", 5))


@pytest.mark.parametrize(
    ("source", "values", "target", "expected"),
    [
        ("f32", [NAN, INF, -INF, 2**31, -1.9], "s32", [0, 2**31 - 1, -(2**31), 2**31 - 1, -1]),
        ("f64", [2.0**63, 2.0**64, -1], "u64", [2**63, 2**64 - 1, 0]),
        ("bf16", [300, -0.5], "u8", [255, 0]),
        ("s32", [300, -1], "u8", [44, 255]),
        ("f32", [NAN, 0.5, -0.0], "pred", [True, True, False]),
        ("c64", [2.5 + 1j], "s8", [2]),
    ],
)
def test_convert(evaluator, source, values, target, expected):
    expected = array(target, expected)
    assert_same(apply(evaluator, "convert", shape_of(expected), array(source, values)), expected)


@pytest.mark.parametrize("type_name", FLOAT_TYPES)
def test_nan_is_unordered_except_in_the_total_order(evaluator, type_name):
    operands = array(type_name, [NAN, INF, -0.0, -2]), array(type_name, [NAN, NAN, 0, -1])

    def compare(attributes):
        return apply(evaluator, "compare", "pred[4]", *operands, attributes=attributes).tolist()

    assert compare("direction=NE") == [True, True, False, True]
    assert compare("direction=LE") == [False, False, True, True]
    assert compare("direction=LT, type=TOTALORDER") == [False, True, True, True]


def truncating_divide(a, b):
    return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


INTEGER_MODEL = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": truncating_divide,
    "remainder": lambda a, b: a - truncating_divide(a, b) * b,
    "maximum": max,
    "minimum": min,
    "and": operator.and_,
    "or": operator.or_,
}


@seeded
@given(st.sampled_from(INTEGER_TYPES), st.sampled_from(list(INTEGER_MODEL)), st.data())
def test_integer_reductions_agree_with_wrapped_python_integers(type_name, opcode, data):
    limits = np.iinfo(array(type_name, 0).dtype)
    number = st.integers(limits.min, limits.max) | st.sampled_from([0, limits.min, limits.max])
    initial, values = data.draw(number), data.draw(st.lists(number, max_size=4))
    expected = initial
    for value in values:
        exact = INTEGER_MODEL[opcode](expected, value)
        expected = (exact - limits.min) % 2**limits.bits + limits.min
    for variant in VARIANTS.values():
        result = apply(
            variant.Evaluator(),
            "reduce",
            f"{type_name}[]",
            array(type_name, values),
            array(type_name, initial),
            attributes="dimensions={0}, to_apply=f",
            callees=reducer(type_name, opcode),
        )
        assert_same(result, array(type_name, expected))


@seeded
@given(
    type_name=st.sampled_from(INTEGER_TYPES + FLOAT_TYPES),
    opcode=st.sampled_from(["add", "maximum"]),
    sizes=st.lists(st.integers(0, 3), max_size=3),
    data=st.data(),
)
def test_reductions_over_any_axes_agree_with_numpy(type_name, opcode, sizes, data):
    axes = data.draw(st.permutations(range(len(sizes))))[: data.draw(st.integers(0, 3))]
    values = np.random.default_rng(0).integers(5, size=sizes)
    ufunc = getattr(np, opcode)
    expected = array(type_name, ufunc.reduce(values, tuple(axes), initial=2))
    for variant in VARIANTS.values():
        result = apply(
            variant.Evaluator(),
            "reduce",
            shape_of(expected),
            array(type_name, values),
            array(type_name, 2),
            attributes=f"dimensions={{{','.join(map(str, axes))}}}, to_apply=f",
            callees=reducer(type_name, opcode),
        )
        assert_same(result, expected)


def test_a_plain_sum_accumulates_in_double(evaluator):
    total = apply(
        evaluator,
        "reduce",
        "f32[]",
        array("f32", [2**24, 1, 1, -(2**24)]),
        array("f32", 10),
        attributes="dimensions={0}, to_apply=f",
        callees=reducer("f32", "add"),
    )
    assert total == 12


def test_broadcast_may_reorder_axes(evaluator):
    x = array("s32", [[1, 2, 3], [4, 5, 6]])
    result = apply(evaluator, "broadcast", "s32[3,4,2]", x, attributes="dimensions={2,0}")
    assert_same(result, np.stack([x.T] * 4, axis=1))


LOOP = """\
HloModule doubling

FileNames
1 "model.py"

%more (s: (s32[], f32[2,2])) -> pred[] {
  %s = (s32[], /*index=1*/f32[2,2]{1,0}) parameter(0)
  %i = s32[] get-tuple-element(%s), index=0
  %n = s32[] constant(3), metadata={op_name="a, \\"b\\" {//"}
  ROOT %lt = pred[] compare(s32[] %i, s32[] %n), direction=LT
}

%step {
  %s = (s32[], f32[2,2]) parameter(0)
  %i = s32[] get-tuple-element(%s), index=0
  %x = f32[2,2] get-tuple-element(%s), index=1
  %one = s32[] constant(1)  // a comment
  %next = s32[] add(%i, %one)
  %t = f32[2,2] transpose(%x), dimensions={1,0}
  %sum = f32[2,2] add(%t, %t)
  ROOT %state = (s32[], f32[2,2]) tuple(%next, %sum)
}

ENTRY %main {
  %zero = s32[] constant(0)
  %x = f32[2,2]{1,0} constant({ { 1, 2e0 }, { -inf, nan(0x1) } })
  %start = (s32[], f32[2,2]) tuple(%zero, %x)
  %end = (s32[], f32[2,2]) while(%start), condition=%more, body=%step
  %yes = pred[] constant(true)
  %chosen = (s32[], f32[2,2]) select(%yes, %end, %start)
  %y = f32[2,2] get-tuple-element(%chosen), index=1
  ROOT %joined = f32[2,4] concatenate(%y, %x), dimensions={1}
  %unused = c64[2] constant({(1, -2), (inf, 0)})
}
"""


@pytest.mark.parametrize("text", [LOOP, "\ufeff" + LOOP.replace("\n", "\r\n")], ids=["lf", "bom"])
def test_type_independent_opcodes(evaluator, text):
    expected = array("f32", [[8, -INF, 1, 2], [16, NAN, -INF, NAN]])
    assert_same(evaluator.evaluate(parse_module(text), []), expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("add(%i, %one)", "add(%i, %two)", "line 18: %two is not defined"),
        ("add(%i, %one)", "add(%i)", r"line 18: %next: add of \(s32\[\]\) cannot give s32\[\]"),
        ("add(%i, %one)", "add(%i, %x)", "line 18: %next: add of"),
        ("add(%i, %one)", "add(%i, %one", "line 18: its brackets"),
        ("%next = s32[] add", "%i = s32[] add", "line 18: %i repeats"),
        ("%next = s32[] add", "next s32[] add", "line 18: expected an instruction"),
        ("direction=LT", "direction=UP", "line 10: %lt: compare"),
        ("constant(3)", "constant(3000000000)", "line 9: .*out of bounds"),
        ("constant(3)", "constant({...})", "line 9: XLA left out"),
        ("{ 1, 2e0 }", "{ 1 }", "line 26: 3 values"),
        ("dimensions={1,0}", "dimensions={1,1}", "line 19: %t: transpose"),
        ("f32[2,4] concatenate", "f32[2,5] concatenate", "line 32: %joined: concatenate"),
        ("f32[2,4] concatenate", "f32[2,<=4] concatenate", "line 32: expected a static shape"),
        ("body=%step", "body=%more", "line 28: %end: while"),
        ("(%chosen), index=1", "(%chosen), index=2", "line 31: %y: get-tuple-element"),
        ("constant(0)", "parameter(1)", "line 24: the parameters of %main"),
        ("0)})\n}", "0)})", "line 24: %main has no closing brace"),
        ("HloModule doubling", "node: 1", "line 1: expected a computation"),
        (LOOP, "", "no HLO computation"),
    ],
    ids=lambda text: text[:24],
)
def test_malformed_text_names_its_line(old, new, message):
    assert LOOP.count(old) == 1
    with pytest.raises(InvalidArgumentError, match=message):
        parse_module(LOOP.replace(old, new))


@settings(seeded, max_examples=300)
@given(st.integers(0, len(LOOP)), st.integers(0, 6), st.text("(){}[],=%0 \n", max_size=2))
def test_damaged_text_never_crashes_the_parser(start, length, replacement):
    try:
        computation = parse_module(LOOP[:start] + replacement + LOOP[start + length :])
    except (InvalidArgumentError, UnimplementedError) as error:
        outcome = str(error)
    else:
        outcome = str(computation.root)
    assert outcome.startswith("line ")


def test_unsupported_opcodes_and_types_name_their_line(evaluator):
    x = array("f32", [1])
    with pytest.raises(UnimplementedError, match="line 4: %r: cosine is not implemented for f32"):
        apply(evaluator, "cosine", "f32[1]", x)
    with pytest.raises(UnimplementedError, match=r"line 4: .* no element type c128"):
        apply(evaluator, "convert", "c128[1]", x)


def test_arguments_must_fit_and_are_never_aliased(evaluator):
    identity = parse_module("f {\n x = (f32[2]) parameter(0)\n}")
    x = array("f32", [1, 2])
    (result,) = evaluator.evaluate(identity, [(x,)])
    assert_same(result, x)
    assert not np.shares_memory(result, x)
    for arguments, message in [
        ([], "takes 1 arguments, not 0"),
        ([x], "must hold a tuple"),
        ([(x.astype(np.float64),)], r"must be f32\[2\], not float64\[2\]"),
    ]:
        with pytest.raises(InvalidArgumentError, match=message):
            evaluator.evaluate(identity, arguments)
