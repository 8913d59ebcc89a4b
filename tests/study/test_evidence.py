import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from msgspec.structs import replace

from study.evidence import alone, findings, listing, pace, page, plan
from study.trials import records
from study.trials.records import Outcome, Result, StudyError, Trial

LISTED = listing.read(listing.EXAMPLE)
CHANGE = replace(LISTED.changes[0], covered="hot", direction="better")


def trials(study):
    return [trial for trial, _ in plan.STUDIES[study](LISTED)]


def said(verdict, ratio, width=0.005):
    return Outcome(verdict=verdict, ratio=ratio, interval=(ratio - width, ratio + width))


def runs_of_change(forward, back, truth):
    both = zip(plan.trials_of(CHANGE), (forward, back, truth), strict=True)
    return [Result(trial=trial, seconds=1, cases=cases) for trial, cases in both]


def timed(part, seconds, number=0, tool="pairbench", **more):
    entry = LISTED.affected[0]
    trial = Trial(
        suite=entry.project, part=part, tool=tool, change=entry.commit[:10], number=number
    )
    return Result(trial=trial, seconds=seconds, cases={}, **more)


def test_the_settings_plan_as_many_runs_as_the_targets_need():
    clean = trials("clean")
    ours = Counter(trial.load for trial in clean if trial.tool == "pairbench")
    theirs = Counter(trial.tool for trial in clean if trial.tool != "pairbench")
    assert ours == {"quiet": 50, "busy": 50}
    assert (theirs.total(), set(theirs)) == (20, {"asv", "pytest-benchmark"})
    assert Counter(trial.part for trial in trials("affected"))["cold"] == 30
    every = [trial for study in plan.STUDIES for trial in trials(study)]
    assert len(set(every)) == len(every)


def test_every_clean_suite_meets_both_loads_with_both_tools():
    met = {(trial.suite, trial.load, trial.tool == "pairbench") for trial in trials("clean")}
    assert len(met) == 4 * len(LISTED.clean)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("among =", "amongst =", "amongst"),
        (CHANGE.commit, "main", "commit"),
        ("[projects.first]", "[projects.other]", "projects.first"),
        ("[settings]", "[settings", "cannot read"),
    ],
)
def test_a_faulty_list_is_refused(tmp_path, old, new, complaint):
    (tmp_path / "list.toml").write_text(listing.EXAMPLE.read_text().replace(old, new))
    with pytest.raises(StudyError, match=complaint):
        listing.read(tmp_path / "list.toml")


def test_cases_are_taken_by_hash_and_the_covered_ones_are_never_crowded_out():
    # The hashes of d, c, b and a begin with 18, 2e, 3e and ca.
    assert listing.first_by_hash("abcd", 3) == ["d", "c", "b"]
    settings = replace(LISTED.settings, other_cases=2)
    assert listing.cases_of_change(CHANGE, [*"abcd", "hot"], settings) == ["hot", "d", "c"]
    with pytest.raises(StudyError, match="hot"):
        listing.cases_of_change(CHANGE, ["a"], settings)


def test_the_long_run_cancels_a_drift():
    order = []

    def process(side):
        order.append(side)
        return {"slower": 1.01 ** len(order) * (1 + 0.1 * side)}

    cases = alone.long_run(process, seconds=20, clock=lambda: len(order))
    # The median lies between two ratios, which are one step of the drift to either side.
    assert cases["slower"].ratio == pytest.approx(1.1 * (1.01 + 1 / 1.01) / 2)


def test_the_long_run_withstands_a_slow_spell_and_drops_a_case_that_once_failed():
    order = []

    def process(side):
        order.append(side)
        level = 2 if len(order) == 6 else 1
        found = {"slower": level * (1 + 0.1 * side), "slightly": level * (1 + 0.02 * side)}
        found["noisy"] = 1 + side * (len(order) % 2 - 0.3)
        return found | ({} if len(order) == 7 else {"flaky": 1})

    cases = alone.long_run(process, seconds=20, clock=lambda: len(order))
    assert order == [0, 1, 1, 0] * 5
    assert cases["slower"].ratio == pytest.approx(1.1)
    assert cases["slower"].interval == pytest.approx((1.1, 1.1))
    assert cases["noisy"].ratio > 1.05
    verdicts = {case: each.verdict for case, each in cases.items()}
    assert verdicts == {"slower": "worse", "slightly": "same", "noisy": "same"}


@pytest.mark.parametrize(
    ("forward", "back", "truth", "found"),
    [
        ("better", "worse", "better", (True, True)),
        ("better", "unsure", "better", (True, False)),
        ("worse", "better", "better", (False, False)),
        ("better", "worse", "same", (False, False)),
    ],
)
def test_a_change_is_found_only_on_a_covered_case_that_moved_alone(forward, back, truth, found):
    results = runs_of_change(
        {"hot": said(forward, 1), "other": said("better", 0.5)},
        {"hot": said(back, 1), "other": said("worse", 2)},
        {"hot": said(truth, 0.9), "other": said("better", 0.5)},
    )
    [tried] = findings.tried([CHANGE], results)
    assert (tried.found, tried.lead) == (found, "hot")
    assert findings.tried([CHANGE], results[:2]) == []


