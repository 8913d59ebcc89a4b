"""Choosing, from a project's ordinary tests, the few that are timed."""

import contextlib
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from pairbench.impact.inventory import Inventory, can_be_read
from pairbench.impact.tests import ranking
from pairbench.impact.tests.kept import KeptAttempts
from pairbench.impact.tests.ranking import Tried
from pairbench.impact.tests.subjects import Subject, find_subjects
from pairbench.measure.engine import Bench, SideName
from pairbench.measure.tracing.attempts import AttemptingBench
from pairbench.records.impact import Attempt, Difference
from pairbench.records.progress import Progress
from pairbench.records.run import Case
from pairbench.records.standing import was_broken_before
from pairbench.records.suite import MEMORY
from pairbench.render.wording.alerts import named
from pairbench.render.wording.units import format_count
from pairbench.suite_files import differ, files_of
from pairbench.workflows.comparison.affected import located
from pairbench.workflows.comparison.cases import Candidate
from pairbench.workflows.comparison.plan import BuiltSides, Plan
from pairbench.workflows.comparison.suite_edits import edited_functions

# Tests that are tried alone on both sides, at about 50 ms each: for one change, and for all.
_MOST_FOR_ONE, _MOST_IN_ALL = 12, 48
# So many are tried for each change in any case, and again while none of them passes.
_LEAST_FOR_ONE, _TRIES = 3, 4

_ON_HEAD = "fail on head, which is for the test job to report"
_ON_BASE = "fail on base"
_EDITED = "were edited by the change"


class ChosenTests:
    """Where the cases are named one by one, or two builds cannot be read, all tests stay."""

    def __init__(
        self, bench: Bench, plan: Plan, candidates: Sequence[Candidate], progress: Progress
    ) -> None:
        #: The chosen tests, and all other cases.
        self.candidates = list(candidates)
        #: How many tests there were. None where no choice was made.
        self.count: int | None = None
        #: The changed functions that no test was seen to run.
        self.untested: list[Difference] = []
        self._left_out: dict[str, dict[str, str]] = defaultdict(dict)
        has_tests = any(source.adapter == "tests" for source in plan.suite.sources)
        readable = all(can_be_read(build) for pair in plan.builds for build in pair)
        if not has_tests or not readable or plan.options.ids or plan.options.axis:
            return
        assert isinstance(bench, AttemptingBench)
        self.count, self.candidates = 0, [each for each in candidates if not each.is_test]
        for builds in plan.builds:
            env = builds.head.environment.name
            tests = [each for each in candidates if each.is_test and each.case.env == env]
            choice = _Choice(bench, plan, builds, tests, progress, self._left_out)
            self.count += len(choice.tests)
            self.candidates += choice.make()
            self.untested += [each for each in choice.untested if each not in self.untested]

    def without_failures(self, cases: Sequence[Case]) -> list[Case]:
        """Less the chosen tests that have failed on head after all.

        They passed a moment ago. If all now fail on both sides, no test job would report that.
        """
        if all(was_broken_before(case) for case in cases if case.suspect):
            return list(cases)
        failed = [case for case in cases if case.verdict == "failed" and case.suspect]
        self._left_out[_ON_HEAD] |= {case.id: case.reason or "" for case in failed}
        return [case for case in cases if case not in failed]

    def notes(self) -> Iterator[str]:
        for why, reasons in self._left_out.items():
            if reasons:
                first, reason = next(iter(reasons.items()))
                detail = f" {first} gave: {reason}" if reason else ""
                yield f"Left out, as tests that {why}: {named(reasons)}.{detail}"


