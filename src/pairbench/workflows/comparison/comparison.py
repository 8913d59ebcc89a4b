"""One comparison of two sides, from discovery to verdicts. Every measuring command runs this."""

import secrets
from datetime import UTC, datetime

from msgspec.structs import replace

from pairbench import __version__
from pairbench.errors import BuildError
from pairbench.measure.engine import Bench, Engine, Job, Outcome
from pairbench.measure.scheduler import Scheduler
from pairbench.records.progress import Progress, Silent
from pairbench.records.run import Case, Rule, Run
from pairbench.render.wording.units import format_count, format_duration
from pairbench.store.pyperf_files import machine_metadata
from pairbench.workflows.comparison.affected import mark_affected
from pairbench.workflows.comparison.fingerprints import hash_suite
from pairbench.workflows.comparison.journal import Journal
from pairbench.workflows.comparison.lineup import Lineup, workload_of
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.comparison.reproducing import reproduce
from pairbench.workflows.comparison.resuming import check_resumable
from pairbench.workflows.comparison.shards import take_shard
from pairbench.workflows.comparison.trials import CaseTrials, Trial

#: Seconds of discovery from which the user is told how to shorten it.
_SLOW_LISTING = 30.0


def compare(engine: Engine, plan: Plan, progress: Progress, journal: Journal | None = None) -> Run:
    """Measure and judge. After Ctrl-C it returns what it has, as an interrupted run."""
    return Comparison(engine, plan, progress, journal).measure()


def list_cases(engine: Engine, plan: Plan, progress: Progress | None = None) -> list[Case]:
    """The cases that `compare` would report."""
    return Comparison(engine, plan, progress or Silent()).list_cases()


