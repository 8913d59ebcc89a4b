"""Lanes, on tasks that only note who else is at work."""

import contextlib
import threading
import time

import pytest

from pairbench.measure.processes import room
from pairbench.measure.processes.lanes import Lanes


def run(tasks, count=3, crowded=False):
    return Lanes(count, range(count), lambda: crowded).run(tasks)


def test_lanes_work_at_once_on_different_cpus():
    meeting = threading.Barrier(3, timeout=20)

    def task(lane):
        cpu = lane.claim(0)
        meeting.wait()
        yield cpu

    assert sorted(run([task] * 3)) == [0, 1, 2]


@pytest.mark.parametrize("crowded", [False, True])
def test_nothing_else_works_while_one_has_the_whole_machine(crowded):
    working = []

    def company():
        working.append(None)
        time.sleep(0.002)
        count = len(working)
        working.pop()
        return count

    def shared(lane):
        count = company()
        yield count if crowded else 1

    def alone(lane):
        with lane.whole_machine(), lane.whole_machine():
            yield company()

    assert list(run([shared, alone, shared] * 10, crowded=crowded)) == [1] * 30


def test_closing_starts_no_further_task():
    begun = []

    def task(lane):
        begun.append(time.sleep(0.01))
        yield

    with contextlib.closing(run([task] * 1000)) as results:
        next(results)
    assert len(begun) < 1000


def test_a_lanes_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(run([lambda lane: [1 / 0]]))


@pytest.mark.parametrize(
    ("files", "lanes"),
    [
        ({"cpu.max": "max 100000", "memory.max": "max"}, 8),
        ({"cpu.max": "250000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"memory.max": str(9 << 30), "memory.stat": f"anon {2 << 30}\nfile {6 << 30}\n"}, 3),
    ],
)
def test_a_containers_limits_bound_the_lanes(tmp_path, monkeypatch, files, lanes):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(room, "_GROUP", tmp_path)
    memory = room.psutil.virtual_memory()._replace(available=1 << 40)
    monkeypatch.setattr(room.psutil, "virtual_memory", lambda: memory)
    assert room.lanes(8) == lanes
