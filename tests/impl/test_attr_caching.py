import random
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks._graphs import INT, counted_loop, nested_loops
from impl import attr_caching
from impl.attr_caching import after, before, map_lookup, tuned
from impl.graph import (
    GraphBuilder,
    InvalidArgumentError,
    NotFoundError,
    StatusError,
    UnimplementedError,
    load_graph,
)
from tests.impl.recorded import assert_tensors_match, case_files, decode_tensor, read_case

VARIANTS = [before, after, tuned, map_lookup]
each_variant = pytest.mark.parametrize("variant", VARIANTS, ids=lambda m: m.__name__.split(".")[-1])


class Shuffled(deque):
    def __init__(self, seed):
        super().__init__()
        self.rng = random.Random(seed)

    def popleft(self):
        self.rotate(self.rng.randrange(len(self)))
        return super().popleft()


class Stack(deque):
    def popleft(self):
        return self.pop()


def recorded_runs(variant, path):
    """Yield an executor, feeds and the record for each run that succeeds; check the others."""
    case, graph = read_case(path), load_graph(path.with_suffix(".pbtxt"))
    for run in case["runs"]:
        feeds = {name: decode_tensor(value) for name, value in run["feeds"].items()}
        if "error" in run:
            with pytest.raises(StatusError) as caught:
                variant.Executor(graph, case["fetches"], feeds).run(feeds)
            assert type(caught.value).__name__ == f"{run['error']}Error"
        else:
            yield variant.Executor(graph, case["fetches"], feeds), feeds, run


@each_variant
@pytest.mark.parametrize("path", case_files("executor"))
def test_gives_tensorflows_values_and_execution_counts(path, variant):
    graph = load_graph(path.with_suffix(".pbtxt"))
    for executor, feeds, run in recorded_runs(variant, path):
        values, live = executor.trace(feeds)
        assert_tensors_match(values, run["values"])
        counts = Counter()
        for node in graph.node:
            counts[node.op] += live[node.name]
            if node.op == "Enter" and node.attr["is_constant"].b:
                counts["constant_Enter"] += live[node.name]
        assert {op: counts[op] for op in run["live_executions"]} == run["live_executions"]


@pytest.mark.parametrize("path", case_files("executor"))
def test_order_of_the_ready_queue_does_not_matter(path):
    for executor, feeds, run in recorded_runs(after, path):
        for ready in (Stack(), Shuffled(0), Shuffled(1), Shuffled(2)):
            assert_tensors_match(executor.run(feeds, ready), run["values"])


# A program adds to a running total: a term, a loop of programs, or a choice between two.
programs = st.recursive(
    st.tuples(st.just("add"), st.integers(0, 2)),
    lambda inner: st.one_of(
        st.tuples(st.just("loop"), st.integers(0, 3), st.integers(1, 3), inner),
        st.tuples(st.just("if_odd"), inner, inner),
        st.tuples(st.just("then"), inner, inner),
    ),
    max_leaves=6,
)


def interpret(program, total, terms):
    match program:
        case ("add", term):
            return total + terms[term]
        case ("loop", trips, _, body):
            for _ in range(trips):
                total = interpret(body, total, terms)
            return total
        case ("if_odd", odd, even):
            return interpret(odd if total % 2 else even, total, terms)
        case ("then", first, second):
            return interpret(second, interpret(first, total, terms), terms)


def build(b, program, total, terms):
    match program:
        case ("add", term):
            return b.add("AddV2", total, terms[term], T=INT)
        case ("loop", trips, window, body):
            limit = b.constant(trips, INT, f"^{total}")
            return counted_loop(b, limit, total, terms, lambda *x: build(b, body, *x), window)
        case ("if_odd", odd, even):
            one, two = (b.constant(value, INT, f"^{total}") for value in (1, 2))
            is_odd = b.add("Equal", b.add("FloorMod", total, two, T=INT), one, T=INT)
            switch = b.add("Switch", total, is_odd, T=INT)
            sides = [
                build(b, side, b.add("Identity", f"{switch}:{port}", T=INT), terms)
                for port, side in enumerate((even, odd))
            ]
            return b.add("Merge", *sides, T=INT, N=2)
        case ("then", first, second):
            return build(b, second, build(b, first, total, terms), terms)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(programs, st.lists(st.integers(-9, 9), min_size=4, max_size=4), st.integers(0, 99))
def test_variants_agree_with_python_on_random_loops_and_branches(program, numbers, seed):
    b = GraphBuilder()
    feeds = {b.placeholder(f"x{i}", INT): number for i, number in enumerate(numbers)}
    start, *terms = feeds
    result = build(b, program, start, terms)
    expected = [interpret(program, numbers[0], numbers[1:])]
    executors = [variant.Executor(b.graph, [result], feeds) for variant in VARIANTS]
    traces = [executor.trace(feeds) for executor in executors]
    assert all(trace == (expected, traces[0].live_executions) for trace in traces)
    assert all(executor.run(feeds, Shuffled(seed)) == expected for executor in executors)


@pytest.mark.parametrize("window", [1, 2, 5])
def test_open_iterations_never_exceed_the_window(window):
    b = GraphBuilder()

    def slow_step(total, _):
        for _ in range(30):
            total = b.add("Identity", total, T=INT)
        return total

    result = counted_loop(b, b.constant(20, INT), b.constant(7, INT), [], slow_step, window)
    open_counts = []

    class Watching(deque):
        def append(self, task):
            open_counts.append(len(task[1].frame.iterations))
            super().append(task)

    assert after.Executor(b.graph, [result]).run({}, Watching()) == [7]
    assert max(open_counts) == window


