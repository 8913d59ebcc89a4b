"""An engine with a fake clock: exact effects, seeded noise, and no waiting."""

import contextlib
import itertools
import math
import random
from pathlib import Path

from pairbench.measure.engine import SIDES, Outcome
from pairbench.records.protocol import Protocol
from pairbench.records.run import Cost, Round, Side
from pairbench.records.suite import Build, Discovery, Environment, FoundCase, Suite, Trouble
from pairbench.workflows.comparison.plan import BuiltSides, Plan

PAIRS = 4


def benchmark(name, param_names=(), params=(), metadata=None, **fields):
    """What discovery finds of one benchmark, which is named as in an asv suite."""
    parts = name.split(".")
    cases = (
        FoundCase(
            id=f"{name}({', '.join(labels)})" if labels else name,
            name=name,
            params=dict(zip(param_names, labels, strict=True)),
            module=parts[0],
            within=("__init__", *(".".join(parts[: i + 1]) for i in range(len(parts)))),
            **fields,
        )
        for labels in itertools.product(*params)
    )
    entry = metadata or {"name": name, "version": "1"}
    return Discovery(cases=tuple(cases), benchmarks={name: entry})


def discovery(benchmarks=(), broken=None):
    return Discovery(
        cases=tuple(case for each in benchmarks for case in each.cases),
        benchmarks={name: entry for each in benchmarks for name, entry in each.benchmarks.items()},
        broken=broken or {},
    )


def labels(target):
    return tuple(target.case.params.values())


def build(code, env="fake"):
    """`code` names what is installed; FakeEngine's functions find it in `executable`."""
    return Build(environment=Environment(name=env, python="3"), executable=code, variables={})


def plan(folder: Path, **fields):
    """Builds "base" and "head" of a suite in `folder`."""
    (folder / "__init__.py").touch()
    defaults = {
        "kind": "gate",
        "base": Side(label="base", commit="a" * 40),
        "head": Side(label="head", commit="b" * 40),
        "builds": [BuiltSides(build("base"), build("head"))],
        "suite": Suite(folder=folder),
        "command": ("gate",),
    }
    return Plan(**defaults | fields)


class FakeEngine:
    """`suite` is a list of benchmarks, or a function from a build to a Discovery.

    `value(target)` gives a case's true value on one side, or a Trouble. `noise` is the spread of
    each process, as a number or a function of the job; `seconds` is what a case's round costs.
    """

    #: With one, the cases borrow their suite's scatter.
    protocol: Protocol | None = None

    def __init__(self, suite, value=lambda target: 1e-3, noise=0.01, seconds=0.04):
        self._suite = suite if callable(suite) else lambda _: discovery(suite)
        self._value = value
        self._noise = noise if callable(noise) else lambda job: noise
        self._seconds = seconds if callable(seconds) else lambda job: seconds
        self.clock = 0.0
        #: The keys of the jobs that each round measured.
        self.rounds = []
        #: The stage of each round.
        self.stages = []

    def now(self):
        return self.clock

    def open(self, workload):
        return contextlib.nullcontext(self)

    def discover(self, build, suite, side):
        return self._suite(build)

    def round(self, jobs, seed):
        draw = random.Random(seed)
        self.rounds.append([])
        self.stages.append(jobs[0].stage)
        for job in jobs:
            samples, troubles = {side: [] for side in SIDES}, {}
            drift = math.exp(draw.gauss(0, 0.2)) if self._noise(job) else 1.0
            for side, target in job.targets.items():
                value = self._value(target)
                if isinstance(value, Trouble):
                    troubles[side] = value
                else:
                    level = value * drift * math.exp(draw.gauss(0, self._noise(job)))
                    samples[side] = [level] * PAIRS
            self.clock += self._seconds(job)
            self.rounds[-1].append(job.key)
            yield Outcome(
                job=job,
                round=Round(**samples, head_first=draw.random() < 0.5),
                troubles=troubles,
                notes=[],
                protocol=self.protocol,
                cost=Cost(samples=self._seconds(job)),
            )
