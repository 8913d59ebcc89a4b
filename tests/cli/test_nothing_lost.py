"""Kills, signals and a full disk leave earlier results whole, and no process behind."""

import os
import random
import resource
import signal
import subprocess
import sys
import time

import pytest

from pairbench.store.runs import load_run
from tests.support.suites import survivors, write_suite

SUITE = """
import subprocess
params, param_names, unit = [list(range(6)), ["before", "after"]], ["n", "variant"], "bytes"
def setup(n, variant):
    subprocess.Popen(["sleep", "1000"], start_new_session=n % 2)
def track_it(n, variant):
    open(os.environ["LOG"], "a").write("x")
    time.sleep(0.02)
    return 2 if variant == "after" and n == 3 else 1
"""
EXPECTED = ["same"] * 3 + ["worse"] + ["same"] * 2


@pytest.fixture
def root(tmp_path):
    write_suite(tmp_path, a=SUITE)
    (tmp_path / "scratch").mkdir()
    return tmp_path


def start(root, *flags, **more):
    (root / "log").write_text("")
    command = [sys.executable, "-m", "pairbench", "pairs", "-E", "existing", "--json", "run.json"]
    variables = os.environ | {"LOG": str(root / "log"), "TMPDIR": str(root / "scratch")}
    return subprocess.Popen(
        [*command, *flags],
        cwd=root,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **more,
    )


def wait_for_calls(root, process, calls):
    while (root / "log").stat().st_size < calls and process.poll() is None:
        time.sleep(0.005)


def finish(root):
    process = start(root, "--resume")
    process.communicate()
    assert process.returncode == 1
    run = load_run(root / "run.json")
    assert [case.verdict for case in run.cases] == EXPECTED
    return run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_what_was_measured(root, number):
    process = start(root, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_calls(root, process, 10)
    process.send_signal(number)
    assert "--resume" in process.communicate()[1]
    assert process.returncode == 130
    run = load_run(root / "run.json")
    assert run.state == "interrupted"
    assert sum(len(case.rounds) for case in run.cases) >= 4
    assert not survivors(root)
    assert not any((root / "scratch").iterdir())


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.slow] if n >= 3 else []) for n in range(50)]
)
def test_a_kill_at_any_moment(root, seed):
    draw = random.Random(seed)
    process = start(root)
    wait_for_calls(root, process, draw.randrange(-8, 40))
    time.sleep(draw.uniform(0, 0.3))
    process.kill()
    process.communicate()
    assert not survivors(root)
    saved = load_run(root / "run.json").cases if (root / "run.json").exists() else []
    for then, now in zip(saved, finish(root).cases, strict=False):
        # A confirmation's rounds replace those of the screen.
        kept = [each for each in then.rounds if each.stage == now.rounds[-1].stage]
        assert now.rounds[: len(kept)] == kept


def test_a_full_disk_leaves_the_earlier_file_whole(root):
    earlier = b'{"from": "an earlier run"}'
    (root / "run.json").write_bytes(earlier)
    # Writes beyond this size fail, as they do on a full disk.
    process = start(root, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000,) * 2))
    shown, said = process.communicate()
    assert "1 worse" in shown
    assert "cannot write run.json" in said
    assert process.returncode == 3
    assert (root / "run.json").read_bytes() == earlier
    assert not list(root.glob(".*.tmp"))
    assert not survivors(root)
