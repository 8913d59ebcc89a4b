"""set_diag on the CPU: TensorFlow's answers, unusual buffers, threads and forks."""

import multiprocessing
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import impl.set_diag
from impl.errors import InvalidArgumentError
from impl.set_diag import after, before, kernels, pool, sharding, tuned
from tests.impl.recorded import assert_tensor_matches, decode_tensor
from tests.impl.set_diag_cases import expected_result, random_operands, recorded

VARIANTS = {"before": before, "after": after, "tuned": tuned}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@pytest.fixture(params=VARIANTS)
def set_diag(request):
    return VARIANTS[request.param].set_diag


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setattr(pool, "THREADS", 2)


def test_the_default_is_after():
    assert impl.set_diag.set_diag is after.set_diag


@pytest.mark.parametrize("may_overwrite", [False, True])
@pytest.mark.parametrize("case", recorded("valid"))
def test_gives_tensorflows_answer(set_diag, case, may_overwrite):
    matrices = decode_tensor(case["input"])
    result = set_diag(matrices, decode_tensor(case["diagonal"]), may_overwrite=may_overwrite)
    assert_tensor_matches(result, case["output"])
    if may_overwrite:
        assert result is matrices
    else:
        assert_tensor_matches(matrices, case["input"])
        assert not np.shares_memory(result, matrices)


@pytest.mark.parametrize("case", recorded("invalid"))
def test_refuses_what_tensorflow_refuses(set_diag, case):
    with pytest.raises(InvalidArgumentError, match="shape"):
        set_diag(np.zeros(case["input_shape"]), np.zeros(case["diagonal_shape"]))


@seeded
@given(
    shape=st.lists(st.integers(0, 9), min_size=2, max_size=5),
    square=st.booleans(),
    dtype=st.sampled_from(["?", "i1", "f2", ml_dtypes.bfloat16, "f4", ">i4", "f8", "c8", "c16"]),
    may_overwrite=st.booleans(),
)
def test_variants_agree_bit_for_bit(shape, square, dtype, may_overwrite):
    matrices, diagonal = random_operands([*shape[:-1], shape[-2]] if square else shape, dtype)
    expected = expected_result(matrices, diagonal)
    for variant in VARIANTS.values():
        result = variant.set_diag(matrices.copy(), diagonal, may_overwrite=may_overwrite)
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        assert result.tobytes() == expected.tobytes()


@pytest.mark.usefixtures("two_threads")
@pytest.mark.parametrize("may_overwrite", [False, True])
@pytest.mark.parametrize(
    "shape",
    [
        *[(5249, 4, 4), (5250, 4, 4), (70001, 4, 4), (301, 61, 67), (3, 700, 501)],
        *[(1501, 1499), (2, 700_001), (700_001, 2), (9, 1000, 1000)],
        *[(3, side, side) for side in range(1, 10)],
    ],
    ids=str,
)
def test_every_path_gives_the_same_result(set_diag, shape, may_overwrite):
    matrices, diagonal = random_operands(shape, "f4")
    expected = expected_result(matrices, diagonal)
    assert set_diag(matrices, diagonal, may_overwrite=may_overwrite).tobytes() == expected.tobytes()


@seeded
@given(rows=st.integers(1, 9), columns=st.integers(1, 9), data=st.data())
def test_a_chunk_writes_its_own_range_and_no_more(rows, columns, data):
    matrices, diagonal = random_operands((3, rows, columns), "u4")
    start = data.draw(st.integers(0, matrices.size))
    stop = data.draw(st.integers(start, matrices.size))
    output, expected = np.zeros((2, matrices.size), "u4")
    expected[start:stop] = expected_result(matrices, diagonal).ravel()[start:stop]
    kernels.fuse_by_chunk(output, matrices.ravel(), diagonal.ravel(), rows, columns, start, stop)
    np.testing.assert_array_equal(output, expected)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(
        array.shape
    )


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "broadcast": lambda array: np.broadcast_to(array[0], array.shape),
    "read-only": read_only,
    "unaligned": unaligned,
}


