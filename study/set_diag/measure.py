"""Time the contenders in turn, and reduce the rounds to ratios."""

import random
import statistics
import time
import timeit
import tracemalloc
from functools import partial
from typing import NamedTuple

import numpy as np

from impl.set_diag import before, tuned
from impl.set_diag.operands import Array
from study.set_diag.contenders import COPIES, Call, contenders

MIB = 1 << 20
MIN_ROUNDS = 3
# Idle threads of OpenMP and Eigen spin for a while, which would slow the next contender.
SETTLE_SECONDS = 0.01

Rounds = dict[str, list[float]]  # for each contender, the seconds that a call took in each round


class Batch(NamedTuple):
    """A batch of square matrices of at least this size."""

    dtype: str
    mebibytes: int
    side: int


class CopyResult(NamedTuple):
    batch: Batch
    gigabytes_per_second: dict[str, float]  # of output, for each contender and for "limit"
    tuned_speed_over: dict[str, float]
    seconds: Rounds


class ForwardedResult(NamedTuple):
    shape: tuple[int, ...]
    nanoseconds_per_diagonal_element: float
    peak_bytes_allocated: int


class TinyResult(NamedTuple):
    shape: tuple[int, ...]
    forwarded: bool
    tuned_speed_over_before: float


def measure_copying(batch: Batch, seconds: float) -> CopyResult:
    """All contenders on one batch, for about `seconds`."""
    deadline = time.monotonic() + seconds
    count = -(-batch.mebibytes * MIB // (batch.side**2 * np.dtype(batch.dtype).itemsize))
    matrices, diagonal = _operands((count, batch.side, batch.side), batch.dtype)
    rounds = interleave(contenders(matrices, diagonal), deadline, settle=SETTLE_SECONDS)
    return summarize(batch, matrices.nbytes, rounds)


def summarize(batch: Batch, output_bytes: int, rounds: Rounds) -> CopyResult:
    """Speeds that follow from the paired ratios, so that a slow spell moves them all alike."""
    ratios = {name: speed_over(rounds["tuned"], times) for name, times in rounds.items()}
    ratios["limit"] = min(ratios[name] for name in COPIES)
    tuned_speed = output_bytes / statistics.median(rounds["tuned"]) / 1e9
    speeds = {name: tuned_speed / ratio for name, ratio in ratios.items()}
    return CopyResult(batch, speeds, ratios, rounds)


def measure_forwarded(shape: tuple[int, ...], seconds: float) -> ForwardedResult:
    """`tuned` in place: its time for each element of the diagonal, and what it allocates."""
    matrices, diagonal = _operands(shape, "float32")
    call = partial(tuned.set_diag, matrices, diagonal, may_overwrite=True)
    call()
    times = interleave({"tuned": call}, time.monotonic() + seconds)["tuned"]
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return ForwardedResult(shape, statistics.median(times) / diagonal.size * 1e9, peak)


def measure_tiny(shape: tuple[int, ...], forwarded: bool, seconds: float) -> TinyResult:
    """`tuned` against `before`, where the call is all the cost."""
    operands = _operands(shape, "float32")
    calls: dict[str, Call] = {
        name: partial(variant.set_diag, *operands, may_overwrite=forwarded)
        for name, variant in {"before": before, "tuned": tuned}.items()
    }
    for call in calls.values():
        call()
    rounds = interleave(calls, time.monotonic() + seconds, number=100)
    return TinyResult(shape, forwarded, speed_over(rounds["tuned"], rounds["before"]))


def interleave(
    calls: dict[str, Call], deadline: float, number: int = 1, settle: float = 0
) -> Rounds:
    """Time each call once a round, in a new random order, until the deadline."""
    rounds: Rounds = {name: [] for name in calls}
    done = 0
    while done < MIN_ROUNDS or time.monotonic() < deadline:
        for name in random.sample(list(calls), len(calls)):
            if settle:
                time.sleep(settle)
            rounds[name].append(timeit.timeit(calls[name], number=number) / number)
        done += 1
    return rounds


def speed_over(ours: list[float], theirs: list[float]) -> float:
    """How many times faster we are: the median of the ratios within each round."""
    return statistics.median(their / our for our, their in zip(ours, theirs, strict=True))


def _operands(shape: tuple[int, ...], dtype: str) -> tuple[Array, Array]:
    diagonal = np.random.default_rng(0).random((*shape[:-2], min(shape[-2:]))).astype(dtype)
    return np.ones(shape, dtype), diagonal
