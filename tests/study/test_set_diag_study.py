"""The set_diag study's arithmetic and chart, which need neither torch nor TensorFlow."""

import numpy as np
import pytest

from impl.set_diag import kernels
from study.set_diag import chart, contenders, measure


def test_speeds_follow_the_paired_ratios_and_the_faster_copy_is_the_limit(tmp_path):
    cost = {name: 2.0 for name in chart.STYLES if name != "limit"}
    cost |= {"tuned": 1.0, contenders.COPIES[0]: 0.9, contenders.COPIES[1]: 0.8}
    rounds = {name: [seconds * drift for drift in (1, 2, 9)] for name, seconds in cost.items()}
    result = measure.summarize(measure.Batch("float32", 32, 4), 4 * 10**9, rounds)
    assert result.tuned_speed_over["limit"] == pytest.approx(0.8)
    assert result.gigabytes_per_second["limit"] == pytest.approx(2.5)
    assert result.gigabytes_per_second["torch"] == pytest.approx(1)

    chart.draw([result], (32,), 2, tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_every_round_calls_each_contender_once():
    log = []
    measure.interleave({name: lambda name=name: log.append(name) for name in "abc"}, deadline=0)
    assert [sorted(log[start : start + 3]) for start in range(0, len(log), 3)] == [list("abc")] * 3


def test_the_baselines_do_their_whole_job():
    matrices = np.arange(8, dtype=np.float32).reshape(2, 2, 2)
    result = contenders.numpy_set_diag(matrices, -np.ones((2, 2), np.float32))
    assert result.ravel().tolist() == [-1, 1, 2, -1, -1, 5, 6, -1]
    np.testing.assert_array_equal(contenders.threaded_copy(kernels.copy, matrices), matrices)
