import ml_dtypes
import numpy as np
import pytest
from google.protobuf import text_format

from impl.attr_caching import Executor
from impl.graph import (
    GraphBuilder,
    InvalidArgumentError,
    UnimplementedError,
    load_graph,
    parse_graph,
)
from impl.graph.graph_pb2 import TensorProto
from impl.graph.summary import summarize_node
from impl.graph.tensors import to_array, write_array
from tests.impl.recorded import case_files

BEYOND_THE_BASICS = r"""# a comment: é
node {
  name: "call" op: "PartitionedCall" input: "^call" device: "/cpu:0"
  attr { key: "f" value { func { name: "body" attr { key: "n" value { i: 2 } } } } }
  attr { key: "Tout" value { list { type: DT_FLOAT_REF type: DT_QINT8 } } }
  attr { key: "s" value { s: "a\n" } }
  attr { key: "shape" value { shape { dim { size: -1 } dim { size: 2 } } } }
  attr { key: "t" value { tensor { dtype: DT_HALF tensor_shape { dim { size: 4 } } half_val: 15360 } } }
  attr { key: "v" value { tensor { dtype: DT_VARIANT variant_val { type_name: "list" } } } }
  experimental_type { type_id: TFT_PRODUCT args { type_id: TFT_DATASET } }
}
library { function { signature { name: "body" } ret { key: "y" value: "x" } } }
debug_info { files: "model.py" }
""".encode()  # noqa: E501


@pytest.mark.parametrize("path", case_files("executor", "*.pbtxt"))
def test_binary_and_text_give_the_same_graph(path):
    graph = load_graph(path)
    assert parse_graph(graph.SerializeToString()) == graph


@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt"])
def test_neither_suffix_nor_editor_matters(tmp_path, name):
    graph = parse_graph(BEYOND_THE_BASICS)
    windows = b"\xef\xbb\xbf" + BEYOND_THE_BASICS.replace(b"\n", b"\r\n")
    for content in (windows, graph.SerializeToString()):
        (tmp_path / name).write_bytes(content)
        assert load_graph(tmp_path / name) == graph


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no nodes"),
        (b'node {\n name: "a"\n inptu: "b" }', 'line 3: .*"inptu"'),
        (b'node {\n name: "a"\n', "line 2: "),
        (b'\nnode { name: "\xe9" }', "line 2 is not UTF-8"),
        (b"\n\x20\n\x01a\x12", "binary GraphDef"),
        (b'node { op: "A" }', "node number 1 has no name"),
        (b'node { name: "a" }', "'a' has no op"),
        (b'node { name: "a" op: "A" } node { name: "a" op: "A" }', "two nodes are named 'a'"),
        (b'node { name: "a" op: "A" input: "a:x" }', "'a': input 'a:x' is not in"),
        (b'node { name: "a" op: "A" input: ["^a", "a"] }', "'a'.*follows a control input"),
    ],
)
def test_a_malformed_file_is_named_with_its_line_or_node(tmp_path, content, message):
    (tmp_path / "bad.pbtxt").write_bytes(content)
    with pytest.raises(InvalidArgumentError, match=rf"bad\.pbtxt: .*{message}"):
        load_graph(tmp_path / "bad.pbtxt")


def test_summary_renders_every_attr_in_order():
    assert summarize_node(parse_graph(BEYOND_THE_BASICS).node[0]) == (
        r'call = PartitionedCall[Tout=[DT_FLOAT_REF, DT_QINT8], f=body[n=2], s="a\n", shape=[?,2], '
        "t=Tensor<type: DT_HALF shape: [4] values: 1.0 1.0 1.0...>, "
        'v=Tensor<type: DT_VARIANT shape: []>, _device="/cpu:0"](^call)'
    )


def tensor(text):
    return text_format.Parse(f"tensor_shape {{ dim {{ size: 3 }} }} {text}", TensorProto())


@pytest.mark.parametrize(
    ("text", "dtype", "values"),
    [
        ("dtype: DT_INT8 int_val: [-1, 2]", np.int8, [-1, 2, 2]),
        ("dtype: DT_DOUBLE", np.float64, [0, 0, 0]),
        ("dtype: DT_STRING", object, [b"", b"", b""]),
        ("dtype: DT_STRING string_val: ['a', 'b\\0']", object, [b"a", b"b\0", b"b\0"]),
        ("dtype: DT_BFLOAT16 half_val: 16320", ml_dtypes.bfloat16, [1.5, 1.5, 1.5]),
        ("dtype: DT_COMPLEX64 scomplex_val: [1, 2, 3, 4]", np.complex64, [1 + 2j, 3 + 4j, 3 + 4j]),
        (f"dtype: DT_UINT64 uint64_val: {2**64 - 1}", np.uint64, [2**64 - 1] * 3),
        (r"dtype: DT_UINT16 tensor_content: '\1\0\0\1\2\0'", np.uint16, [1, 256, 2]),
    ],
)
def test_tensors_decode_and_encode(text, dtype, values):
    rewritten = TensorProto()
    write_array(to_array(tensor(text)), rewritten)
    for array in (to_array(tensor(text)), to_array(rewritten)):
        assert (array.dtype, array.tolist()) == (np.dtype(dtype), values)


