"""Memory is made ready as the last call's peak says."""

import mmap
import os
import sys

import pytest

from pairbench.measure.processes import reserve

SIZE = 64 << 20


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_as_much_is_used_as_the_last_call_freed(monkeypatch):
    used, use = [], reserve._use
    monkeypatch.setattr(reserve, "_use", lambda size: (used.append(size), use(size)))
    own = reserve.Reserve([os.getpid()])
    with own.ready(), mmap.mmap(-1, SIZE) as memory:
        memory[::4096] = bytes(SIZE // 4096)
    used.clear()
    for _ in range(2):
        with own.ready():
            pass
    assert used[0] == pytest.approx(SIZE, rel=0.1)
    assert sum(used[1:]) < SIZE / 10


def test_a_process_that_has_ended_is_no_error():
    reached = []
    with reserve.Reserve([-1]).ready():
        reached.append(True)
    assert reached
