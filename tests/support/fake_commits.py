"""A real repository whose commits are built by a fake builder and measured by the fake engine."""

import contextlib
import subprocess

from msgspec.structs import replace

from pairbench.errors import BuildError
from pairbench.project.config.loading import load_project
from pairbench.records.progress import Silent
from pairbench.records.run import Run
from pairbench.records.suite import Environment
from pairbench.workflows.comparison.commits import LocalMeasurer
from tests.support.fake_engine import FakeEngine, benchmark, build
from tests.support.projects import make_project

CASE = "suite.time_work"


class FakeBuilder:
    """A build's `executable` is its commit's position, as text."""

    def __init__(self, hashes):
        self._hashes = hashes
        self.environments = [Environment(name="fake", python="3")]
        self.broken = set()

    def installs(self, environment):
        return True

    @contextlib.contextmanager
    def build(self, side, environment):
        position = self._hashes.index(side.commit)
        if position in self.broken:
            raise BuildError(f"{side.label} did not build in {environment.name}: no compiler")
        yield build(str(position), environment.name)


class FakeCommits:
    """`count` commits. Set `value(position, target)`, `suite` and `noise` before measuring."""

    def __init__(self, root, count):
        self.demo = make_project(root)
        start = self.demo.git("rev-parse", "HEAD")
        stream = "".join(
            f"commit refs/heads/main\ncommitter T <t@example.invalid> {2_000_000_000 + i} +0000\n"
            f"data <<END\nCommit {i}\nEND\n{f'from {start}' if i == 1 else ''}\n"
            for i in range(1, count)
        )
        subprocess.run(
            ["git", "fast-import", "--quiet"], cwd=root, input=stream.encode(), check=True
        )
        self.hashes = self.demo.git("rev-list", "--reverse", "main").split()
        self.demo.configure(branches=["main"])
        self.builder = FakeBuilder(self.hashes)
        self.suite = [benchmark(CASE, version="1")]
        self.value = lambda position, target: 1e-3
        #: With --affected, the positions of the commits that reach the cases.
        self.reaching = set(range(count))
        self.noise = 0.01
        self.seconds = 0.04
        #: The positions of base and head, in each comparison of the latest call.
        self.compared = []

    @property
    def project(self):
        return load_project(self.demo.config)

    def measurer(self):
        def value(target):
            return self.value(int(target.build.executable), target)

        self.compared = []
        engine = FakeEngine(self.suite, value, self.noise, self.seconds)
        measurer = LocalMeasurer(engine, self.builder, self.project, Silent())
        measure = measurer.measure

        def untouched(request):
            old, new = (self.hashes.index(side.commit) for side in (request.base, request.head))
            listing = measurer.list_cases(request.head, request.environment, request.options)
            reached = self.reaching & set(range(old + 1, new + 1))
            cases = [] if reached else [replace(c, verdict="untouched") for c in listing.cases]
            return Run(kind=request.kind, cases=cases, base=request.base, head=request.head)

        def logged(request):
            if request.options.affected and (run := untouched(request)).cases:
                return run
            run = measure(replace(request, options=replace(request.options, affected=False)))
            self.compared.append(tuple(self.hashes.index(s.commit) for s in (run.base, run.head)))
            return run

        measurer.measure, measurer.untouched = logged, untouched
        return measurer
