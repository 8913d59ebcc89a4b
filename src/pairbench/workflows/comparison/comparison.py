"""One comparison of two sides, from discovery to verdicts. Every measuring command runs this."""

import re
import secrets
import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from msgspec.structs import replace

from pairbench import __version__
from pairbench.errors import BuildError, UserError
from pairbench.measure.engine import Bench, Engine, Job, Outcome, SideName, Workload
from pairbench.measure.scheduler import Scheduler, least_duration
from pairbench.records.progress import Progress
from pairbench.records.run import Case, Round, Rule, Run
from pairbench.records.suite import Build, Suite
from pairbench.render.wording.units import format_count, format_duration
from pairbench.store.pyperf_files import machine_metadata
from pairbench.workflows.comparison import selection
from pairbench.workflows.comparison.cases import Candidate, Listed, match_axis, match_builds
from pairbench.workflows.comparison.journal import Journal, hash_suite
from pairbench.workflows.comparison.judging import Judge
from pairbench.workflows.comparison.plan import Plan


def compare(engine: Engine, plan: Plan, progress: Progress, journal: Journal | None = None) -> Run:
    """Measure and judge. After Ctrl-C it returns what it has, as an interrupted run."""
    began = engine.now()
    earlier = journal.earlier if journal else None
    run = _new_run(plan, earlier)
    if earlier and plan.errors and run.environments != earlier.environments:
        raise BuildError("\n".join(plan.errors))
    if journal:
        journal.check_resumable(run)
    carried = earlier.elapsed if earlier else 0.0
    judges: list[Judge] = []

    def elapsed() -> float:
        return carried + engine.now() - began

    def settles(outcome: Outcome) -> bool:
        key = outcome.job.key
        settled = judges[key].take(outcome, candidates[key].troubles)
        run.elapsed, run.budget = elapsed(), scheduler.budget
        if journal:
            journal.save_if_due(run)
        return settled

    try:
        with engine.open(workload_of(plan, run.options.seed or 0)) as bench:
            candidates = _enlist(run, plan, bench, earlier)
            for note in run.notes[len(plan.notes) :]:
                progress.message(note)
            judges += [_judge(candidate, run) for candidate in candidates]
            jobs = [_job(k, c, run) for k, c in enumerate(candidates) if not judges[k].settled]
            _announce(progress, run, len(jobs), resumed=earlier is not None)
            scheduler = Scheduler(
                bench, elapsed, progress, run.budget, lambda job: judges[job.key].looks_worse
            )
            # A resumed run must not repeat the layouts and orders of its earlier rounds.
            seed = f"{run.options.seed}/{sum(len(case.rounds) for case in run.cases)}"
            scheduler.run(jobs, settles, seed, len(run.cases))
            run.budget = scheduler.budget
        run.state = "finished"
    except KeyboardInterrupt:
        if not judges:
            raise
        run.state = "interrupted"
    run.elapsed = elapsed()
    for judge in judges:
        judge.explain_doubt("the budget ran out" if run.state == "finished" else "interrupted")
        judge.case.reproduce = _reproduce(judge.case, plan)
    if journal:
        journal.save(run)
    return run


def list_cases(engine: Engine, plan: Plan) -> list[Case]:
    """The cases that `compare` would measure."""
    if plan.errors:
        raise BuildError("\n".join(plan.errors))
    run = _new_run(plan, None)
    with engine.open(workload_of(plan, run.options.seed or 0)) as bench:
        _enlist(run, plan, bench, None)
    return run.cases


def workload_of(plan: Plan, seed: int) -> Workload:
    if plan.suite.sources[0].adapter == "asv" and not (plan.suite.folder / "__init__.py").is_file():
        raise UserError(
            f"{plan.suite.folder} has no __init__.py, so it is no asv suite; "
            'create one, or correct "benchmark_dir" in the config'
        )
    return Workload(
        seed=seed,
        quick=plan.options.quick,
        attributes=plan.options.attributes,
        timeout=plan.settings.timeout,
        patterns=plan.options.bench,
        budget=plan.options.budget or plan.settings.budget,
    )


