"""Small suites, measured by the real engine with this interpreter as both sides."""

import os
import sys
import textwrap
import time

import psutil

from pairbench.measure.process_engine import ProcessEngine
from pairbench.records.progress import Silent
from pairbench.records.run import Side
from pairbench.records.settings import Options, Settings
from pairbench.records.suite import Build, Environment, Suite
from pairbench.workflows.comparison.comparison import compare
from pairbench.workflows.comparison.plan import BuiltSides, Plan


def write_suite(root, **modules):
    suite = root / "benchmarks"
    suite.mkdir(parents=True, exist_ok=True)
    for name, source in ({"__init__": ""} | modules).items():
        prelude = "import os, time\nHEAD = os.environ.get('SIDE') == 'head'\n"
        (suite / f"{name}.py").write_text(prelude + textwrap.dedent(source), encoding="utf-8")
    (root / "asv.conf.json").write_text('{"version": 1, "repo": "."}')
    return suite


# A benchmark's own clock, which makes its timings exact.
CLOCK = """
NOW = [0.0]
def timer():
    return NOW[0]
def spend(seconds):
    NOW[0] += seconds
def log(text):
    with open(os.environ["LOG"], "a") as stream:
        stream.write(text)
"""


def clocked_suite(root, source, **modules):
    write_suite(root, a=CLOCK + textwrap.dedent(source), **modules)


def measure(root, settings=Settings(), python=sys.executable, builds=None, **options):  # noqa: B008 (frozen)
    """The run's cases by id. In the suite, `HEAD` tells the sides apart; $LOG is root/log."""
    builds = builds or [
        Build(
            environment=Environment(name="test", python="3"),
            executable=python,
            variables={**os.environ, "SIDE": side, "LOG": str(root / "log")},
        )
        for side in ("base", "head")
    ]
    plan = Plan(
        kind="gate",
        base=Side(label="base"),
        head=Side(label="head"),
        builds=[BuiltSides(*builds)],
        suite=Suite(folder=root / "benchmarks"),
        settings=settings,
        options=Options(**options),
    )
    return {case.id: case for case in compare(ProcessEngine(), plan, Silent()).cases}


def verdicts(cases):
    return {name: case.verdict for name, case in cases.items()}


def survivors(root):
    """Processes that were started for the suite in `root`, and do not end by themselves."""
    deadline = time.monotonic() + 10
    while True:
        found = [
            process
            for process in psutil.process_iter(["environ", "status"])
            if (process.info["environ"] or {}).get("LOG") == str(root / "log")
            and process.info["status"] != psutil.STATUS_ZOMBIE
        ]
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)
