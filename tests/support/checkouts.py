"""Checkouts with pytest or pyperf benchmarks, measured by the real engine on made-up builds."""

import os
import sys
import textwrap

from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.config.suite_search import find_suite
from pairbench.records.progress import Silent
from pairbench.records.run import Side
from pairbench.records.settings import Options, Settings
from pairbench.records.suite import Build, Environment
from pairbench.workflows.comparison.comparison import compare
from pairbench.workflows.comparison.plan import BuiltSides, Plan

PRELUDE = """\
import os
SIDE = os.environ['SIDE']
def log(*words):
    with open(os.environ['LOG'], 'a') as stream:
        print(*words, file=stream)
"""


def write(root, files):
    """Python files may use `SIDE`, and `log()` to add a line to their side's log."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        prelude = PRELUDE if name.endswith(".py") else ""
        (root / name).write_text(prelude + textwrap.dedent(text), encoding="utf-8")


def logged(root, side="head"):
    path = root / f"{side}.log"
    return path.read_text().splitlines() if path.exists() else []


def measure(
    root, *named, packages=(), pytest_args=(), quick=True, python=sys.executable, **options
):
    """The cases of root/checkout by id. A side has the packages in root/<side>/site installed."""
    variables = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    builds = [
        Build(
            environment=Environment(name="test", python="3"),
            executable=python,
            variables={
                **variables,
                "SIDE": side,
                "LOG": str(root / f"{side}.log"),
                "PYTHONPATH": str(root / side / "site"),
                # The plugins of this project's own tests are none of the suite's.
                "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            },
            packages=packages,
            install_root=str(root / side),
            checkout=str(own) if (own := root / side / "project").exists() else None,
        )
        for side in ("base", "head")
    ]
    plan = Plan(
        kind="gate",
        base=Side(label="base"),
        head=Side(label="head"),
        builds=[BuiltSides(*builds)],
        suite=find_suite(root / "checkout", named, pytest_args=pytest_args),
        settings=Settings(),
        options=Options(quick=quick, **options),
    )
    return {case.id: case for case in compare(ProcessEngine(), plan, Silent()).cases}