class Comparison:
    """Owns the run, its cases' trials and the scheduler. It is used once."""

    def __init__(
        self, engine: Engine, plan: Plan, progress: Progress, journal: Journal | None = None
    ) -> None:
        self._engine = engine
        self._plan = plan
        self._progress = progress
        self._journal = journal
        self._earlier = journal.earlier if journal else None
        self._began = engine.now() - (self._earlier.elapsed if self._earlier else 0.0)
        self._run = _new_run(plan, self._earlier)
        self._workload = workload_of(plan, self._run.options.seed or 0)
        self._cases: list[CaseTrials] = []
        self._trials: dict[int, tuple[CaseTrials, Trial]] = {}
        self._scheduler: Scheduler | None = None

    def list_cases(self) -> list[Case]:
        if self._plan.errors:
            raise BuildError("\n".join(self._plan.errors))
        with self._engine.open(self._workload) as bench:
            self._line_up(bench, traced=bool(self._plan.options.affected))
        return [trials.planned for trials in self._cases]

    def measure(self) -> Run:
        run = self._run
        if self._journal and self._earlier:
            check_resumable(self._earlier, run, self._journal.path)
        try:
            with self._engine.open(self._workload) as bench:
                self._schedule(bench, self._line_up(bench) if self._plan.builds else [])
            run.state = "finished"
        except KeyboardInterrupt:
            if not self._cases:
                raise
            run.state = "interrupted"
        cause = "the budget ran out" if run.state == "finished" else "interrupted"
        for _, trial in self._trials.values():
            trial.judge.explain_doubt(cause)
        self._take_stock()
        run.cases = [replace(case, reproduce=reproduce(case, self._plan)) for case in run.cases]
        if self._journal:
            self._journal.save(run)
        return run

    def _line_up(self, bench: Bench, traced: bool = True) -> list[Job]:
        """Make the trials, and return the jobs of those that need rounds."""
        run = self._run
        began = self._engine.now()
        lineup = Lineup(bench, self._plan)
        self._advise_on_listing(self._engine.now() - began)
        for note in lineup.notes:
            self._progress.message(note)
        run.notes += lineup.notes
        mine = take_shard(lineup.chosen, run.options.shard)
        run.benchmarks = {each.case.name: each.entry for each in mine if each.found}
        if traced:
            everyone = [each for first in mine for each in (first, *first.others)]
            run.unbenchmarked = mark_affected(
                bench, self._plan, everyone, lineup.job, self._progress
            )
        run.rule = Rule(family=self._family(lineup) * run.options.comparisons)
        before = self._earlier.cases if self._earlier else []
        earlier = {(case.id, case.env, case.suite_copy): case for case in before}
        self._cases = [CaseTrials(candidate, run, earlier) for candidate in mine]
        self._trials = dict(enumerate((each, t) for each in self._cases for t in each.trials))
        jobs = [
            lineup.job(key, trial.candidate, any(each.apart for each in trial.case.rounds))
            for key, (trials, trial) in self._trials.items()
            if trials.needs(trial)
        ]
        # Those that reach the change go first, and last those that are known not to.
        return sorted(jobs, key=lambda job: _urgency(self._trials[job.key][1].case))

    def _advise_on_listing(self, seconds: float) -> None:
        """A pattern that may match anywhere in an id needs every module to be imported."""
        patterns = self._plan.options.bench
        if seconds >= _SLOW_LISTING and not all(each.startswith("^") for each in patterns):
            self._progress.message(
                f"Listing the cases took {format_duration(seconds)}. A pattern that is tied to "
                "the start of the id, as in -b '^MODULE', spares importing the other modules."
            )

    def _family(self, lineup: Lineup) -> int:
        """How many trials share the promise. A case's third only stands in for the other two."""
        # A shard does not know which of the other shards' cases are untouched.
        everything = self._run.options.shard is not None
        counts = (
            sum(everything or each.case.verdict != "untouched" for each in (first, *first.others))
            for first in lineup.chosen
        )
        return max(sum(min(count, 2) for count in counts), 1)

    def _schedule(self, bench: Bench, jobs: list[Job]) -> None:
        if not jobs:
            return
        run = self._run
        cases = format_count(len({self._trials[job.key][0] for job in jobs}), "case")
        self._progress.message(
            f"Resuming with {cases} left" if self._earlier else f"Measuring {cases}"
        )
        self._scheduler = Scheduler(
            bench, self._elapsed, self._progress, run.budget, self._looks_worse, self._announce
        )
        # A resumed run must not repeat the layouts and orders of its earlier rounds.
        rounds = sum(len(trial.case.rounds) for _, trial in self._trials.values())
        self._scheduler.run(jobs, self._take, f"{run.options.seed}/{rounds}", len(self._trials))

    def _announce(self, cases: int, seconds: float) -> None:
        left, duration = format_count(cases, "case"), format_duration(seconds)
        self._progress.message(f"After the first round: about {duration} more for {left}")

    def _take(self, outcome: Outcome) -> bool:
        trials, trial = self._trials[outcome.job.key]
        settled = trials.take(trial, outcome)
        if self._journal and self._journal.is_due():
            self._take_stock()
            self._journal.save(self._run)
        return settled

    def _looks_worse(self, job: Job) -> bool:
        return self._trials[job.key][1].judge.looks_worse

    def _elapsed(self) -> float:
        return self._engine.now() - self._began

    def _take_stock(self) -> None:
        self._run.cases = [trials.case for trials in self._cases]
        self._run.elapsed = self._elapsed()
        if self._scheduler:
            self._run.budget = self._scheduler.budget


def _urgency(case: Case) -> int:
    return 1 if case.touched is None else 0 if case.touched else 2


def _new_run(plan: Plan, earlier: Run | None) -> Run:
    seed = earlier.options.seed if earlier else plan.options.seed
    return Run(
        kind=plan.kind,
        cases=[],
        base=plan.base,
        head=plan.head,
        state="running",
        project=plan.project,
        show_commit_url=plan.show_commit_url,
        environments=[builds.head.environment for builds in plan.builds],
        machine=plan.machine,
        metadata=machine_metadata(),
        suite=hash_suite(plan.suite),
        options=replace(plan.options, seed=secrets.randbits(31) if seed is None else seed),
        settings=plan.settings,
        started=earlier.started if earlier else datetime.now(UTC).isoformat(timespec="seconds"),
        budget=plan.options.budget or plan.settings.budget,
        version=__version__,
        errors=list(plan.errors),
        notes=list(plan.notes),
    )