@pytest.mark.parametrize("may_overwrite", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_buffer_that_cannot_be_forwarded_is_left_alone(set_diag, layout, may_overwrite):
    matrices, diagonal = map(LAYOUTS[layout], random_operands((3, 4, 5), "u4"))
    original = matrices.copy()
    result = set_diag(matrices, diagonal, may_overwrite=may_overwrite)
    np.testing.assert_array_equal(result, expected_result(original, diagonal))
    np.testing.assert_array_equal(matrices, original)
    assert result.flags.writeable


VIEWS = {
    "leading elements": lambda matrices: matrices.ravel()[:12].reshape(3, 4),
    "last rows": lambda matrices: matrices[::-1, -1],
    "own diagonal, reversed": lambda matrices: matrices.diagonal(0, 1, 2)[:, ::-1],
}


@pytest.mark.parametrize("may_overwrite", [False, True])
@pytest.mark.parametrize("view", VIEWS)
def test_the_diagonal_may_be_a_view_of_the_input(set_diag, view, may_overwrite):
    matrices = np.arange(48, dtype="u4").reshape(3, 4, 4)
    diagonal = VIEWS[view](matrices)
    expected = expected_result(matrices, diagonal)
    np.testing.assert_array_equal(
        set_diag(matrices, diagonal, may_overwrite=may_overwrite), expected
    )


def test_a_list_takes_the_inputs_type(set_diag):
    result = set_diag(np.zeros((2, 3), np.float32), [1, 2])
    np.testing.assert_array_equal(result, np.float32([[1, 0, 0], [0, 2, 0]]), strict=True)


def test_refuses_mixed_types_and_objects(set_diag):
    with pytest.raises(InvalidArgumentError, match="float32 but the diagonal is int32"):
        set_diag(np.zeros((2, 2), np.float32), np.zeros(2, np.int32))
    with pytest.raises(InvalidArgumentError, match="not object"):
        set_diag(np.zeros((2, 2), object), np.zeros(2, object))


def test_forwarding_allocates_no_buffer(set_diag):
    matrices, diagonal = random_operands((100_000, 4, 4), "f4")
    set_diag(matrices, diagonal, may_overwrite=True)
    tracemalloc.start()
    try:
        set_diag(matrices, diagonal, may_overwrite=True)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < diagonal.nbytes / 20


@pytest.mark.parametrize(("variant", "copies"), [(before, 1), (after, 0)])
def test_only_before_copies_a_forwarded_buffer(monkeypatch, variant, copies):
    calls = []
    monkeypatch.setattr(kernels, "copy", lambda *arguments: calls.append(arguments))
    variant.set_diag(*random_operands((2, 2), "f4"), may_overwrite=True)
    assert len(calls) == copies


@pytest.mark.usefixtures("two_threads")
@pytest.mark.parametrize(
    ("variant", "shape", "blocks"),
    [
        (before, (5250, 4, 4), 1),
        (after, (5249, 4, 4), 1),
        (after, (5250, 4, 4), 6),
        (after, (2, 10_500, 1), 2),  # the cost counts rows, not the diagonal's length
        (after, (1, 30_000, 1), 1),
    ],
)
def test_after_shards_from_21000_rows(monkeypatch, variant, shape, blocks):
    calls = []
    monkeypatch.setattr(kernels, "write_diagonals", lambda *arguments: calls.append(arguments))
    variant.set_diag(*random_operands(shape, "f4"))
    assert len(calls) == blocks


@pytest.mark.parametrize(
    ("units", "unit_cost", "threads", "size"),
    [
        (1_000_000, 40, 1, 1_000_000),
        (1_000_000, 40, 4, 62_500),  # four blocks for each thread
        (6000, 40, 2, 1000),  # the least block that costs 40,000
        (7000, 40, 2, 1167),  # seven blocks would leave a thread idle, so six
    ],
)
def test_block_sizes_follow_eigen(units, unit_cost, threads, size):
    assert sharding.block_size(units, unit_cost, threads) == size


@seeded
@given(units=st.integers(0, 50_000), cost=st.integers(1, 100_000), threads=st.integers(1, 64))
def test_blocks_cover_every_unit_once(units, cost, threads):
    blocks = []
    size = sharding.block_size(units, cost, threads)
    pool.run_blocks(lambda start, stop: blocks.append((start, stop)), units, size)
    starts, stops = zip(*sorted(blocks), strict=True)
    assert (*starts, units) == (0, *stops)


def meet_a_helper():
    """Two blocks that can finish only if they run at the same time."""
    barrier = threading.Barrier(2, timeout=20)
    pool.run_blocks(lambda start, stop: barrier.wait(), 2, 1)


@pytest.mark.usefixtures("two_threads")
def test_a_helpers_error_reaches_the_caller():
    barrier, caller = threading.Barrier(2, timeout=20), threading.current_thread()

    def fail_on_a_helper(start, stop):
        barrier.wait()
        if threading.current_thread() is not caller:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        pool.run_blocks(fail_on_a_helper, 2, 1)


def check_a_shared_batch(set_diag, batch=70_000):
    matrices, diagonal = random_operands((batch, 4, 4), "u4")
    assert np.array_equal(set_diag(matrices, diagonal), expected_result(matrices, diagonal))


@pytest.mark.usefixtures("two_threads")
def test_is_safe_from_several_threads(set_diag):
    with ThreadPoolExecutor(6) as callers:
        calls = [callers.submit(check_a_shared_batch, set_diag, 70_000 + n) for n in range(12)]
        assert [call.exception() for call in calls] == [None] * 12


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.usefixtures("two_threads")
def test_a_forked_child_gets_threads_of_its_own(set_diag):
    def use_the_pool():
        meet_a_helper()
        check_a_shared_batch(set_diag)

    use_the_pool()
    child = multiprocessing.get_context("fork").Process(target=use_the_pool, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_importing_the_benchmarks_starts_no_thread_and_exit_handlers_can_call():
    script = """
import atexit, threading, numpy, benchmarks.set_diag, impl.set_diag
print(threading.active_count())
matrices = numpy.zeros((9000, 4, 4), "f4")
atexit.register(lambda: print(impl.set_diag.set_diag(matrices, matrices[:, 0] + 1).sum()))
"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.stdout.split() == ["1", "36000.0"], done.stderr
