import subprocess

from study.bisect.__main__ import next_turn, summarize
from study.bisect.subject import CULPRITS, create
from study.bisect.tools import Result


def result(tool, named=((4, 5),)):
    return Result(tool=tool, trial=0, culprit=5, named=list(named), seconds=10)


def test_each_benchmark_slows_down_at_its_own_commit(tmp_path):
    hashes = create(tmp_path / "project")
    for trial in (0, 19):
        for position, units in ((CULPRITS[trial] - 1, 100), (CULPRITS[trial], 108)):
            command = ["git", "show", f"{hashes[position]}:subject/work.py"]
            source = subprocess.check_output(command, cwd=tmp_path / "project", text=True)
            assert f"def work_{trial}():\n    for _ in range({units}):" in source


def test_only_the_culprit_alone_counts_as_exact():
    answers = [[(4, 5)], [(3, 5)], [(4, 5), (8, 9)], [(5, 6)], []]
    figures = summarize([result("asv", named) for named in answers])["tools"]["asv"]
    assert (figures["trials"], figures["exact"], figures["blamed_another"]) == (5, 1, 2)


def test_asv_gets_the_time_that_pairbench_does_not_need():
    assert next_turn([result("pairbench")], 300) == ("asv", 0)
    assert next_turn([result("pairbench")], 150) == ("pairbench", 1)
    assert next_turn([result("pairbench"), result("asv")] * 20, 300) is None