def test_a_gate_that_broke_counts_against_pairbench_and_a_long_run_that_broke_does_not():
    gain = {"hot": said("better", 0.5)}
    whole = runs_of_change(gain, {"hot": said("worse", 2)}, gain)
    broken = [replace(each, cases={}, broke=True) for each in (whole[0], whole[2])]
    assert findings.tried([CHANGE], broken + whole)[0].found == (False, True)
    assert findings.failed([broken[0], *whole[:2]]) == (2, 3)


def test_a_reversed_gate_is_set_beside_the_inverse_of_the_long_run():
    results = runs_of_change(
        {"hot": said("better", 0.53), "cold": said("same", 1.03, width=0.04)},
        {"hot": said("worse", 2.03), "cold": Outcome(verdict="failed")},
        {"hot": said("better", 0.5, width=0.04), "cold": said("same", 1)},
    )
    pairs = findings.pairs(findings.tried([CHANGE], results))
    assert [(pair.changed, pair.close, pair.agrees, pair.holds_truth) for pair in pairs] == [
        (True, False, True, False),
        (True, True, True, True),
        (False, False, False, True),
    ]


def test_the_page_gives_commits_that_change_the_package_apart_and_counts_what_exists(tmp_path):
    gain = {"hot": said("better", 0.5)}
    results = [
        timed("yardstick", 100, tool="asv", installing=100),
        timed("kept", 20, 0, changes_package=True),
        timed("kept", 2, 1, cost={"building": 1}),
        timed("kept", 2, 2),
        timed("kept", 0, 3, broke=True),
        timed("kept", 999, 30),
        *runs_of_change(gain, {"hot": said("worse", 2)}, gain),
    ]
    records.write(tmp_path / "study.jsonl.gz", results)
    text = page.publish(replace(LISTED, changes=(CHANGE,)), tmp_path / "study.jsonl.gz").read_text()
    assert "| 0.08; 0.2 where the package changed | 0.05 | 4 of 62; 1 broke |" in text
    assert "| do not | 100 s | 2.0 s (2) | 0.5 s | 0.02 (0.01) |" in text
    assert "| 0 of 120 |" in text
    assert "within 2%; its median interval is ±" in text
    assert "| `better` 0.5 | `better` 0.5 | `worse` 2 | yes |" in text
    pictures = {path.name for path in tmp_path.glob("*.png")}
    assert len(pictures) == 3
    assert all(f"({name})" in text for name in pictures)


# Each call moves the only clock that the loop reads, so the times are exact.
CLOCK = """
import timeit
now = [0.0]
timeit.default_timer = lambda: now[0]
def work(seconds): now[0] += seconds
"""
SUITES = {
    "asv": (
        "class A:\n    params = [1, 2], ['x']\n"
        "    def setup(self, n, _): work(0.01); self.left = [n]\n"
        "    def time_it(self, n, _): work(self.left.pop() / 1000)\n"
        "def time_broken(): 1 / 0",
        ["one.A.time_it(2, 'x')", "one.time_broken"],
    ),
    "pytest-benchmark": (
        "def test_it(benchmark): work(9); benchmark(work, seconds=0.002)\n"
        "def test_broken(benchmark): benchmark(lambda: 1 / 0)",
        ["suite/one.py::test_it", "suite/one.py::test_broken"],
    ),
    "pytest-codspeed": ("def test_it(): work(0.002)", ["suite/one.py::test_it"]),
    "pyperf": (
        "from pyperf import Runner\n"
        "Runner().bench_func('it', work, 0.002); Runner().bench_func('other', work, 1)",
        ["suite/one.py::it"],
    ),
}


@pytest.mark.parametrize("tool", SUITES)
def test_the_plain_loop_times_the_named_case_only_and_takes_out_the_machines_speed(
    tmp_path, monkeypatch, tool
):
    source, cases = SUITES[tool]
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/one.py").write_text(CLOCK + source)
    script = Path(alone.__file__).with_name("plain.py")
    monkeypatch.setattr(pace, "slowness", lambda: 2.0)
    with pace.serving() as socket:
        command = [sys.executable, script, tool, "out", socket, *cases]
        subprocess.run(command, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "out").read_text()) == {cases[0]: pytest.approx(0.001)}


@pytest.mark.parametrize(("back", "agrees"), [("worse", True), ("unsure", False)])
def test_gates_may_agree_with_the_authors_where_the_long_run_cannot_tell(back, agrees):
    runs = ({"hot": Outcome(verdict=verdict)} for verdict in ("better", back, "same"))
    tried = findings.Tried(CHANGE, *runs)
    assert (tried.found, tried.as_stated) == ((False, False), agrees)
