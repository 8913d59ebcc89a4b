"""`--scheduler` against a real scheduler and workers."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from pairbench.cli.main import run as pairbench
from pairbench.store.runs import load_run
from pairbench.workflows.cluster import dispatch
from tests.support.dask_cluster import DaskCluster, until
from tests.support.projects import make_project, module

distributed = pytest.importorskip("distributed")

#: A case hangs for as long as the file `hold-NAME` exists, and leaves its process id in it.
SUITE = """\
import os, pathlib, time
import demo

CONTROL = pathlib.Path(os.environ["CONTROL"])

def _size(name):
    assert "OMP_NUM_THREADS" not in os.environ
    with open(CONTROL / "calls", "a") as log:
        print(name, demo.SIZE, file=log)
    hold = CONTROL / f"hold-{name}"
    if hold.exists():
        hold.write_text(str(os.getpid()))
        while hold.exists():
            time.sleep(0.1)
    return demo.SIZE

def track_a():
    return _size("a")

def track_b():
    return _size("b")

track_a.unit = track_b.unit = "bytes"
"""


class Setting:
    def __init__(self, cluster, project):
        self.cluster, self.project = cluster, project
        self.json = project.root / "run.json"

    def arguments(self, *words):
        where = ["--config", self.project.config, "--scheduler", self.cluster.address]
        return list(map(str, [*words, *where, "--json", self.json]))

    def start(self, *words):
        """The command in a process of its own, which takes each worker for a host."""
        code = (
            "import distributed.comm; distributed.comm.get_address_host = str\n"
            "from pairbench.cli.main import main; main()"
        )
        command = [sys.executable, "-c", code, *self.arguments(*words)]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.cluster.processes.append(process)
        return process

    def hold(self, name):
        file = self.cluster.folder / f"hold-{name}"
        file.touch()
        return file

    def calls(self):
        return (self.cluster.folder / "calls").read_text().splitlines()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture
def setting(cluster, tmp_path):
    """Two live workers, and a project whose uncommitted edit makes both cases worse."""
    while sum(worker.poll() is None for worker in cluster.workers.values()) < 2:
        cluster.add_worker(CONTROL=cluster.folder, OMP_NUM_THREADS=1)
    project = make_project(tmp_path / "my pröject", {"benchmarks/suite.py": SUITE})
    project.write({"demo/__init__.py": module(2000)})
    with distributed.Client(cluster.address, set_as_default=False) as client:
        until(lambda: len(client.nthreads()) == 2)
    yield Setting(cluster, project)
    for file in [*cluster.folder.glob("hold-*"), cluster.folder / "calls"]:
        file.unlink(missing_ok=True)


def measuring(setting, hold):
    """Once a case hangs: its worker, and all the processes under that."""
    process = psutil.Process(int(until(hold.read_text)))
    (worker,) = (each for each in process.parents() if each.pid in setting.cluster.workers)
    return setting.cluster.workers[worker.pid], worker.children(recursive=True)


def all_ended(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    assert len(processes) >= 3
    return until(lambda: not any(map(alive, processes)), timeout=30)


def verdicts(path):
    return [(case.id, case.verdict) for case in load_run(path).cases]


BOTH_WORSE = [("suite.track_a", "worse"), ("suite.track_b", "worse")]


@pytest.mark.slow
def test_a_killed_worker_leaves_nothing_and_its_shard_is_counted_once(setting):
    hold = setting.hold("b")
    client = setting.start("gate")
    worker, processes = measuring(setting, hold)
    worker.kill()
    assert all_ended(processes)
    hold.unlink()
    said = client.communicate(timeout=120)[1]
    assert client.returncode == 1, said
    assert "Starting again, as shard 2/2" in said
    assert verdicts(setting.json) == BOTH_WORSE
    run = load_run(setting.json)
    a, b = run.cases
    assert (b.base, b.head, len(b.rounds)) == (1000, 2000, len(a.rounds))
    assert (run.state, run.rule.family, run.options.shard) == ("finished", 2, None)
    assert (run.head.label, run.head.commit) == ("working tree", None)
    # Both shards were sent at once, and the host's lock kept their calls apart.
    names = "".join(call[0] for call in setting.calls())
    assert "b" not in names.strip("b")
    assert not (setting.project.root / "env/pairbench/envs").exists()


def test_history_stores_each_commit_once(setting, capsys):
    commits = [
        setting.project.commit(f"{n}", {"demo/__init__.py": module(n)}) for n in (1000, 2000)
    ]
    arguments = setting.arguments("history", "HEAD~2..HEAD", "-b", "track_a")
    assert pairbench(arguments) == 0
    stored = json.loads(setting.json.read_text())["commits"]
    assert [each["commit"]["commit"] for each in stored] == commits
    assert [each["cases"][0]["value"] for each in stored] == pytest.approx([1000, 2000])
    assert len(list(setting.project.root.glob("results/*/*/*.link"))) == 2


@pytest.mark.slow
def test_history_works_ahead_and_passes_a_commit_that_does_not_build(setting):
    project = setting.project
    backend = (project.root / "backend.py").read_text()
    project.commit("0", {"demo/__init__.py": module(1000)})
    project.commit("1", {"demo/__init__.py": module(2000)})
    project.commit("2", {"backend.py": "broken("})
    project.commit("3", {"demo/__init__.py": module(3000), "backend.py": backend})
    client = setting.start("history", "HEAD~4..HEAD", "-b", "track_a")
    said = client.communicate(timeout=240)[1]
    assert client.returncode == 3, said
    points = [each["cases"][0] for each in json.loads(setting.json.read_text())["commits"]]
    assert [point["state"] for point in points] == ["measured", "measured", "unbuilt", "measured"]
    assert points[3]["value"] == pytest.approx(3000)
    sent = [line for line in said.splitlines() if line.startswith("tcp:") and "against" in line]
    # One for each commit, and one that confirms the step across the commit that did not build.
    assert len(sent) == 5
    assert said.index(sent[2]) < said.index("[3/4]")


@pytest.mark.slow
def test_ctrl_c_ends_the_remote_work_and_resume_goes_on(setting, capsys):
    holds = {name: setting.hold(name) for name in "ab"}
    client = setting.start("gate", "-b", "track_[ab]")
    # Either shard may get the host's lock first. That one finishes, and the other hangs.
    (early,) = until(lambda: [name for name, file in holds.items() if file.read_text()])
    holds.pop(early).unlink()
    late, hold = holds.popitem()
    _, processes = measuring(setting, hold)
    client.send_signal(signal.SIGINT)
    said = client.communicate(timeout=60)[1]
    assert client.returncode == 130, said
    assert all_ended(processes)
    hold.unlink()
    first = load_run(setting.json)
    assert first.state == "interrupted"
    assert dict(verdicts(setting.json)) == {
        f"suite.track_{early}": "worse",
        f"suite.track_{late}": "unmeasured",
    }

    saved = setting.json.read_bytes()
    assert pairbench(setting.arguments("gate", "--resume")) == 2
    assert "these changed: --bench" in capsys.readouterr().err
    assert setting.json.read_bytes() == saved

    assert pairbench(setting.arguments("gate", "--resume", "-b", "track_[ab]")) == 1
    assert verdicts(setting.json) == BOTH_WORSE
    a, b = load_run(setting.json).cases
    assert len(a.rounds) == len(b.rounds)
    names = [call[0] for call in setting.calls()]
    assert names.count(early) == names.count(late) - 1


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["client", "scheduler"])
def test_remote_work_ends_when_its_client_or_scheduler_is_killed(tmp_path, victim):
    with DaskCluster(tmp_path) as cluster:
        cluster.add_worker(CONTROL=tmp_path)
        setting = Setting(cluster, make_project(tmp_path / "p", {"benchmarks/suite.py": SUITE}))
        hold = setting.hold("a")
        client = setting.start("gate", "--base", "HEAD")
        _, processes = measuring(setting, hold)
        (client if victim == "client" else cluster.scheduler).kill()
        assert all_ended(processes)
        said = client.communicate(timeout=90)[1]
        if victim == "scheduler":
            assert client.returncode == 3
            assert "error: the cluster stopped answering" in said


@pytest.mark.slow
def test_listing_an_empty_selection_and_a_failed_build(setting, capsys):
    assert pairbench(setting.arguments("gate", "--list")) == 0
    assert capsys.readouterr().out == "suite.track_a\nsuite.track_b\n"
    assert pairbench(setting.arguments("gate", "-b", "nothing")) == 2
    assert "on 127.0.0.1: no case was selected" in capsys.readouterr().err
    setting.project.write({"backend.py": "broken("})
    assert pairbench(setting.arguments("gate")) == 3
    assert load_run(setting.json).errors[0].startswith("on 127.0.0.1: head: working tree")


def test_bases_copy_of_the_suite_reaches_the_hosts(setting):
    edited = SUITE.replace('return _size("a")', "return 1").replace("track_b", "track_c")
    setting.project.write({"benchmarks/suite.py": edited})
    assert pairbench(setting.arguments("gate", "--exclude", "track_c")) == 1
    assert [case.verdict for case in load_run(setting.json).cases] == ["worse", "gone"]


def test_another_release_is_named(setting, monkeypatch, capsys):
    monkeypatch.setattr(dispatch, "__version__", "99.0")
    assert pairbench(setting.arguments("gate")) == 2
    said = capsys.readouterr().err
    assert "the worker tcp://127.0.0.1:" in said
    assert "and this is pairbench 99.0" in said


@pytest.fixture
def gate(tmp_path, capsys):
    """Runs a call that must be refused, and gives its message."""
    project = make_project(tmp_path)

    def refused(*words):
        assert pairbench(["gate", "--base", "HEAD", "--config", str(project.config), *words]) == 2
        return capsys.readouterr().err

    return refused


def test_an_address_that_does_not_answer(gate, monkeypatch):
    monkeypatch.setattr(dispatch, "_CONNECT_TIMEOUT", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"no dask scheduler answers at {address}" in gate("--scheduler", address)
        assert "no dask scheduler answers" in gate("--scheduler", address.replace("tcp", "http"))
    assert "--scheduler is empty" in gate("--scheduler", "")


def test_flags_that_cannot_go_with_a_cluster(gate):
    assert "leave out --shard" in gate("--scheduler", "", "--shard", "1/2")


def test_the_missing_extra_is_named(gate, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install 'pairbench[cluster]'" in gate("--scheduler", "")


def test_dask_is_not_loaded_without_the_flag():
    code = (
        "import sys, pairbench.cli.gate, pairbench.cli.history\n"
        "print([name for name in sys.modules if 'cluster' in name or 'distributed' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.slow
def test_ordinary_tests_are_chosen_in_each_shard_and_resumed(setting):
    tests = "import demo\ndef test_idle():\n    pass\ndef test_work():\n    demo.work()\n"
    work = "def work():\n    return sum(range({}))\n"
    setting.project.commit(
        "Add tests", {"tests/test_a.py": tests, "demo/__init__.py": work.format(9)}
    )
    setting.project.write({"demo/__init__.py": work.format(99_999)})
    gate = setting.arguments("gate", "--tests", setting.project.root / "tests")
    for more in ([], ["--resume"]):
        assert pairbench([*gate, *more]) == 1
        run = load_run(setting.json)
        assert (run.tests, [case.id for case in run.cases]) == (2, ["tests/test_a.py::test_work"])