def find_candidates(bench: Bench, plan: Plan) -> list[Candidate]:
    """Every case of the suite, in every environment."""
    candidates = []
    for builds in plan.builds:
        if plan.options.axis is not None:
            candidates += match_axis(
                list_side(bench, builds.head, plan.suite, "head"), plan.options.axis
            )
            continue
        pool = ThreadPoolExecutor(1)
        base = pool.submit(list_side, bench, builds.base, plan.base_suite or plan.suite, "base")
        # Not waited for on Ctrl-C: the engine ends its processes, and with them the thread.
        pool.shutdown(wait=False)
        head = list_side(bench, builds.head, plan.suite, "head")
        candidates += match_builds(base.result(), head)
    return candidates


def list_side(bench: Bench, build: Build, suite: Suite, side: SideName) -> Listed:
    return Listed(build, suite, bench.discover(build, suite, side))


def _new_run(plan: Plan, earlier: Run | None) -> Run:
    seed = earlier.options.seed if earlier else plan.options.seed
    workload_of(plan, 0)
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
        suite=hash_suite(plan.suite.folder, plan.suite.not_suite),
        options=replace(plan.options, seed=secrets.randbits(31) if seed is None else seed),
        settings=plan.settings,
        started=earlier.started if earlier else datetime.now(UTC).isoformat(timespec="seconds"),
        budget=plan.options.budget or plan.settings.budget,
        version=__version__,
        errors=list(plan.errors),
        notes=list(plan.notes),
    )


def _enlist(run: Run, plan: Plan, bench: Bench, earlier: Run | None) -> list[Candidate]:
    """Discover and select, and put the cases into the run."""
    if not plan.builds:
        return []
    everything = find_candidates(bench, plan)
    chosen = selection.select(everything, plan.options)
    run.rule = Rule(family=len(chosen) * plan.options.comparisons)
    run.notes += selection.idle_patterns(everything, plan.settings, plan.options)
    run.notes += [f"{note}." for note in selection.unloaded_modules(everything, chosen)]
    candidates = selection.take_shard(chosen, plan.options.shard)
    measured = {(case.id, case.env): case for case in earlier.cases} if earlier else {}
    for candidate in candidates:
        case = candidate.case = measured.get(
            (candidate.case.id, candidate.case.env), candidate.case
        )
        own = selection.settings_for(case, plan.settings, plan.options)
        assert own.threshold is not None
        case.threshold, case.direction, case.advisory = own.threshold, own.direction, own.advisory
        run.cases.append(case)
        if candidate.found is not None:
            run.benchmarks[case.name] = candidate.entry
    return candidates


def _judge(candidate: Candidate, run: Run) -> Judge:
    flag = run.options.fail_above
    fail_above = run.settings.fail_above if flag is None else flag
    judge = Judge(candidate.case, run.rule, run.options, fail_above)
    if not candidate.targets:
        judge.conclude(candidate.troubles, Round(base=[], head=[]))
    return judge


def _job(key: int, candidate: Candidate, run: Run) -> Job:
    own = selection.settings_for(candidate.case, run.settings, run.options)
    return Job(
        key=key,
        environment=candidate.case.env,
        targets=candidate.targets,
        threshold=candidate.case.threshold,
        one_side_alive=bool(own.one_side_alive),
        launch_method=own.launch_method or "auto",
    )


def _announce(progress: Progress, run: Run, waiting: int, resumed: bool) -> None:
    if not waiting:
        return
    cases = format_count(waiting, "case")
    verb = f"Resuming with {cases} left" if resumed else f"Measuring {cases}"
    estimate = format_duration(least_duration(waiting, run.options.quick))
    progress.message(f"{verb}: about {estimate} if calls and setups are quick")


def _reproduce(case: Case, plan: Plan) -> str | None:
    if not plan.command:
        return None
    # Readable in a shell: the name's dots stay bare, and a dot stands for each quote.
    pattern = re.sub(r"[][(){}*+?|^$\\]|\.(?![a-zA-Z_])", r"\\\g<0>", case.id).replace("'", ".")
    words = ["pairbench", *plan.command, "-b", f"^{pattern}$"]
    if plan.options.threshold is not None:
        words += ["--threshold", f"{plan.options.threshold * 100:g}%"]
    return shlex.join(words)
