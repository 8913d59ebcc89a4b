"""`--import` and `--command`. The slowdowns are sleeps, so no machine is too noisy."""

import json
import time

import psutil
import pytest

from pairbench.cli.main import run
from pairbench.measure.worker.suites.commands import SuiteAdapter
from tests.support.shop import pairbench, shop, verdicts  # noqa: F401

SLOW = {
    "shop/__init__.py": "import shop.heavy\n",
    "shop/heavy.py": "import time\ntime.sleep(0.1)\n",
}


def test_a_slower_import_is_worse_and_explain_names_the_module(shop, pairbench, tmp_path):
    shop({}).write(SLOW)
    status, cases, _ = pairbench("gate", "--import", "shop")
    assert (status, verdicts(cases)) == (1, {"import::shop": "worse"})
    assert " --import shop " in cases["import::shop"]["reproduce"]
    status, cases, _ = pairbench("explain", "--import", "shop", "--budget", "3s")
    cause = cases["import::shop"]["functions"][0]
    assert (status, cause["name"], cause["reasons"]) == (0, "import shop.heavy", ["new"])


def test_a_command_runs_its_own_build_in_its_own_checkout(shop, pairbench, tmp_path):
    log = tmp_path / "log"
    project = shop({"shop/__init__.py": "N = 1", "side.txt": "base"})
    show = "import shop; print(shop.N, open('side.txt').read())"
    project.write({"shop/__init__.py": "N = 2", "side.txt": "head", "new script.py": show})
    command = f"python -I 'new script.py' >> {log}; touch made; echo loud$((6 * 7))"
    status, cases, text = pairbench("gate", "--command", command, "--quick")
    assert (status, list(cases)) == (0, [f"command::{command}"])
    assert set(log.read_text().splitlines()) == {"1 base", "2 head"}
    assert "loud42" not in text
    assert not (project.root / "made").exists()


def test_a_path_into_the_checkout_leads_to_each_side_and_new_inputs_are_lent(
    shop, pairbench, tmp_path
):
    project = shop({"side.txt": "base ", "old/a.txt": ""})
    project.write({"side.txt": "head ", "new/a.txt": "", "old/b.csv": "new\n"})
    command = f"ls new/ && cat {project.root}/side.txt old/*.csv >> {tmp_path}/log"
    assert pairbench("gate", "--command", command, "--quick")[0] == 0
    assert set((tmp_path / "log").read_text().splitlines()) == {"base new", "head new"}


@pytest.mark.parametrize(
    ("command", "log"),
    [
        ("cat a.txt >> {log}", "a"),
        ("cat a.txt >> {log}; cat a.txt >> {log}", "aa"),
        ("cat a.txt >> {log} # ;\ncat a.txt >> {log}", "aa"),
        ("cat nowhere || cat a.txt >> {log}", "a"),
        ("A=b printenv A >> {log}", "b\n"),
        ("! cat nowhere a.txt >> {log}", "a"),
    ],
)
def test_all_of_a_command_runs(tmp_path, command, log):
    (tmp_path / "a.txt").write_text("a")
    adapter = SuiteAdapter(str(tmp_path), ".", [])
    adapter.run(command.format(log="log"), {}, lambda case: case.call())
    assert (tmp_path / "log").read_text() == log


def test_a_commands_sleep_counts(tmp_path):
    seconds = []
    adapter = SuiteAdapter(str(tmp_path), ".", [])
    adapter.run("sleep 0.1", {}, lambda case: seconds.append(case.time_calls(1)))
    assert seconds[0] >= 0.1


def test_a_slower_command_is_worse_and_explain_looks_into_its_python(shop, pairbench):
    shop({}, more="commands = ['python -c \"import shop\"']\n").write(SLOW)
    status, cases, _ = pairbench("gate")
    assert (status, list(verdicts(cases).values())) == (1, ["worse"])
    _, cases, _ = pairbench("explain", "-b", "command", "--budget", "3s")
    assert next(iter(cases.values()))["functions"][0]["name"] == "time.sleep"


def test_a_command_that_exits_with_an_error_fails_with_its_last_lines(shop, pairbench):
    shop({"check.sh": "true"}).write({"check.sh": "seq 100; echo it broke >&2; exit 7"})
    status, cases, _ = pairbench("gate", "--command", "sh check.sh")
    (case,) = cases.values()
    assert (status, case["verdict"], list(case["failures"])) == (3, "failed", ["head"])
    assert "code 7: it broke" in case["reason"]
    assert case["failures"]["head"].endswith("99\n100\nit broke")


def test_the_timeout_ends_all_of_a_commands_children(shop, pairbench, tmp_path):
    shop({}, more='timeout = "1s"\n')
    pids = tmp_path / "pids"
    command = f"sleep 600 & echo $! >> {pids}; setsid sleep 600 & echo $! >> {pids}; wait"
    status, cases, _ = pairbench("gate", "--command", command, "--quick")
    assert status == 3
    assert "timed out" in next(iter(cases.values()))["reason"]
    time.sleep(0.1)
    listed = {int(line) for line in pids.read_text().split()}
    found = (each for each in psutil.process_iter(["status"]) if each.pid in listed)
    assert [each for each in found if each.info["status"] != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize(
    ("module", "advice"),
    [
        ("shop/cli.py", "is no module's name"),
        ("shop; print(1)", "is no module's name"),
        ("shpo", "check the name after --import, which for this project begins with shop"),
        ("shop.nowhere", "No module named 'shop.nowhere'"),
    ],
)
def test_a_wrong_module_gets_advice(shop, pairbench, module, advice):
    shop({})
    status, _, text = pairbench("gate", "--import", module)
    assert status == 2
    assert advice in text


def test_a_module_may_be_new_removed_or_made_up_by_its_package(shop, pairbench):
    shop({"shop/old.py": ""}).write({"shop/old.py": None, "shop/new.py": ""})
    flags = (f"--import={name}" for name in ("shop.old", "shop.new", "os.path"))
    _, cases, _ = pairbench("gate", "--quick", "--affected", *flags)
    assert verdicts(cases) == {
        "import::shop.old": "failed",
        "import::shop.new": "new",
        "import::os.path": "unsure",
    }


def test_bisect_finds_the_commit_that_slowed_an_import(shop, tmp_path):
    project = shop({})
    good = project.git("rev-parse", "HEAD")
    culprit = project.commit("Slow", SLOW)
    project.commit("Other", {"shop/other.py": ""})
    found = tmp_path / "found.json"
    run(["bisect", "--good", good, "--import", "shop", "--json", str(found)])
    (change,) = json.loads(found.read_text())["changes"]
    assert culprit in json.dumps(change)
