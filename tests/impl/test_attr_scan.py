import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from impl.attr_scan import after, before, tuned
from impl.attr_scan.encapsulator import Encapsulator
from impl.graph import GraphBuilder, GraphDef, InvalidArgumentError, attrs, load_graph
from impl.graph.edges import CONTROL, check_edges, parse_input
from tests.impl.recorded import case_files, read_case

VARIANTS = [before, after, tuned]
each_variant = pytest.mark.parametrize("variant", VARIANTS, ids=["before", "after", "tuned"])
GROUP, OUTSIDE = "_group", "_outside"


def grouping(encapsulation):
    return {
        name: {
            "nodes": sorted(group.nodes),
            "args": sorted(map(str, group.args)),
            "results": sorted(map(str, group.results)),
            "outside": {label: sorted(section.nodes) for label, section in group.outside.items()},
        }
        for name, group in encapsulation.groups.items()
    }


def data_edges_after_inlining(encapsulation):
    """Each node's data inputs, followed through calls, arguments, results and host links."""
    graphs = [encapsulation.graph, *(group.body for group in encapsulation.groups.values())]
    nodes = {node.name: node for graph in graphs for node in graph.node}
    forwards = {}
    for group in encapsulation.groups.values():
        for node in group.body.node:
            if node.op == "_Arg":
                forwards[node.name, 0] = nodes[group.call].input[node.attr["index"].i]
            elif node.op == "_Retval":
                forwards[group.call, node.attr["index"].i] = node.input[0]
        for section in group.outside.values():
            for near, far in ((section.compute, section.receive), (section.send, section.compute)):
                forwards.update({(far, port): text for port, text in enumerate(nodes[near].input)})

    def follow(text):
        source = parse_input(text)
        return follow(forwards[source]) if source in forwards else source

    return {name: [follow(t) for t in node.input if t[0] != "^"] for name, node in nodes.items()}


def assert_same_dataflow(graph, encapsulation):
    check_edges(encapsulation.graph)
    for group in encapsulation.groups.values():
        check_edges(group.body)
    inlined = data_edges_after_inlining(encapsulation)
    for node in graph.node:
        assert inlined[node.name] == [s for s in map(parse_input, node.input) if s.port != CONTROL]


@each_variant
@pytest.mark.parametrize("path", case_files("encapsulate"))
def test_gives_tensorflows_grouping(path, variant):
    case, graph = read_case(path), load_graph(path.with_suffix(".pbtxt"))
    names = case["group_attribute"], case["outside_compilation_attribute"]
    encapsulation = variant.encapsulate(graph, *names)
    for group in case["groups"].values():
        group["outside"] = {label: sorted(nodes) for label, nodes in group["outside"].items()}
    assert grouping(encapsulation) == case["groups"]
    assert_same_dataflow(graph, encapsulation)


def node_with(**node_attrs):
    b = GraphBuilder()
    b.add("Tanh", "x", name="n", T=np.float32, **node_attrs)
    return b.graph.node[0]


@each_variant
@pytest.mark.parametrize(
    ("node_attrs", "outside_attr", "labels"),
    [
        ({}, OUTSIDE, (b"", b"")),
        ({GROUP: "a"}, OUTSIDE, (b"a", b"")),
        ({GROUP: "a", OUTSIDE: "h"}, OUTSIDE, (b"a", b"h")),
        ({GROUP: "a", OUTSIDE: ""}, OUTSIDE, (b"a", b"")),
        ({GROUP: "", OUTSIDE: "h"}, OUTSIDE, (b"", b"h")),
        ({GROUP: "a", OUTSIDE: "h"}, "", (b"a", b"")),
        ({GROUP + "x": "a"}, "", (b"", b"")),
    ],
)
def test_lookup_reads_labels_and_inserts_no_key(variant, node_attrs, outside_attr, labels):
    node = node_with(**node_attrs)
    assert variant.get_labels(node, GROUP, outside_attr) == labels
    assert node == node_with(**node_attrs)


@each_variant
@pytest.mark.parametrize(
    ("node_attrs", "message"),
    [
        ({GROUP: 1}, "'n': attr '_group' is of type int, expected string"),
        ({GROUP: "a", OUTSIDE: True}, "'n': attr '_outside' is of type bool"),
        ({OUTSIDE: "h"}, "'n' has the attr '_outside' but not the attr '_group'"),
        ({OUTSIDE: ""}, "'n' has the attr '_outside' but not the attr '_group'"),
    ],
)
def test_lookup_errors(variant, node_attrs, message):
    with pytest.raises(InvalidArgumentError, match=message):
        variant.get_labels(node_with(**node_attrs), GROUP, OUTSIDE)


