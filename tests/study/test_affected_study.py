"""The study of `--affected`: what it times, what it counts as missed, and its page."""

from types import SimpleNamespace

import pytest

from pairbench.workflows.comparison.affected import SAME_BUILDS, UNREACHED
from study.affected.records import Clocked, Findings
from study.affected.replay import Replay
from study.affected.tables import tables

COMMITS = ["same 0", "edit 1", "same 2", "edit 3", "edit 4", "same 5", "edit 6"]


@pytest.fixture
def replay(tmp_path, monkeypatch):
    """A gate takes 1 s, or 5 s where it has to trace. The plain one finds `edit 3` worse."""
    traces = tmp_path / "traces"

    def gate(self, base, head, *flags):
        if head.startswith("same"):
            return 1.0, [SimpleNamespace(id="a", verdict="untouched", reason=SAME_BUILDS)]
        seconds = 1.0 if traces.exists() else 5.0
        traces.mkdir(exist_ok=True)
        verdict = "untouched" if flags else "worse" if head == "edit 3" else "same"
        return seconds, [SimpleNamespace(id="a", verdict=verdict, reason=UNREACHED)]

    steps = list(zip(["start", *COMMITS], COMMITS, strict=False))
    monkeypatch.setattr(Replay, "steps", lambda self, count: steps)
    monkeypatch.setattr(Replay, "_gate", gate)
    return Replay(SimpleNamespace(state_dir=tmp_path), [])


def test_every_commit_is_timed_with_and_without_traces(replay):
    rows = list(replay.clock(len(COMMITS), every=1, plain_every=4, seed=0))

    assert [row.kept for row in rows] == [1.0] * len(COMMITS)
    assert [row.unkept for row in rows] == [None if "same" in each else 5.0 for each in COMMITS]


def test_the_plain_gate_may_fall_on_any_commit_whose_builds_differ(replay):
    runs = [
        list(replay.clock(len(COMMITS), every=3, plain_every=2, seed=seed)) for seed in range(8)
    ]
    samples = {tuple((row.commit, *row.missed) for row in rows if row.plain) for rows in runs}

    assert samples == {(("edit 1",), ("edit 4",)), (("edit 3", "a"), ("edit 6",))}


def test_the_page_gives_shares_of_asvs_time_and_the_patterns():
    rows = [
        Clocked("a", 7, True, 1.0),
        Clocked("b", 7, False, 2.0, 6.5, 20.0),
        Clocked("c", 7, False, 3.0),
    ]
    page = tables([Findings("lib", patterns={"times": ["x|y"]}, clocked=rows, asv_seconds=[50.0])])

    assert "| lib | 7 | 3 | 50 s | 2.0 s (0.040) | 5.0 s (0.100) | 1 | 20.0 s (0.400) | 0 |" in page
    assert "`-b 'x|y'`" in page
