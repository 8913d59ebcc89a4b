"""What a CI script that was written for `asv continuous` sees."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from pairbench.cli import continuous
from pairbench.cli.main import run as pairbench
from pairbench.records.settings import Shard
from pairbench.store.runs import load_run
from pairbench.workflows.continuous import as_logged, ending
from tests.support.projects import make_project, module, shared_env_dir
from tests.support.sample_runs import bare, measured, run_of

CHANGED = "SOME BENCHMARKS HAVE CHANGED SIGNIFICANTLY."
WORSE, BETTER = "PERFORMANCE DECREASED", "PERFORMANCE INCREASED"
SAME = "BENCHMARKS NOT SIGNIFICANTLY CHANGED"
GREPPED = (CHANGED, WORSE, BETTER, SAME, "failed", "Traceback ")

SUITE = """\
import demo

def track_count():
    if demo.SIZE == 13:
        raise ValueError("unlucky")
    return demo.SIZE

def track_optional():
    return 1

def _skip():
    raise NotImplementedError("importing the GPU backend failed")

track_optional.setup = _skip
"""
TIMED = """\
import demo

def time_work():
    demo.work()
"""
#: Each is a tag, on a commit of its own after the one before.
VERSIONS = {
    "usual": {"demo/__init__.py": module(1000)},
    "near": {"demo/__init__.py": module(1060)},
    "slow": {"demo/__init__.py": module(5000)},
    "raises": {"demo/__init__.py": module(13)},
    "unloadable": {"demo/__init__.py": "raise ImportError('no')\n"},
    "unbuildable": {"backend.py": "raise SystemExit('no compiler')\n"},
}
#: The arguments, and the exit code and grepped words that asv gives for them.
SCRIPTS = [
    ("slow", 1, {CHANGED, WORSE}),
    ("slow usual", 0, {CHANGED, BETTER}),
    ("--no-only-changed usual near", 0, {SAME}),
    ("--fact=1.05 --sp usual near", 1, {CHANGED, WORSE}),
    ("usual raises", 2, {"failed"}),
    ("-e raises usual", 2, {"failed", "Traceback "}),
    ("usual unloadable", 2, {"failed", "Traceback "}),
    ("usual unbuildable", 2, {"failed"}),
    ("usual nowhere", 1, set()),
    ("-b nothing usual slow", 1, set()),
    ("-E existing usual slow", 1, set()),
    ("--no-such-flag usual slow", 2, set()),
    ("", 2, set()),
]


def tagged_project(folder, **config):
    files = {"benchmarks/suite.py": SUITE, "benchmarks/timed.py": TIMED}
    project = make_project(folder, files, branches=["main"], **config)
    for tag, changes in VERSIONS.items():
        project.git("tag", tag, project.commit(tag, changes))
    project.git("switch", "--quiet", "--detach", "slow")
    project.git("tag", "accepted", project.commit("Explain\n\nPairbench-Accept: count"))
    project.git("switch", "--quiet", "main")
    return project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return tagged_project(tmp_path_factory.mktemp("demo"), env_dir=shared_env_dir(tmp_path_factory))


@pytest.fixture(autouse=True)
def _in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def asv(*arguments, **options):
    command = [sys.executable, "-m", "asv", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def grepped(log):
    return {words for words in GREPPED if words in log}


@pytest.mark.parametrize(("line", "code", "words"), SCRIPTS)
def test_exit_codes_and_grepped_words(capfd, line, code, words):
    assert pairbench(["continuous", "--exclude=timed", *line.split()]) == code
    out, err = capfd.readouterr()
    assert grepped(out) == grepped(out + err) == words
    if closing := words & {WORSE, BETTER, SAME}:
        assert out.splitlines()[-1] == f"{closing.pop()}."


def test_a_trailer_accepts_a_slowdown_unless_it_is_turned_off():
    line = ["continuous", "-b", "count", "usual", "accepted"]
    assert (pairbench(line), pairbench([*line, "--no-trailers"])) == (0, 1)


def test_cpu_affinity_is_said_to_be_ignored_where_the_system_has_none(capfd, monkeypatch):
    monkeypatch.delattr(os, "sched_setaffinity", raising=False)
    assert pairbench(["continuous", "-b", "count", "--cpu-affinity", "0", "usual", "near"]) == 0
    assert "--cpu-affinity is ignored" in capfd.readouterr().out


@pytest.mark.slow
def test_asv_itself_gives_those(tmp_path):
    # asv's default build makes an sdist first, which the demo's backend cannot.
    wheel = "python -m pip wheel --no-deps --no-build-isolation -w {build_cache_dir} {build_dir}"
    project = tagged_project(tmp_path / "demo", build_command=[wheel])
    project.write({"benchmarks/timed.py": None})
    # asv falls back on the branch's tip to discover the suite, so it must be one that works.
    project.configure(branches=["usual"])
    home = {"cwd": project.root, "env": os.environ | {"HOME": str(tmp_path)}}
    asv("machine", "--yes", **home)
    done = {line: asv("continuous", *line.split(), **home) for line, _, _ in SCRIPTS}
    found = [(line, ran.returncode, grepped(ran.stdout + ran.stderr)) for line, ran in done.items()]
    assert found == SCRIPTS


def test_asv_compare_and_publish_work_afterwards(project, tmp_path):
    line = f"continuous -m ci -b time_work usual slow --json {tmp_path}/run.json"
    assert pairbench(line.split()) == 1
    (case,) = load_run(tmp_path / "run.json").cases
    assert shlex.split(case.reproduce)[:2] == ["pairbench", "continuous"]
    for path in (project.root / "results/ci").glob("*-*.json"):
        stored = json.loads(path.read_text())
        row = dict(
            zip(stored["result_columns"], stored["results"]["timed.time_work"], strict=False)
        )
        assert len(row["samples"][0]) >= 7
    assert "| + " in asv("compare", "-m", "ci", "usual", "slow").stdout
    assert asv("publish").returncode == 0
    graph = json.loads((project.root / "html/graphs/summary/timed.time_work.json").read_text())
    assert len(graph) == 2


@pytest.fixture
def parsed(monkeypatch):
    """What a command line asks for, without running it."""
    calls = []
    monkeypatch.setattr(continuous, "_compare", lambda *call: calls.append(call[:3]))

    def parsed(line):
        assert pairbench(["continuous", *shlex.split(line)]) == 0
        return calls.pop()

    return parsed


def test_every_argument_of_asv_s(parsed):
    flags, options, given = parsed(
        "-vqes -f1.2 --no-stats --sort name -bhash --bench 'a b' -E uv --python 3.12 -m ci "
        "-a repeat=(1,5,2.0) -a timeout=9 --cpu-affinity 0 --launch-method spawn "
        "--no-interleave-processes --no-record-samples --append-samples --config x.json old new"
    )
    assert (given.base, given.branch, given.machine) == ("old", "new", "ci")
    assert (options.threshold, options.bench, options.quick) == (0.2, ("hash", "a b"), True)
    assert options.attributes == {"repeat": [1, 5, 2.0], "timeout": 9, "cpu_affinity": [0]}
    assert options.launch_method == "spawn"
    assert flags.project_arguments == ("--config", "x.json", "-E", "uv", "-E", ":3.12")


def test_our_flags_take_no_abbreviation_from_asv(parsed):
    flags, options, given = parsed(
        "--fa 1.5 --b x --e uv --m ci --sh --l spawn --conf c new "
        "--fail-above 60% --budget 1m --exclude y --markdown m.md --shard 1/2"
    )
    assert (options.threshold, options.bench, flags.environments) == (0.5, ("x",), ["uv"])
    assert (given.machine, given.show_stderr, options.launch_method) == ("ci", True, "spawn")
    assert (options.fail_above, options.budget, options.shard) == (0.6, 60, Shard(1, 2))


@pytest.mark.parametrize("line", ["-f 1.1 --threshold 5% x", "-f nan x", "-a colour=red x"])
def test_wrong_arguments_get_one_line(capsys, line):
    assert pairbench(["continuous", *line.split()]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize("flag", ["-h", "--he", "--help"])
def test_help(capsys, flag):
    assert pairbench(["continuous", flag]) == 0
    assert "pairbench continuous --factor" in capsys.readouterr().out


def test_what_asv_has_no_word_for():
    accepted = measured("a.time_x", "worse", 1.5, advisory="intended")
    assert ending(run_of(accepted, kind="continuous"), False) == ((f"{SAME}.",), 0)
    lines, code = ending(run_of(bare("a.time_x", "unmeasured")), False)
    assert (grepped(" ".join(lines)), code) == (set(), 2)
    assert ending(run_of(accepted, state="interrupted"), False) == ((), 130)


def test_show_stderr_keeps_the_reason_for_a_skip():
    run = run_of(bare("a.time_x", "skipped", skipped=["head"], reason="the import failed"))
    reasons = [as_logged(run, shown).cases[0].reason for shown in (False, True)]
    assert reasons == ["skipped on head", "the import failed"]