@pytest.mark.parametrize("text", ["dtype: DT_INT32 tensor_content: 'abcd'", "dtype: DT_FLOAT"])
def test_a_bad_constant_is_named(text):
    b = GraphBuilder()
    b.constant(0, np.int32, name="c")
    b.graph.node[0].attr["value"].tensor.CopyFrom(tensor(text))
    with pytest.raises(InvalidArgumentError, match="node 'c'"):
        Executor(b.graph, ["c"])


def test_an_unsupported_dtype_is_named():
    graph = parse_graph(b'node { name: "c" op: "Const" attr { key: "dtype" value { type: 11 } } }')
    with pytest.raises(UnimplementedError, match=r"'c'.*DT_QINT8"):
        Executor(graph, ["c"])


def apply(op, dtype, *values, **attrs):
    b = GraphBuilder()
    dtypes = {"Sum": [dtype, np.int32], "SelectV2": [bool, dtype, dtype]}.get(op, [dtype] * 2)
    inputs = [b.constant(value, kind) for value, kind in zip(values, dtypes, strict=False)]
    return Executor(b.graph, [b.add(op, *inputs, name="op", T=dtype, **attrs)]).run()[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("op", "dtype", "values", "attrs", "expected"),
    [
        ("AddV2", np.int32, [2**31 - 1, 1], {}, -(2**31)),
        ("Mul", np.uint8, [[[16], [2]], [16, 3]], {}, [[0, 48], [32, 6]]),
        ("Sub", np.float16, [np.zeros((0, 2)), [1, 2]], {}, np.zeros((0, 2))),
        ("RealDiv", np.float32, [[1, -1], 0], {}, [np.inf, -np.inf]),
        ("RealDiv", np.int32, [[7, -7], 2], {}, [3, -3]),
        ("FloorDiv", np.int64, [[7, -7], -2], {}, [-4, 3]),
        ("FloorDiv", np.float64, [1, 0.1], {}, 10),
        ("FloorMod", np.int32, [[7, -7], [-2, 2]], {}, [-1, 1]),
        ("FloorMod", np.int32, [[], 0], {}, []),
        ("MatMul", ml_dtypes.bfloat16, [[[1, 2]], [[3, 4]]], {"transpose_b": True}, [[11]]),
        ("MatMul", np.int32, [[[1, 2]], [[3]]], {"transpose_a": True}, [[3], [6]]),
        ("Sum", np.int8, [[[100, 100]], -1], {"keep_dims": True}, [[-56]]),
        ("Sum", np.int32, [[1, 2], []], {}, [1, 2]),
        ("Sum", np.float32, [np.zeros((0, 2)), [0]], {}, [0, 0]),
        ("SelectV2", np.int16, [[[True], [False]], [1, 2], 9], {}, [[1, 2], [9, 9]]),
    ],
)
def test_arithmetic_keeps_its_dtype(op, dtype, values, attrs, expected):
    result = apply(op, dtype, *values, **attrs)
    np.testing.assert_array_equal(result, np.array(expected, dtype), strict=True)


def test_ops_that_change_the_dtype():
    assert apply("Equal", object, [b"a", b"b"], b"b").tolist() == [False, True]
    assert apply("Equal", np.int32, [1, 2], [1, 2, 3], incompatible_shape_error=False) == np.False_
    assert apply("AsString", np.float32, [2.5]).tolist() == [b"2.500000"]
    assert apply("AsString", np.int32, 7, width=3, fill="0").tolist() == b"007"


@pytest.mark.parametrize(
    ("op", "values"),
    [
        ("FloorDiv", [1, [1, 0]]),
        ("FloorMod", [1, 0]),
        ("AddV2", [[1, 2], [1, 2, 3]]),
        ("Equal", [[1, 2], [1, 2, 3]]),
        ("MatMul", [[1, 2], [1, 2]]),
        ("MatMul", [[[1, 2]], [[1, 2]]]),
        ("Sum", [[1, 2], 1]),
        ("Sum", [1, 0]),
        ("Sum", [[1, 2], [0, -1]]),
    ],
)
def test_a_kernel_that_refuses_its_inputs_names_the_node(op, values):
    with pytest.raises(InvalidArgumentError, match="node 'op'"):
        apply(op, np.int32, *values)