class _Choice:
    """In one environment."""

    def __init__(
        self,
        bench: AttemptingBench,
        plan: Plan,
        builds: BuiltSides,
        candidates: Sequence[Candidate],
        progress: Progress,
        left_out: dict[str, dict[str, str]],
    ) -> None:
        self._bench, self._plan, self._builds, self._progress = bench, plan, builds, progress
        self._candidates, self._left_out = candidates, left_out
        #: By id. A peak stands for its test where the selection has only that.
        self.tests: dict[str, Candidate] = {}
        for candidate in candidates:
            if "head" in candidate.targets:
                self.tests.setdefault(_id(candidate), candidate)
        self.untested: list[Difference] = []
        self._inventories: dict[SideName, Inventory] = {
            "base": Inventory(builds.base, plan.suite),
            "head": Inventory(builds.head, plan.suite),
        }
        folder = plan.state_dir and plan.state_dir / "traces"
        self._kept = KeptAttempts(folder, self._inventories["head"])
        self._known: dict[str, Attempt] = {}
        self._tried: dict[str, Tried] = {}
        self._edits = functools.cache(self._edits_in)

    def make(self) -> Iterator[Candidate]:
        subjects = find_subjects(*self._inventories.values())
        if not subjects or not self.tests:
            return
        try:
            self._trace(subjects)
            self._try_alone(subjects)
        finally:
            self._kept.save()
        picks = {subject: ranking.choose(subject, self._tried) for subject in subjects}
        missed = {
            s.difference for s in subjects if not picks[s] and s.difference.kind == "function"
        }
        self.untested = located(self._plan, missed)
        for candidate in self._candidates:
            id_, case = _id(candidate), candidate.case
            if any(id_ in ids for ids in picks.values()):
                tried = self._tried[id_]
                reached = [s for s in subjects if not s.functions or tried.share(s) is not None]
                case.touched = located(self._plan, {each.difference for each in reached})
                [case.suspect] = located(self._plan, {ranking.suspect(reached, tried).difference})
                yield candidate
        yield from self._proof_of_breakage()

    def _trace(self, subjects: Sequence[Subject]) -> None:
        """A test that has run older code is run again only if a change would have no other."""
        for id_, test in self.tests.items():
            if known := self._kept.get(id_, test.targets["head"].case.version):
                self._known[id_] = known
        self._run_all([id_ for id_ in self.tests if id_ not in self._known])
        if not all(ranking.worth_trying(subject, self._known) for subject in subjects):
            self._run_all([id_ for id_ in self._known if not self._kept.is_current(id_)])

    def _run_all(self, ids: Sequence[str]) -> None:
        if ids:
            self._progress.message(f"Tracing {format_count(len(ids), 'test')}")
            self._known |= self._attempt(ids, "head", alone=False)

    def _try_alone(self, subjects: Sequence[Subject]) -> None:
        """On head, which may differ from what was kept; on base; and without the other tests."""
        waiting = {each: ranking.worth_trying(each, self._known) for each in subjects}
        count = max(_LEAST_FOR_ONE, min(_MOST_FOR_ONE, _MOST_IN_ALL // len(subjects)))
        seen: set[str] = set()
        for _ in range(_TRIES):
            ids: dict[str, None] = {}
            for subject in (each for each in subjects if not ranking.choose(each, self._tried)):
                usable = filter(self._is_usable, (i for i in waiting[subject] if i not in seen))
                ids |= dict.fromkeys(itertools.islice(usable, count))
            if not ids:
                return
            seen.update(ids)
            self._progress.message(f"Trying {format_count(len(ids), 'test')} on both sides")
            head = self._attempt(list(ids), "head", alone=True)
            base = self._attempt([i for i in ids if not head[i].trouble], "base", alone=True)
            self._tried |= {i: Tried(each, head[i]) for i, each in base.items() if not each.trouble}

    def _is_usable(self, id_: str) -> bool:
        test = self.tests[id_]
        found = test.targets["head"].case
        if "base" not in test.targets:
            trouble = test.troubles.get("base")
            self._left_out[_ON_BASE][id_] = trouble.reason if trouble else "it is not collected"
            return False
        name = ".".join(found.name.removesuffix(MEMORY).split("::")[1:])
        if self._plan.kind == "gate" and self._edits(found.within[-1])(name):
            self._left_out[_EDITED][id_] = ""
            return False
        return True

    def _edits_in(self, file: str) -> Callable[[str], bool]:
        suite = self._plan.suite
        name = (suite.folder.resolve() / file).relative_to(files_of(suite).top)
        old, new = (Path(build.checkout or "", name) for build in self._builds)
        if not (suite.over_commits and old.is_file() and new.is_file() and differ(old, new)):
            return lambda _: False
        tests = {
            test.case.name.removesuffix(MEMORY).rpartition("::")[2] for test in self._candidates
        }
        return edited_functions(old.read_bytes(), new.read_bytes(), tests).__contains__

    def _attempt(self, ids: Sequence[str], side: SideName, alone: bool) -> dict[str, Attempt]:
        inventory, found = self._inventories[side], {}
        name_of = functools.cache(inventory.name_of)
        targets = [self.tests[id_].targets[side] for id_ in ids]
        for source in sorted({target.case.source for target in targets}):
            own = [target for target in targets if target.case.source == source]
            own.sort(key=lambda target: target.case.within)
            with contextlib.closing(
                self._bench.attempt(own, side, inventory.watched, alone)
            ) as run:
                for target, attempt in run:
                    id_ = target.case.id.removesuffix(MEMORY)
                    shares = {n: each for f, each in attempt.shares.items() if (n := name_of(f))}
                    found[id_] = attempt = replace(attempt, shares=shares)
                    if attempt.trouble and not attempt.skipped:
                        self._left_out[_ON_HEAD if side == "head" else _ON_BASE][id_] = (
                            attempt.trouble
                        )
                    if side == "head" and not (alone and attempt.trouble):
                        self._kept.learn(id_, target.case.version, attempt)
        return found

    def _proof_of_breakage(self) -> Iterator[Candidate]:
        """Where no test passes on either side, the environment is at fault."""
        failing = [id_ for id_, each in self._known.items() if each.trouble and not each.skipped]
        if failing and all(each.trouble for each in self._known.values()):
            test = self.tests[id_ := failing[0]]
            if "base" in test.targets and self._attempt([id_], "base", alone=True)[id_].trouble:
                yield test


def _id(candidate: Candidate) -> str:
    return candidate.case.id.removesuffix(MEMORY)
