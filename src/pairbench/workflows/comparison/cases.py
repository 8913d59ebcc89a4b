"""Matching the benchmarks that the two sides found into cases."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pairbench.measure.engine import SIDES, SideName, Target
from pairbench.records.run import Case
from pairbench.records.suite import Build, Discovery, FoundCase, Suite, Trouble


@dataclass
class Candidate:
    """A case, with what each side has of it."""

    case: Case
    targets: dict[SideName, Target] = field(default_factory=dict)
    #: The sides on which it could not be loaded.
    troubles: dict[SideName, Trouble] = field(default_factory=dict)
    #: For the run file: the benchmark's `code`, `version` and so on.
    entry: dict[str, Any] = field(default_factory=dict)
    #: The files that benchmarks may share, and that differ in base's copy of the suite.
    edited_files: list[str] = field(default_factory=list)
    #: The same case with base's copy of the suite, where that could give another verdict.
    others: list["Candidate"] = field(default_factory=list)

    @property
    def found(self) -> FoundCase | None:
        """None for a module that neither side could import."""
        return next((self.targets[s].case for s in SIDES[::-1] if s in self.targets), None)

    @property
    def is_test(self) -> bool:
        return any(target.source.adapter == "tests" for target in self.targets.values())

    @property
    def is_benchmark(self) -> bool:
        return all(target.source.has_benchmarks for target in self.targets.values())


class Listed(NamedTuple):
    """What one build found in one copy of the suite."""

    build: Build
    suite: Suite
    discovery: Discovery

    def targets(self) -> Iterator[Target]:
        return (Target(build=self.build, suite=self.suite, case=c) for c in self.discovery.cases)


def match_builds(base: Listed, head: Listed) -> list[Candidate]:
    """Each case against the same case in the other build."""
    env = head.build.environment.name
    found: dict[str, Candidate] = {}
    for side, listed in ((SIDES[1], head), (SIDES[0], base)):
        for target in listed.targets():
            candidate = new_candidate(target.case, listed.discovery, env)
            found.setdefault(candidate.case.id, candidate).targets[side] = target
    for name in head.discovery.broken:
        if not any(_covers(name, candidate) for candidate in found.values()):
            found[name] = _placeholder(name, env)
    for side, listed in zip(SIDES, (base, head), strict=True):
        for name, trouble in listed.discovery.broken.items():
            for key, candidate in found.items():
                if side not in candidate.targets and (key == name or _covers(name, candidate)):
                    candidate.troubles[side] = trouble
    for candidate in found.values() if base.discovery.left_out else ():
        if "base" not in candidate.targets:
            for file, reason in base.discovery.left_out.items():
                if candidate.case.id.startswith((f"{file}::", f"{file}/")):
                    candidate.troubles["base"] = Trouble(reason=reason)
    return sorted(found.values(), key=lambda candidate: candidate.case.name)


def match_axis(listed: Listed, axis: str) -> list[Candidate]:
    """Each further value of the parameter `axis` against its first, within one build."""
    env = listed.build.environment.name
    candidates = []
    firsts: dict[tuple[str, ...], Target] = {}
    for head in listed.targets():
        if axis in head.case.params:
            others = (label for name, label in head.case.params.items() if name != axis)
            base = firsts.setdefault((head.case.name, *others), head)
            if base is not head:
                candidates.append(new_candidate(head.case, listed.discovery, env))
                candidates[-1].targets = {"base": base, "head": head}
    for name, trouble in listed.discovery.broken.items():
        candidates.append(_placeholder(name, env))
        candidates[-1].troubles = dict.fromkeys(SIDES, trouble)
    return sorted(candidates, key=lambda candidate: candidate.case.name)


def new_candidate(found: FoundCase, discovery: Discovery, env: str) -> Candidate:
    case = Case(
        id=found.id, name=found.name, params=found.params, env=env, unit=found.unit, type=found.type
    )
    return Candidate(case, entry=discovery.benchmarks.get(found.name, {}))


def _placeholder(name: str, env: str) -> Candidate:
    """Stands for the unknown cases of something that does not load."""
    return Candidate(Case(id=name, name=name, params={}, env=env))


def _covers(broken: str, candidate: Candidate) -> bool:
    """Whether a module or benchmark that did not load is, or holds, this case's."""
    return candidate.found is not None and broken in candidate.found.within
