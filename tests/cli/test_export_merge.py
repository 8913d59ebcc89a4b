import pytest

from pairbench.cli.main import run as pairbench
from pairbench.project.config.loading import read_project
from pairbench.project.git.revisions import Repository
from pairbench.records.settings import Options
from pairbench.store.runs import load_run, save_run
from pairbench.workflows.comparison.exit_codes import exit_code
from tests.support.projects import make_project
from tests.support.sample_runs import bare, every_verdict, measured, run_of, shards_of


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_run(every_verdict(), tmp_path / "run.json")


@pytest.mark.parametrize("to", ["pyperf", "asv", "csv", "markdown", "junit"])
def test_export_succeeds_whatever_the_verdicts(tmp_path, capsys, to):
    assert pairbench(["export", "run.json", "--to", to, "-o", "new folder/é"]) == 0
    assert (tmp_path / "new folder/é").exists()
    assert ("Left out suite.track_balance" in capsys.readouterr().err) == (to == "pyperf")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("export cut.json --to csv -o out", "cut.json is cut off"),
        ("export run.json --to xml -o out", "'xml' is not one of"),
        ("export run.json --to csv -o ./run.json", "would replace the run file"),
        ("merge run.json cut.json -o out", "cut.json is cut off"),
        ("merge run.json -o out --junit run.json", "both an input and an output"),
    ],
)
def test_a_wrong_call_gets_one_line_and_loses_nothing(tmp_path, capsys, line, cause):
    (tmp_path / "cut.json").write_bytes((tmp_path / "run.json").read_bytes()[:500])
    assert pairbench(line.split()) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert load_run(tmp_path / "run.json") == every_verdict()
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("case", "fields", "code"),
    [
        (measured("b.time_y"), {}, 0),
        (measured("b.time_y", "worse", 1.2), {}, 1),
        (measured("b.time_y", "worse", 1.2, advisory="expected"), {}, 0),
        (bare("b.time_y", "failed"), {}, 3),
        (measured("b.time_y"), {"state": "running"}, 3),
        (measured("b.time_y", "unsure"), {"options": Options(strict=True)}, 4),
        (measured("b.time_y"), {"state": "interrupted"}, 130),
    ],
)
def test_merge_exits_as_the_whole_run_would(tmp_path, case, fields, code):
    whole = run_of(measured("a.time_x"), case, **fields)
    for number, shard in enumerate(shards_of(whole, 3), 1):
        save_run(shard, tmp_path / f"{number}.json")
    line = "merge 3.json 1.json 2.json -o all.json --markdown all.md"
    assert pairbench(line.split()) == exit_code(whole) == code
    assert load_run(tmp_path / "all.json").cases == whole.cases
    assert "b.time_y" in (tmp_path / "all.md").read_text()


def test_one_shard_s_files_leave_the_next_the_same_working_tree(tmp_path):
    project = make_project(tmp_path / "demo")
    repository = Repository(read_project(project.config))
    before = repository.working_tree()
    pairbench(
        [
            "merge",
            "run.json",
            "-o",
            "demo/1.json",
            "--markdown",
            "demo/1.md",
            "--junit",
            "demo/1.xml",
        ]
    )
    assert len(project.git("status", "--short").splitlines()) == 3
    assert repository.working_tree() == before
    project.write({"data.json": '{"format": "csv"}'})
    assert repository.working_tree().commit is None
