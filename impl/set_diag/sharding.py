"""ParallelFor as TensorFlow has it: Eigen's cost model decides whether and how to split."""

from functools import partial

from impl.set_diag import kernels, pool
from impl.set_diag.operands import Array

# In cycles, from Eigen's TensorCostModel.h.
STARTUP_COST = 100_000
COST_PER_THREAD = 100_000
COST_PER_BLOCK = 40_000
COST_PER_BYTE_COPIED = 2 * 11 / 64  # a load and a store, each 11 cycles for a cache line

# From Eigen's ThreadPoolDevice::parallelFor.
MAX_BLOCKS_PER_THREAD = 4
EFFICIENCY_SLACK = 0.01


def parallel_for(units: int, unit_cost: float, work: pool.Work) -> None:
    """Run `work` over range(units), on as many threads as its cost in cycles justifies."""
    pool.run_blocks(work, units, block_size(units, unit_cost, pool.THREADS))


def threaded_copy(output: Array, source: Array) -> None:
    """Eigen's assignment on a thread pool. It moves every byte, even onto itself."""
    work = partial(kernels.copy, output, source)
    parallel_for(source.size, source.itemsize * COST_PER_BYTE_COPIED, work)


def block_size(units: int, unit_cost: float, threads: int) -> int:
    """How many units go in one block: all of them where a second thread would not pay."""
    useful_threads = int((units * unit_cost - STARTUP_COST) / COST_PER_THREAD + 0.9)
    if units <= 1 or threads == 1 or useful_threads <= 1:
        return units
    finest = _divide_up(units, MAX_BLOCKS_PER_THREAD * threads)
    return _coarsen(min(units, max(finest, int(COST_PER_BLOCK / unit_cost))), units, threads)


def _coarsen(size: int, units: int, threads: int) -> int:
    """Grow the blocks, up to double, while that leaves about as many threads busy."""
    largest = min(units, 2 * size)
    blocks = _divide_up(units, size)
    best = _busy_share(blocks, threads)
    while best < 1 and blocks > 1:
        coarser = _divide_up(units, blocks - 1)
        if coarser > largest:
            break
        blocks = _divide_up(units, coarser)
        share = _busy_share(blocks, threads)
        if share + EFFICIENCY_SLACK >= best:
            size, best = coarser, max(best, share)
    return size


def _busy_share(blocks: int, threads: int) -> float:
    return blocks / (_divide_up(blocks, threads) * threads)


def _divide_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
