import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks._graphs import INT, counted_loop, merges
from impl.attr_caching import Executor
from impl.graph import GraphBuilder, GraphDef, InvalidArgumentError, load_graph
from impl.graph.edges import CONTROL, check_edges, parse_input
from impl.graph.tensors import to_array
from impl.merge_folding import after, before
from tests.impl.recorded import assert_tensors_match, case_files, decode_tensor, read_case

each_variant = pytest.mark.parametrize("variant", [before, after], ids=["before", "after"])


def structure(graph):
    """Nodes by name, constants by value, and control inputs in any order."""
    nodes = {}
    for node in graph.node:
        sources = [parse_input(text) for text in node.input]
        attrs = dict(node.attr)
        if node.op == "Const":
            array = to_array(attrs["value"].tensor)
            attrs["value"] = Constant(array)
        data = [source for source in sources if source.port != CONTROL]
        nodes[node.name] = (node.op, node.device, data, set(sources) - set(data), attrs)
    return nodes


class Constant:
    def __init__(self, array):
        self.array = array

    def __repr__(self):
        return repr(self.array)

    def __eq__(self, other):
        a, b = self.array, other.array
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return False
        if a.dtype.kind in "biuO":
            return np.array_equal(a, b)
        return np.allclose(a.astype(complex), b.astype(complex), 1e-5, 0, equal_nan=True)


def run(graph, fetches, feeds):
    return Executor(graph, fetches, feeds).run(feeds)


def load_case(path):
    case = read_case(path)
    return case, load_graph(path.with_suffix(".pbtxt")), list(case["runs"][0]["feeds"])


@pytest.mark.parametrize("path", case_files("merge_folding"))
def test_after_gives_grapplers_nodes_and_edges(path):
    case, graph, feeds = load_case(path)
    folded = after.fold_constants(graph, case["fetches"], feeds)
    assert structure(folded) == structure(load_graph(path.with_suffix(".folded.pbtxt")))
    assert sorted(structure(folded).keys() - structure(graph).keys()) == case["added_nodes"]
    assert after.fold_constants(folded, case["fetches"], feeds) == folded


@pytest.mark.parametrize("path", case_files("merge_folding"))
def test_before_leaves_merges_alone(path):
    case, graph, feeds = load_case(path)
    original = structure(graph)
    for name, node in structure(before.fold_constants(graph, case["fetches"], feeds)).items():
        assert node == original[name] or (node[0] == "Const" and original[name][0] != "Merge")


@each_variant
@pytest.mark.parametrize("path", case_files("merge_folding"))
def test_folded_graph_gives_tensorflows_values(path, variant):
    case, graph, fed = load_case(path)
    folded = variant.fold_constants(graph, case["fetches"], fed)
    for record in case["runs"]:
        feeds = {name: decode_tensor(value) for name, value in record["feeds"].items()}
        values = run(folded, case["fetches"], feeds)
        if not case["racy"]:
            assert_tensors_match(values, record["before"])
        elif variant is after and not has_race_left(folded):
            assert_tensors_match(values, record["after"])
        else:
            assert [value.dtype.name for value in values] == [v["dtype"] for v in record["before"]]


def has_race_left(folded):
    """Whether anything still reads a value from a Merge, which may then be any live input."""
    merge_names = {node.name for node in folded.node if node.op == "Merge"}
    sources = [parse_input(text) for node in folded.node for text in node.input]
    return any(source.node in merge_names and source.port != CONTROL for source in sources)


@st.composite
def graphs(draw):
    """A random graph, its feeds, and its tensors that are live and not racy."""
    b = GraphBuilder()
    feeds = {b.placeholder("x", INT): 3, b.placeholder("p", bool): False}
    b.add("Switch", "x", "p", name="switch", T=INT)
    live, dead = ["x", "switch"], [b.add("Identity", "switch:1", T=INT)]
    racy, constants = [], [b.constant(2, INT)]

    def pick(names):
        return draw(st.sampled_from(names[::-1]))

    kinds = ["const", "guarded", "fed", "op", "op", "dead", "merge", "merge", "race", "loop"]
    for kind in draw(st.lists(st.sampled_from(kinds), min_size=4, max_size=14)):
        value, any_live = draw(st.integers(-5, 5)), live + constants
        controls = [f"^{parse_input(pick(any_live + racy)).node}"] * draw(st.integers(0, 1))
        if kind == "const":
            constants.append(b.constant(value, INT))
        elif kind == "guarded":
            live.append(b.constant(value, INT, *controls))
            dead.append(b.constant(value, INT, f"^{pick(dead)}"))
        elif kind == "fed":
            constants.append(b.constant(value, INT))
            feeds[constants[-1]] = 11
        elif kind == "op":
            op = pick(["AddV2", "Mul", "Sub"])
            live.append(b.add(op, pick(constants + live), pick(any_live), *controls, T=INT))
        elif kind == "dead":
            dead.append(b.add("AddV2", pick(any_live), pick(any_live), f"^{pick(dead)}", T=INT))
        elif kind == "loop":
            start, trips = pick(any_live), b.constant(2, INT)
            add = lambda total, terms: b.add("AddV2", total, *terms, T=INT)  # noqa: E731
            live.append(counted_loop(b, trips, start, [pick(any_live)], add))
        else:
            inputs = [pick(any_live), *(pick(dead) for _ in range(draw(st.integers(0, 2))))]
            inputs = draw(st.permutations(inputs + [pick(any_live)] * (kind == "race")))
            merge = b.add("Merge", *inputs, *controls, T=INT, N=len(inputs))
            outputs = [b.add("Identity", merge, T=INT), f"{merge}:1", merge]
            (racy if kind == "race" else live).extend(outputs)
    unsure = draw(st.lists(st.sampled_from(racy), max_size=2)) if racy else []
    sure = [b.add("Sub", pick(live), pick(live), T=INT) for _ in range(draw(st.integers(1, 4)))]
    return b.graph, feeds, sure, unsure


