"""The cases of a plan: discovered on both sides, matched, selected and given their settings."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pairbench.errors import NothingSelected, UserError
from pairbench.measure.engine import Bench, Job, SideName, Workload
from pairbench.measure.worker.suites.imports import NO_SUCH_MODULE
from pairbench.records.run import Case
from pairbench.records.settings import BenchmarkSettings
from pairbench.records.suite import Build, Discovery, Suite
from pairbench.render.wording.alerts import named
from pairbench.workflows.comparison.case_settings import settings_for
from pairbench.workflows.comparison.cases import Candidate, Listed, match_axis, match_builds
from pairbench.workflows.comparison.old_suite import (
    add_old_cases,
    notes_on_old_suite,
    use_old_tests,
)
from pairbench.workflows.comparison.patterns import as_regexes
from pairbench.workflows.comparison.plan import BuiltSides, Plan
from pairbench.workflows.comparison.selection import Selection


def workload_of(plan: Plan, seed: int) -> Workload:
    return Workload(
        seed=seed,
        quick=plan.options.quick,
        memory=plan.settings.memory,
        attributes=plan.options.attributes,
        timeout=plan.settings.timeout,
        patterns=tuple(regex for each in plan.options.bench for regex in as_regexes(each)),
        budget=plan.options.budget or plan.settings.budget,
        jobs=plan.options.jobs or plan.settings.jobs,
        builds=tuple(plan.builds),
    )


def _on_both(
    list_: Callable[[Build, Suite, SideName], Listed], builds: BuiltSides, base: Suite, head: Suite
) -> tuple[Listed, Listed]:
    pool = ThreadPoolExecutor(1)
    listing = pool.submit(list_, builds.base, base, "base")
    # Not waited for on Ctrl-C: the engine ends its processes, and with them the thread.
    pool.shutdown(wait=False)
    on_head = list_(builds.head, head, "head")
    return listing.result(), on_head


class Lineup:
    """Raises NothingSelected."""

    def __init__(self, bench: Bench, plan: Plan) -> None:
        self._bench = bench
        self._plan = plan
        self._whole = True
        self.notes: list[str] = []
        everything = [candidate for builds in plan.builds for candidate in self._find(builds)]
        if not everything and not any(each.has_benchmarks for each in plan.suite.sources):
            raise NothingSelected(
                "no case was selected: found no test that pytest collects, and no package to "
                "import; check the path after --tests, or use --import or --command"
            )
        selection = Selection(everything, plan.settings, plan.options, self._whole)
        self._patterns = selection.patterns
        #: Of all shards.
        self.chosen = selection.chosen
        self.notes += [*selection.notes, *notes_on_old_suite(self.chosen)]
        for candidate in self.chosen:
            own = self._settings(candidate.case)
            assert own.threshold is not None
            for case in (each.case for each in (candidate, *candidate.others)):
                case.threshold, case.direction = own.threshold, own.direction
                case.advisory = own.advisory

    def job(self, key: int, candidate: Candidate, earlier: Case | None = None) -> Job:
        """`earlier` is the case as a run that is resumed has left it."""
        own = self._settings(candidate.case)
        was_apart = earlier is not None and any(each.apart for each in earlier.rounds)
        return Job(
            key=key,
            environment=candidate.case.env,
            targets=candidate.targets,
            threshold=candidate.case.threshold,
            apart=was_apart or bool(own.one_side_alive),
            setup_once=own.setup_once,
            launch_method=own.launch_method or "auto",
        )

    def _settings(self, case: Case) -> BenchmarkSettings:
        return settings_for(case, self._plan.settings, self._plan.options, self._patterns)

    def _find(self, builds: BuiltSides) -> list[Candidate]:
        plan = self._plan
        if plan.options.axis is not None:
            return match_axis(self._list(builds.head, plan.suite, "head"), plan.options.axis)
        if builds.base == builds.head and not plan.base_suite:
            base = head = self._list(builds.head, plan.suite, "head")
        else:
            base, head = _on_both(self._list, builds, plan.base_suite or plan.suite, plan.suite)
        for name, trouble in head.discovery.broken.items() if plan.kind == "gate" else ():
            if NO_SUCH_MODULE in trouble.reason and name in base.discovery.broken:
                raise UserError(f"{name} fails on both sides with {trouble.reason}")
        candidates = match_builds(base, head)
        unloaded = [each for each in candidates if each.is_test and "base" in each.troubles]
        if unloaded and (tests := plan.old_tests):
            use_old_tests(unloaded, *_on_both(self._list_old, builds, tests, tests))
        if plan.old_suite is None:
            return candidates
        on_head = partial(self._list_old, builds.head, plan.old_suite, "head")
        old = self._list_old(builds.base, plan.old_suite, "base")
        return add_old_cases(candidates, head, old, on_head)

    def _list_old(self, build: Build, suite: Suite, side: SideName) -> Listed:
        """A change may well be what mends the suite, so a fault in base's copy stops nothing."""
        try:
            return self._list(build, suite, side)
        except UserError as error:
            self.notes.append(f"Base's copy of the suite was passed over, because {error}.")
            return Listed(build, suite, Discovery())

    def _list(self, build: Build, suite: Suite, side: SideName) -> Listed:
        discovery = self._bench.discover(build, suite, side)
        if discovery.left_out and side == "head" and suite is self._plan.suite:
            file, reason = next(iter(discovery.left_out.items()))
            self.notes.append(
                f"Left out, as tests that do not load on head: {named(discovery.left_out)}. "
                f"{file} gave: {reason}"
            )
        if discovery.unread:
            self._whole = False
        return Listed(build, suite, discovery)
