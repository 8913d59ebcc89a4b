"""Running the tests of one environment once, and noting why some cannot be used."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from pairbench.impact.inventory import Inventory
from pairbench.impact.tests.kept import KeptAttempts
from pairbench.measure.engine import SideName, Target
from pairbench.measure.tracing.attempts import AttemptingBench, Look
from pairbench.records.impact import Attempt
from pairbench.records.suite import MEMORY
from pairbench.render.wording.units import format_duration, format_value
from pairbench.suite_files import differ, files_of
from pairbench.workflows.comparison.cases import Candidate
from pairbench.workflows.comparison.fingerprints import hash_suite
from pairbench.workflows.comparison.plan import BuiltSides, Plan
from pairbench.workflows.comparison.suite_edits import edited_tests

ON_HEAD = "fail on head, or need other tests to run first"
_ON_BASE = "fail on base"
_EDITED = "were edited by the change"
# A test that is near its timeout on base may pass it on head by chance.
_LEAST_FACTOR = 2

#: Under each of the three causes above, the tests with their own reasons.
LeftOut = dict[str, dict[str, str]]


class Stuck(Exception):
    """A test that is quick on base does not end on head. Each further one could take as long."""

    def __init__(self, id_: str, reason: str) -> None:
        self.id, self.reason = id_, reason


def id_of(candidate: Candidate) -> str:
    return candidate.case.id.removesuffix(MEMORY)


class Runner:
    def __init__(
        self,
        bench: AttemptingBench,
        plan: Plan,
        builds: BuiltSides,
        candidates: Sequence[Candidate],
        left_out: LeftOut,
    ) -> None:
        self._bench, self._plan, self._builds, self._left_out = bench, plan, builds, left_out
        #: By id. A peak stands for its test where the selection has only that.
        self.tests: dict[str, Candidate] = {}
        for candidate in candidates:
            if "head" in candidate.targets:
                self.tests.setdefault(id_of(candidate), candidate)
            elif trouble := candidate.troubles.get("head"):
                left_out[ON_HEAD][id_of(candidate)] = trouble.reason
        self.inventories: dict[SideName, Inventory] = {
            "base": Inventory(builds.base, plan.suite),
            "head": Inventory(builds.head, plan.suite),
        }
        self._edits = functools.cache(self._edits_in)

    @functools.cached_property
    def kept(self) -> KeptAttempts:
        folder = self._plan.state_dir and self._plan.state_dir / "traces"
        suite = hash_suite(self._plan.suite, self._builds.head.checkout)
        return KeptAttempts(folder, self.inventories["head"], suite)

    def is_usable(self, id_: str) -> bool:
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
        tests = {t.case.name.removesuffix(MEMORY).rpartition("::")[2] for t in self.tests.values()}
        return edited_tests(old.read_bytes(), new.read_bytes(), tests).__contains__

    def attempt(self, ids: Sequence[str], side: SideName, look: Look) -> dict[str, Attempt]:
        """With files under the inventory's names. Raises Stuck."""
        inventory, found = self.inventories[side], {}
        name_of = functools.cache(inventory.name_of)
        sources: dict[tuple[int, int], list[Target]] = {}
        for target in (self.tests[id_].targets[side] for id_ in ids):
            sources.setdefault((id(target.suite), target.case.source), []).append(target)
        for targets in sources.values():
            targets.sort(key=lambda target: target.case.within)
            run = self._bench.attempt(targets, side, inventory.watched, look)
            with contextlib.closing(run):
                for target, attempt in run:
                    id_ = target.case.id.removesuffix(MEMORY)
                    found[id_] = attempt = replace(
                        attempt,
                        shares={n: each for f, each in attempt.shares.items() if (n := name_of(f))},
                        lines={n: each for f, each in attempt.lines.items() if (n := name_of(f))},
                    )
                    if attempt.trouble and not attempt.skipped:
                        self._leave_out(id_, side, attempt)
                    elif side == "head" and not attempt.trouble and not look.lines:
                        self.kept.learn(id_, target.case.version, attempt)
        return found

    def _leave_out(self, id_: str, side: SideName, attempt: Attempt) -> None:
        """The timeout is pairbench's own, so no test job would report it."""
        if attempt.timed_out and side == "head" and self.is_usable(id_):
            base = self.attempt([id_], "base", Look(alone=True))[id_]
            if not base.trouble and _LEAST_FACTOR * base.seconds < attempt.seconds:
                raise Stuck(
                    id_,
                    f"it takes {format_value(base.seconds, 'seconds')} on base, and did not end "
                    f"within {format_duration(attempt.seconds)} on head; no other test was timed",
                )
        # Base's copy of a test may fail on head where the change has rightly updated its helpers.
        is_heads = side == "head" and self.tests[id_].case.suite_copy == "head"
        self._left_out[ON_HEAD if is_heads else _ON_BASE][id_] = attempt.trouble or ""