@each_variant
@settings(derandomize=True, deadline=None, max_examples=200)
@given(graphs())
def test_folding_keeps_values_and_a_second_application_changes_nothing(variant, drawn):
    graph, feeds, sure, unsure = drawn
    original = GraphDef.FromString(graph.SerializeToString())
    folded = variant.fold_constants(graph, sure + unsure, feeds)
    assert graph == original
    check_edges(folded)
    assert run(folded, sure + unsure, feeds)[: len(sure)] == run(graph, sure, feeds)
    assert variant.fold_constants(folded, sure + unsure, feeds) == folded


def inputs_of(graph):
    return {node.name: list(node.input) for node in graph.node}


def merge_of(b, *inputs, name="m", dtype=INT):
    return b.add("Merge", *inputs, name=name, T=dtype, N=len(inputs))


@pytest.fixture
def b():
    builder = GraphBuilder()
    builder.placeholder("x", INT)
    return builder


def test_the_first_of_several_constants_is_chosen(b):
    merge_of(b, "x", b.constant(4, INT), b.constant(5, INT))
    fetches = [b.add("Neg", "m:0", T=INT), b.add("Neg", "m:1", T=INT)]
    assert run(after.fold_constants(b.graph, fetches, ["x"]), fetches, {"x": 0}) == [-4, -1]


def test_a_string_constant_is_not_folded(b):
    text = b.add("AsString", "x", T=INT)
    merge_of(b, b.constant(b"a", object), text, dtype=object)
    fetches = [b.add("Neg", "m:1", T=INT)]
    assert after.fold_constants(b.graph, fetches, ["x"]).node == b.graph.node


def test_a_fed_merge_is_not_folded(b):
    merge_of(b, b.constant(1, INT), "x")
    fetches = [b.add("Neg", "m", T=INT)]
    assert after.fold_constants(b.graph, fetches, ["x", "m"]).node == b.graph.node


def test_only_the_merges_own_two_ports_move(b):
    merge_of(b, b.constant(1, INT), "x")
    b.add("Neg", "x", name="m1", T=INT)
    b.add("Reader", "m1", "m", "m:0", "m:1", "m:10", "^m", name="reader")
    value, index = "ConstantFolding/m_const", "ConstantFolding/m_index"
    folded = after.fold_constants(b.graph, ["reader"], ["x"])
    assert inputs_of(folded)["reader"] == ["m1", value, value, index, "m:10", "^m"]


def test_a_merge_folds_once_its_input_has(b):
    merge_of(b, "x", b.add("Neg", b.constant(1, INT), T=INT))
    b.add("Sub", "m", "x", name="out", T=INT)
    folded = after.fold_constants(b.graph, ["out"], ["x"])
    assert inputs_of(folded)["out"] == ["ConstantFolding/m_const", "x"]


def test_a_merge_folds_once_the_node_with_its_name_has_gone(b):
    squatter = b.constant(7, INT, name="ConstantFolding/m_const")
    merge_of(b, b.constant(1, INT), "x")
    fetches = [b.add("Neg", squatter, T=INT), b.add("Neg", "m", T=INT)]
    folded = after.fold_constants(b.graph, fetches, ["x"])
    assert inputs_of(folded)[fetches[1]] == ["^m"]
    assert run(folded, fetches, {"x": 1}) == [-7, -1]


@each_variant
def test_nodes_that_fail_or_would_swell_the_graph_stay(b, variant):
    row, column = (b.constant(np.ones(shape), INT) for shape in ((1, 200), (200, 1)))
    fetches = [
        b.add("FloorDiv", b.constant(1, INT), b.constant(0, INT), T=INT),
        b.add("AddV2", row, column, T=INT),
        b.add("Neg", row, T=np.float32),
        b.add("RandomShuffle", row, T=INT),
    ]
    assert variant.fold_constants(b.graph, fetches, ["x"]).node == b.graph.node


@pytest.mark.parametrize(
    ("fetches", "message"), [([], "at least one"), (["y"], "'y:0'"), ("x", "a list of names")]
)
def test_bad_fetches_are_refused(b, fetches, message):
    with pytest.raises(InvalidArgumentError, match=message):
        after.fold_constants(b.graph, fetches)


@pytest.mark.parametrize(("depth", "saved_per_merge"), [(0, -1), (1, 0), (8, 7)])
def test_a_chain_behind_a_merge_shrinks_to_one_constant(depth, saved_per_merge):
    graph, fetches, feeds = merges(10, depth)
    old, new = (
        Executor(variant.fold_constants(graph, fetches, feeds), fetches, feeds).trace(feeds)
        for variant in (before, after)
    )
    assert old.values == new.values
    assert old.live_executions.total() - new.live_executions.total() == 10 * saved_per_merge
