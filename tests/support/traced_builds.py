"""Builds that are laid out by hand in no time, and what the real engine finds them to reach."""

import os
import re
import sys
import sysconfig
import textwrap
from pathlib import Path
from unittest import mock

from pairbench.measure.engine import Workload
from pairbench.measure.process_engine import ProcessBench, ProcessEngine
from pairbench.records.run import Side
from pairbench.records.settings import Options
from pairbench.records.suite import Build, Environment, Source, Suite
from pairbench.workflows.comparison.comparison import compare, list_cases
from pairbench.workflows.comparison.plan import BuiltSides, Plan
from tests.support.projects import Messages

ASV = (Source("asv"),)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
        (folder / name).write_bytes(content)


def make_build(root, files, **variables):
    """An environment with `files` in its site-packages, of which `lib` is the project."""
    site = root / "env/lib" / f"python{sysconfig.get_python_version()}" / "site-packages"
    write(site, files | {"tools.pth": sysconfig.get_path("purelib")})
    python = Path(sys.executable).resolve()
    write(root / "env", {"pyvenv.cfg": f"home = {python.parent}\n", "bin/activate": ""})
    (root / "env/bin/python").symlink_to(python)
    return Build(
        environment=Environment(name="test", python="3"),
        executable=str(root / "env/bin/python"),
        variables={
            "ASV_ENV_DIR": str(root / "env"),
            "PATH": os.environ["PATH"],
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            **variables,
        },
        packages=("lib",),
        install_root=str(root),
    )


class Subject:
    """A suite and a cache of traces, with any two sets of files as the sides."""

    def __init__(self, root, suite, sources=ASV):
        self.suite = Suite(folder=root / "benchmarks", sources=sources)
        self.root, self._builds, self._found = root, {}, {}
        self.progress = Messages()
        write(
            root / "benchmarks",
            ({"__init__.py": ""} if sources[0].adapter == "asv" else {}) | suite,
        )

    def build(self, files, **variables):
        key = repr((files, variables))
        if key not in self._builds:
            folder = self.root / f"bui\\ld é{len(self._builds):03}"
            self._builds[key] = make_build(folder, files, **variables)
        return self._builds[key]

    def plan(self, base, head, **options):
        builds = [side if isinstance(side, Build) else self.build(side) for side in (base, head)]
        self.progress = Messages()
        return Plan(
            kind="gate",
            base=Side(label="base"),
            head=Side(label="head"),
            builds=[BuiltSides(*builds)],
            suite=self.suite,
            state_dir=self.root / "state",
            options=Options(**{"affected": True} | options),
        )

    def cases(self, base, head, **options):
        """By the benchmark's last name, without its prefix."""
        plan = self.plan(base, head, **options)
        text = tuple(path.read_text() for path in sorted(plan.suite.folder.glob("*.py")))
        if text not in self._found:
            # It takes most of the time, and no test's builds differ in what they find.
            with ProcessEngine().open(Workload()) as bench:
                self._found[text] = bench.discover(plan.builds[0].head, plan.suite, "head")
        with mock.patch.object(ProcessBench, "discover", return_value=self._found[text]):
            listed = list_cases(ProcessEngine(), plan, self.progress)
        return {re.split("[.:]", case.name)[-1].partition("_")[2]: case for case in listed}

    def measured(self, base, head):
        return {n for n, case in self.cases(base, head).items() if case.verdict != "untouched"}

    def gate(self, base, head, **options):
        plan = self.plan(base, head, **options)
        return compare(ProcessEngine(), plan, self.progress)

    @property
    def traced(self):
        """How many cases the last run had to trace."""
        lines = [line.split() for line in self.progress.lines if line.startswith("Tracing")]
        return sum(int(words[1]) for words in lines)