def test_of_two_wrong_types_before_reports_the_group_and_after_the_first_in_the_map():
    node = node_with(**{GROUP: 1, OUTSIDE: 2})
    for variant, name in ((before, GROUP), (after, next(k for k in node.attr if k != "T"))):
        with pytest.raises(InvalidArgumentError, match=name):
            variant.get_labels(node, GROUP, OUTSIDE)


def test_of_two_equal_names_after_fills_only_the_group():
    node = node_with(**{GROUP: "a"})
    assert before.get_labels(node, GROUP, GROUP) == (b"a", b"a")
    assert after.get_labels(node, GROUP, GROUP) == (b"a", b"")


@pytest.mark.parametrize(
    ("variant", "outside_attr", "summaries"),
    [(before, OUTSIDE, 0), (before, "", 1), (after, "", 0)],
)
def test_only_before_summarizes_the_node_and_only_for_the_empty_name(
    monkeypatch, variant, outside_attr, summaries
):
    summarized = []
    monkeypatch.setattr(attrs, "summarize_node", summarized.append)
    variant.get_labels(node_with(), GROUP, outside_attr)
    assert len(summarized) == summaries


@st.composite
def labelled_graphs(draw):
    b, names = GraphBuilder(), []
    for _ in range(draw(st.integers(1, 10))):
        sources = st.lists(st.sampled_from(names), max_size=3) if names else st.just([])
        data = [name + draw(st.sampled_from(["", ":0", ":1"])) for name in draw(sources)]
        # "Op_0" is also the name of a node, which the call node then cannot have.
        labels = draw(st.lists(st.sampled_from(["", "a", "Op_0"]), max_size=2))
        marks = dict(zip((GROUP, OUTSIDE), labels, strict=False))
        names.append(b.add("Op", *data, *(f"^{name}" for name in draw(sources)), **marks))
    return b.graph


@settings(derandomize=True, deadline=None, max_examples=150)
@given(labelled_graphs())
def test_variants_agree_and_keep_every_data_edge(graph):
    original = GraphDef.FromString(graph.SerializeToString())
    results = [variant.encapsulate(graph, GROUP, OUTSIDE) for variant in VARIANTS]
    assert results[0] == results[1] == results[2]
    assert_same_dataflow(graph, results[0])
    assert graph == original


@settings(derandomize=True, deadline=None, max_examples=20)
@given(labelled_graphs())
def test_the_pass_makes_2n_plus_4e_queries(graph):
    queries = []

    def lookup(*arguments):
        queries.append(arguments)
        return after.get_labels(*arguments)

    Encapsulator(graph, GROUP, OUTSIDE, lookup).run()
    assert len(queries) == sum(2 + 4 * len(node.input) for node in graph.node)


def test_crossing_control_edges_attach_to_the_call_once():
    b, mark = GraphBuilder(), {GROUP: "f"}
    b.add("Op", name="start")
    b.add("Op", "start", "^start", name="a", **mark)
    b.add("Op", "start:0", "^a", "^start", name="b", **mark)
    b.add("Op", "b", "b", "^a", "^b", name="end")
    outer, groups = after.encapsulate(b.graph, GROUP, OUTSIDE)
    assert {node.name: node.input for node in outer.node} == {
        "start": [],
        "f": ["start", "^start"],
        "end": ["f", "f", "^f"],
    }
    assert {node.name: node.input for node in groups["f"].body.node} == {
        "start_0_arg": [],
        "a": ["start_0_arg"],
        "b": ["start_0_arg", "^a"],
        "b_0_retval": ["b"],
    }


@each_variant
@pytest.mark.parametrize(
    ("consumer", "marked", "message"),
    [
        ("Assign", "user", "'user' takes 'variable:0' by reference"),
        ("Identity", "variable", "'variable:0' is a reference"),
        ("Identity", "user", None),
    ],
)
def test_a_reference_crosses_only_when_read_as_a_value(variant, consumer, marked, message):
    b, marks = GraphBuilder(), {marked: {GROUP: "f"}}
    b.add("VariableV2", name="variable", dtype=np.float32, **marks.get("variable", {}))
    b.add(consumer, "variable", name="user", **marks.get("user", {}))
    if message is None:
        assert grouping(variant.encapsulate(b.graph, GROUP, ""))["f"]["args"] == ["variable:0"]
    else:
        with pytest.raises(InvalidArgumentError, match=message):
            variant.encapsulate(b.graph, GROUP, "")
