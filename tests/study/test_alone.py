import pytest

from study.alone import sides
from study.alone.__main__ import Alone, agreement, estimate
from study.trials.records import Outcome


def test_the_ratio_alone_has_student_s_interval():
    alone = estimate("", [1, 1, 1], [1.9, 2.0, 2.1])
    assert (alone.ratio, *alone.interval) == pytest.approx((1.998, 1.5, 2.662), abs=0.001)


@pytest.mark.parametrize(
    ("paired", "said"),
    [((1.8, 1.95), "yes"), ((0.9, 1.1), "no"), (None, "no"), ((0.9, 2.0), "too wide to tell")],
)
def test_only_narrow_intervals_that_overlap_agree(paired, said):
    assert agreement(Outcome(verdict="worse", interval=paired), Alone("", 2, (1.9, 2.1))) == said


def test_working_sets_lie_around_this_machine_s_caches(tmp_path):
    for index, (level, size) in enumerate([(1, "32K"), (2, "512K"), (3, "8192K")]):
        (tmp_path / f"index{index}").mkdir()
        (tmp_path / f"index{index}/level").write_text(f"{level}\n")
        (tmp_path / f"index{index}/size").write_text(f"{size}\n")
    found = sides.working_sets(tmp_path)
    assert [size >> 10 for size in found.values()] == [256, 512, 1024, 2048, 4096, 8192, 16384]
