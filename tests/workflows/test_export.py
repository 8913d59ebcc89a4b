"""The real pyperf and asv commands read what is exported."""

import json
import subprocess
import sys

import pyperf
import pytest
from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.records.run import Round, Side
from pairbench.workflows.export import Format, export
from tests.support.projects import DemoProject
from tests.support.sample_runs import awkward_run, bare, every_verdict, measured, run_of


def output_of(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tool(*arguments, cwd):
    return output_of(sys.executable, "-m", *arguments, cwd=cwd)


def test_pyperf_reads_both_sides(tmp_path):
    run = every_verdict()
    rounds = [Round(base=[40.0], head=[41.0])] * 3
    run.cases.append(bare("suite.track_rows", "changed", unit="rows", rounds=rounds))
    export(run, "pyperf", tmp_path)
    compared = tool("pyperf", "compare_to", "base.json", "head.json", cwd=tmp_path)
    assert "2.00x faster" in compared or "1.99x faster" in compared
    assert "Number of run with values: 8" in tool("pyperf", "stats", "head.json", cwd=tmp_path)
    assert "#" in tool("pyperf", "hist", "head.json", cwd=tmp_path)
    benchmark = pyperf.BenchmarkSuite.load(str(tmp_path / "head.json")).get_benchmarks()[0]
    assert [list(each.values) for each in benchmark.get_runs()] == [
        r.head for r in run.cases[0].rounds
    ]
    assert benchmark.get_metadata()["hostname"] == "runner"


def test_what_pyperf_cannot_hold_is_named(tmp_path):
    run = every_verdict()
    run.cases.append(measured("suite.track_score", unit="points", base=0.5))
    messages = export(run, "pyperf", tmp_path)
    held = pyperf.BenchmarkSuite.load(str(tmp_path / "head.json")).get_benchmark_names()
    assert len(held) + len(messages) == len(run.cases)
    assert "Left out suite.track_balance: pyperf holds only values above zero." in messages
    assert "whole numbers" in messages[-1]


def test_both_sides_get_as_many_values(tmp_path):
    case = measured("a.time_x")
    case.rounds.append(Round(base=[0.001], head=[]))
    export(run_of(case), "pyperf", tmp_path)
    base, head = (
        pyperf.Benchmark.load(str(tmp_path / f"{side}.json")) for side in ("base", "head")
    )
    assert base.get_nvalue() == head.get_nvalue() == 32


def test_a_run_with_nothing_for_pyperf_writes_nothing(tmp_path):
    with pytest.raises(UserError, match="try --to csv"):
        export(run_of(bare("a.time_x", "skipped")), "pyperf", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_names_with_line_breaks_reach_pyperf(tmp_path):
    run = awkward_run()
    run.cases = [replace(case, unit="seconds") for case in run.cases]
    export(run, "pyperf", tmp_path)
    assert len(pyperf.BenchmarkSuite.load(str(tmp_path / "base.json"))) == len(run.cases) // 2


@pytest.fixture
def commits(tmp_path):
    """Makes tmp_path an asv project with two commits."""
    git = DemoProject(tmp_path).git
    git("init", "-b", "main")
    for message in ("one", "two"):
        git("commit", "--allow-empty", "-m", message)
    config = {"version": 1, "repo": ".", "branches": ["main"], "environment_type": "virtualenv"}
    (tmp_path / "asv.conf.json").write_text(json.dumps(config))
    return output_of("git", "rev-list", "--reverse", "main", cwd=tmp_path).split()


def marks(table):
    rows = [[cell.strip() for cell in line.split("|")] for line in table.splitlines()]
    return {row[5]: row[1] for row in rows if len(row) > 5}


def test_asv_compares_and_publishes(tmp_path, commits):
    run = every_verdict()
    run.base, run.head = replace(run.base, commit=commits[0]), replace(run.head, commit=commits[1])
    export(run, "asv", tmp_path / "results")
    found = marks(tool("asv", "compare", "--factor=1.03", *commits, cwd=tmp_path))
    assert found["suite.Sort.time_sort(1000)"] == "+"
    assert found["suite.Sort.time_sort(10)"] == ""
    assert found["suite.time_join"] == "-"
    tool("asv", "publish", cwd=tmp_path)
    graph = json.loads((tmp_path / "html/graphs/summary/suite.time_join.json").read_text())
    assert [value for _, value in graph] == pytest.approx([0.001, 0.0005], rel=0.02)


def test_uncommitted_work_is_not_stored_under_a_commit(tmp_path, commits):
    run = run_of(measured("a.time_x", "worse", 1.5), head=Side(label="working tree", tree="e" * 40))
    run.base = replace(run.base, commit=commits[1])
    warning, advice = export(run, "asv", tmp_path / "results")
    assert '"working tree" is no commit' in warning
    assert marks(tool("asv", "compare", *advice.split()[-2:], cwd=tmp_path))["a.time_x"] == "+"
    tool("asv", "publish", cwd=tmp_path)
    assert len(json.loads((tmp_path / "html/graphs/summary/a.time_x.json").read_text())) == 1


def test_a_file_for_a_folder_and_the_reverse(tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(UserError, match="writes a folder"):
        export(every_verdict(), "asv", tmp_path / "file")
    with pytest.raises(UserError, match="writes a file"):
        export(every_verdict(), "csv", tmp_path)


@pytest.mark.parametrize("to", list(Format))
def test_a_lone_surrogate_breaks_no_export(tmp_path, to):
    odd = "a\udc80b"
    case = measured("m.time_a", "worse", 2, params={odd: odd}, reason=odd, notes=[odd])
    export(run_of(case, notes=[odd]), to, tmp_path / "out")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert any("dc80" in path.read_text(encoding="utf-8") for path in files)
