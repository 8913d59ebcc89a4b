"""Matching the benchmarks that the two sides found into cases."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from pairbench.measure.engine import SIDES, SideName, Target
from pairbench.records.run import Case
from pairbench.records.suite import Benchmark, Build, Suite, Trouble
from pairbench.workflows.comparison.plan import BuildPair


@dataclass
class Candidate:
    """A case, with what each side has of it."""

    case: Case
    targets: dict[SideName, Target] = field(default_factory=dict)
    #: The sides on which it could not be loaded.
    troubles: dict[SideName, Trouble] = field(default_factory=dict)

    @property
    def benchmark(self) -> Benchmark | None:
        """None for a module that neither side could import."""
        return next((self.targets[s].benchmark for s in SIDES[::-1] if s in self.targets), None)


def case_id(name: str, labels: tuple[str, ...]) -> str:
    """The text that asv searches for `--bench`."""
    return f"{name}({', '.join(labels)})" if labels else name


def match_builds(builds: BuildPair, base: Suite, head: Suite) -> list[Candidate]:
    """Each case against the same case in the other build."""
    env = builds.head.environment.name
    found: dict[str, Candidate] = {}
    for side, build, suite in ((SIDES[1], builds.head, head), (SIDES[0], builds.base, base)):
        for target in _targets(build, suite):
            candidate = _candidate(target, env)
            found.setdefault(candidate.case.id, candidate).targets[side] = target
    for name in head.broken:
        if not any(_covers(name, candidate) for candidate in found.values()):
            found[name] = _placeholder(name, env)
    for side, suite in zip(SIDES, (base, head), strict=True):
        for name, trouble in suite.broken.items():
            for key, candidate in found.items():
                if side not in candidate.targets and (key == name or _covers(name, candidate)):
                    candidate.troubles[side] = trouble
    return sorted(found.values(), key=lambda candidate: candidate.case.name)


def match_axis(build: Build, suite: Suite, axis: str) -> list[Candidate]:
    """Each further value of the parameter `axis` against its first, within one build."""
    env = build.environment.name
    candidates = []
    for head in _targets(build, suite):
        names = head.benchmark.param_names
        if axis in names and head.positions[index := names.index(axis)]:
            positions = (*head.positions[:index], 0, *head.positions[index + 1 :])
            candidate = _candidate(head, env)
            base = Target(build=build, benchmark=head.benchmark, positions=positions)
            candidate.targets = {"base": base, "head": head}
            candidates.append(candidate)
    for name, trouble in suite.broken.items():
        candidates.append(_placeholder(name, env))
        candidates[-1].troubles["head"] = trouble
    return sorted(candidates, key=lambda candidate: candidate.case.name)


def _targets(build: Build, suite: Suite) -> Iterator[Target]:
    for benchmark in suite.benchmarks:
        for positions in itertools.product(*(range(len(axis)) for axis in benchmark.params)):
            yield Target(build=build, benchmark=benchmark, positions=positions)


def _candidate(target: Target, env: str) -> Candidate:
    benchmark, labels = target.benchmark, target.labels
    case = Case(
        id=case_id(benchmark.name, labels),
        name=benchmark.name,
        params=dict(zip(benchmark.param_names, labels, strict=True)),
        env=env,
        unit=benchmark.unit,
        type=benchmark.type,
    )
    return Candidate(case)


def _placeholder(name: str, env: str) -> Candidate:
    """Stands for the unknown cases of something that does not load."""
    name = name or "__init__"
    return Candidate(Case(id=name, name=name, params={}, env=env))


def _covers(broken: str, candidate: Candidate) -> bool:
    """Whether a module or benchmark that did not load is, or holds, this case's."""
    if (benchmark := candidate.benchmark) is None:
        return False
    place = ".".join([*benchmark.module.split(".")[1:], *benchmark.path])
    return not broken or f"{place}.".startswith(f"{broken}.")