def test_threads_share_an_executor():
    graph, fetches, feeds = nested_loops(4)
    executor = attr_caching.Executor(graph, fetches, feeds)
    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(lambda n: executor.run({"trips": n})[0], range(40)))
    assert totals == [6 * n for n in range(40)]


def first_enter(graph):
    return next(node for node in graph.node if node.op == "Enter")


@pytest.mark.parametrize("error", [NotFoundError, InvalidArgumentError])
def test_bad_is_constant_fails_the_run_before_and_the_setup_after(error):
    graph, fetches, feeds = nested_loops(1)
    enter = first_enter(graph)
    if error is NotFoundError:
        del enter.attr["is_constant"]
    else:
        enter.attr["is_constant"].i = 1
    executor = before.Executor(graph, fetches, feeds)
    with pytest.raises(error, match=enter.name):
        executor.run(feeds)
    for variant in (after, tuned):
        with pytest.raises(error, match=enter.name):
            variant.Executor(graph, fetches, feeds)


def test_only_before_reads_is_constant_while_running():
    graph, fetches, feeds = nested_loops(3)
    executors = [variant.Executor(graph, fetches, feeds) for variant in (before, after)]
    del first_enter(graph).attr["is_constant"]
    assert executors[1].run(feeds) == [60]
    with pytest.raises(NotFoundError):
        executors[0].run(feeds)


def test_window_must_be_positive():
    b = GraphBuilder()
    result = counted_loop(b, b.constant(2, INT), b.constant(0, INT), [], lambda t, _: t, window=0)
    with pytest.raises(InvalidArgumentError, match="parallel_iterations"):
        after.Executor(b.graph, [result]).run()


def test_merge_waits_for_control_inputs_dead_or_live():
    b = GraphBuilder()
    switch = b.add("Switch", b.constant(1, INT), b.constant(False, bool), T=INT)
    dead = b.add("Identity", f"{switch}:1", T=INT)
    merge = b.add("Merge", dead, b.constant(5, INT), f"^{dead}", f"^{switch}", T=INT, N=2)
    assert after.Executor(b.graph, [merge, f"{merge}:1"]).run() == [5, 1]


def test_a_fed_tensor_cuts_off_what_computes_it():
    b = GraphBuilder()
    negated = b.add("Neg", b.placeholder("unfed", INT), T=INT)
    b.add("Unsupported", negated)
    flag = b.placeholder("flag", bool)
    result = b.add("Square", negated, f"^{flag}", T=INT)
    executor = after.Executor(b.graph, [result, negated], [f"{negated}:0", flag])
    assert executor.run({negated: 3, flag: True}) == [9, 3]


def test_changing_a_fetched_value_does_not_change_the_next_run():
    b = GraphBuilder()
    executor = after.Executor(b.graph, [b.constant([1, 2], INT)])
    executor.run()[0][:] = 0
    assert executor.run()[0].tolist() == [1, 2]


def enter(b, frame="f"):
    return b.add("Enter", "x", name="inside", T=INT, frame_name=frame, is_constant=False)


@pytest.mark.parametrize(
    ("add_fetch", "error", "message"),
    [
        (lambda b: b.add("Conv2D", "x", name="n"), UnimplementedError, "'n'.*'Conv2D'"),
        (lambda b: b.add("Sqrt", "x", name="n", T=INT), UnimplementedError, "'n'.*DT_INT32"),
        (lambda b: b.add("Neg", "x", name="n"), NotFoundError, "'T'.*n = Neg"),
        (lambda b: b.add("Neg", "x", name="n", T=np.float32), InvalidArgumentError, "'n'.*DT_FL"),
        (lambda b: b.add("Sub", "x", name="n", T=INT), InvalidArgumentError, "'n': Sub takes"),
        (lambda b: b.add("Neg", "y", name="n", T=INT), InvalidArgumentError, "'n': input 'y'"),
        (lambda b: b.add("Neg", "n", name="n", T=INT), InvalidArgumentError, "'n'.*cycle"),
        (lambda b: b.add("Exit", "x", name="n", T=INT), InvalidArgumentError, "'n'.*outside"),
        (lambda b: b.add("Sub", "x", enter(b), name="n", T=INT), InvalidArgumentError, "'n'.*fram"),
        (enter, InvalidArgumentError, "'inside'.*inside a loop"),
        (lambda b: b.placeholder("n", INT), InvalidArgumentError, "'n' must be fed"),
        (lambda b: "x:1", InvalidArgumentError, "'x' has no output 1"),
        (lambda b: "y", InvalidArgumentError, "cannot fetch 'y:0'"),
    ],
)
def test_setup_names_the_node_at_fault(add_fetch, error, message):
    b = GraphBuilder()
    b.placeholder("x", INT)
    with pytest.raises(error, match=message):
        after.Executor(b.graph, [add_fetch(b)], ["x"])


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({}, r"fed \['p:0'\], not \[\]"),
        ({"p": True}, r"'p:0'.*shape is \[-1\]"),
        ({"p": [[True], []]}, "cannot feed 'p:0'"),
        ({"p": [True, False]}, "'switch'.*predicate"),
    ],
)
def test_a_run_refuses_bad_feeds(feeds, message):
    b = GraphBuilder()
    b.placeholder("p", bool)
    b.graph.node[0].attr["shape"].shape.dim.add(size=-1)
    b.add("Switch", b.constant(1, INT), "p", name="switch", T=INT)
    with pytest.raises(InvalidArgumentError, match=message):
        after.Executor(b.graph, ["switch"], ["p"]).run(feeds)
