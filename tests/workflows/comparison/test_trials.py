"""An edited benchmark is measured in both versions, on a fake clock."""

import pytest

from pairbench.errors import UserError
from pairbench.records.progress import Silent
from pairbench.records.settings import Options, Shard
from pairbench.records.suite import Suite, Trouble
from pairbench.workflows.comparison.comparison import compare
from pairbench.workflows.comparison.exit_codes import exit_code
from pairbench.workflows.comparison.journal import Journal
from tests.support.fake_engine import FakeEngine, benchmark, discovery, plan

NO, SKIP = Trouble(reason="no"), Trouble(reason="not here", skipped=True)
SUITE = [benchmark("m.time_a"), benchmark("m.time_b")]


@pytest.fixture
def judge(tmp_path):
    for copy in ("old", "new"):
        (tmp_path / copy).mkdir()
        (tmp_path / copy / "m.py").write_text(f"def time_a(): {copy}\ndef time_b(): pass")

    def run(old, new, journal=None, **options):
        """`old` and `new` are that version's values on base and on head."""

        def value(target):
            values = {"old": old, "new": new}[target.suite.folder.name]
            return values[target.build.executable == "head"] if target.case.id == "m.time_a" else 1

        fields = {
            "old_suite": Suite(folder=tmp_path / "old"),
            "options": Options(seed=1, **options),
        }
        return compare(
            FakeEngine(SUITE, value), plan(tmp_path / "new", **fields), Silent(), journal
        )

    return run


@pytest.mark.parametrize(
    ("old", "new", "verdict", "copy", "code"),
    [
        ((1, 1), (3, 3), "same", "head", 0),
        ((1, 3), (1, 1), "worse", "base", 1),
        ((1, 3), (2, 1), "worse", "base", 1),
        ((1, 1), (1, 3), "worse", "head", 1),
        ((1, NO), (1, 1), "same", "head", 0),
        ((NO, NO), (1, 1), "same", "head", 0),
        ((1, 1), (NO, 3), "same", "base", 0),
        ((1, NO), (NO, 3), "worse", "own", 1),
        ((NO, NO), (NO, 1), "new", "head", 0),
        ((1, 1), (SKIP, SKIP), "skipped", "own", 4),
        ((1, 1), (NO, NO), "failed", "head", 3),
        ((NO, NO), (NO, NO), "failed", "head", 0),
    ],
)
def test_which_version_stands_for_the_case(judge, old, new, verdict, copy, code):
    run = judge(old, new, strict=True, ignore_broken=True)
    edited, other = run.cases
    assert (edited.verdict, edited.suite_copy, exit_code(run)) == (verdict, copy, code)
    assert "edited" in edited.notes[0]
    assert (other.verdict, other.notes) == ("same", [])


def test_both_versions_share_the_promise_in_every_shard(judge):
    runs = [judge((1, 1), (1, 1), shard=shard) for shard in (None, Shard(1, 2), Shard(2, 2))]
    assert [run.rule.family for run in runs] == [3, 3, 3]


def test_resuming_does_not_mix_the_versions_rounds(judge, tmp_path):
    path = tmp_path / "run.json"
    first = judge((1, 3), (1, 1), Journal(path)).cases[0]
    again = judge((1, 3), (1, 1), Journal(path, resume=True)).cases[0]
    assert (again.verdict, again.rounds) == ("worse", first.rounds)


class ByCopy(FakeEngine):
    def discover(self, build, suite, side):
        return self._suite(suite.folder.name)


def with_copies(folder, find):
    old = Suite(folder=folder / "old")
    return compare(ByCopy(find), plan(folder / "new", old_suite=old), Silent())


def test_a_fault_in_bases_copy_stops_nothing(judge, tmp_path):
    def find(copy):
        if copy == "old":
            raise UserError("it imports the checkout")
        return discovery(SUITE)

    run = with_copies(tmp_path, find)
    assert exit_code(run) == 0
    assert "it imports the checkout" in run.notes[0]


def test_a_label_is_gone_only_where_the_code_was_edited(judge, tmp_path):
    def find(copy):
        names = ("m.time_a", "m.time_b")
        return discovery([benchmark(name, ("path",), ((copy,),)) for name in names])

    gone = [case.id for case in with_copies(tmp_path, find).cases if case.verdict == "gone"]
    assert gone == ["m.time_a(old)"]
