"""Which of a comparison's cases the change can reach."""

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import msgspec

from pairbench.impact.analysis import Analysis
from pairbench.impact.inventory import CHECKOUT, can_be_read, fingerprint
from pairbench.measure.engine import SIDES, Bench, Job
from pairbench.measure.tracing.visits import TracingBench
from pairbench.records.impact import Difference, Trace, Visit
from pairbench.records.progress import Progress
from pairbench.records.run import Case
from pairbench.render.wording.units import format_count
from pairbench.workflows.comparison.cases import Candidate
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.comparison.trials import Trial

JobMaker = Callable[[int, Candidate], Job]

SAME_BUILDS = "the two builds are the same"
UNREACHED = "nothing that changed is reached"
#: Noise seldom puts a single untraced call this far off twice, and then the case is only measured.
_LARGE_RATIO = 1.5
#: The part of a budget that tracing may take where it saves rounds.
_SHARE_OF_BUDGET = 0.6
#: A reader of these asks what the case runs.
_TO_EXPLAIN = ("worse", "better", "changed")


def mark_affected(
    bench: Bench, plan: Plan, candidates: Sequence[Candidate], job: JobMaker, progress: Progress
) -> list[Difference] | None:
    """For `--affected`: fill in each case's `touched`, and give the verdict `untouched`.

    Returns the changed functions that no case was seen to run, or None where that is not known.
    """
    seconds = _SHARE_OF_BUDGET * _budget(plan)
    return _survey(bench, plan, candidates, candidates, job, progress, seconds)


def explain_verdicts(
    bench: Bench,
    plan: Plan,
    trials: Sequence[Trial],
    job: JobMaker,
    progress: Progress,
    elapsed: float,
) -> list[Difference] | None:
    """The same after a plain gate's rounds. It traces only the cases that have changed."""
    wanted = [trial.candidate for trial in trials if trial.case.verdict in _TO_EXPLAIN]
    if not any(each.is_benchmark for each in wanted) or plan.kind not in ("gate", "continuous"):
        return None
    trials = [trial for trial in trials if trial.candidate.is_benchmark]
    everyone = [trial.candidate for trial in trials]
    unbenchmarked = _survey(bench, plan, everyone, wanted, job, progress, _budget(plan) - elapsed)
    for trial in trials:
        trial.case.touched = trial.candidate.case.touched
    return unbenchmarked


def _budget(plan: Plan) -> float:
    return plan.options.budget or plan.settings.budget or math.inf


def _survey(
    bench: Bench,
    plan: Plan,
    candidates: Sequence[Candidate],
    traced: Sequence[Candidate],
    job: JobMaker,
    progress: Progress,
    seconds: float,
) -> list[Difference] | None:
    """Those that are not `traced` count only where an earlier run has kept their traces."""
    options = plan.options
    if options.axis is not None or not isinstance(bench, TracingBench):
        return None
    deadline, wanted = time.monotonic() + seconds, set(map(id, traced))
    parts: dict[object, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        if (head := candidate.targets.get("head")) and can_be_read(head.build):
            parts[candidate.case.env, head.suite].append(candidate)
    if options.affected and not parts and any("head" in each.targets for each in candidates):
        progress.message("--affected needs two builds that pairbench made; every case is measured")
    changed: set[Difference] = set()
    reached: set[Difference] = set()
    # What a case that does not load on head would run is not known.
    complete = bool(parts) and not any("head" in each.troubles for each in candidates)
    for part in parts.values():
        builds = next(b for b in plan.builds if b.head.environment.name == part[0].case.env)
        if not can_be_read(builds.base):
            return None
        folder = plan.state_dir and plan.state_dir / "traces"
        analysis = Analysis(builds.base, builds.head, part[0].targets["head"].suite, folder)
        survey = _Survey(bench, plan, analysis, part, job, deadline)
        # Code that is nested more deeply than Python can walk leaves its cases to be measured.
        with contextlib.suppress(RecursionError):
            reached |= survey.mark(progress, lambda candidate: id(candidate) in wanted)
            changed |= analysis.changed_functions()
        complete &= survey.is_complete
    return located(plan, changed - reached) if complete else None


class _Survey:
    """The cases of one suite in one environment."""

    def __init__(
        self,
        bench: TracingBench,
        plan: Plan,
        analysis: Analysis,
        part: list[Candidate],
        job: JobMaker,
        deadline: float,
    ) -> None:
        self._bench, self._plan, self._analysis, self._deadline = bench, plan, analysis, deadline
        self._job = job
        self._candidates = {self._key(candidate): candidate for candidate in part}
        #: Why a case is measured although it was not seen to reach a difference.
        self._doubts: dict[str, str] = {}
        #: Whether all that its cases run is known.
        self.is_complete = False

    def mark(self, progress: Progress, is_wanted: Callable[[Candidate], bool]) -> set[Difference]:
        """Returns all that the cases reach."""
        analysis, candidates = self._analysis, self._candidates
        selects = bool(self._plan.options.affected)
        if analysis.builds_are_same:
            self._conclude({key: set() for key in candidates}, SAME_BUILDS)
            self.is_complete = True
            return set()
        kept = analysis.recall(candidates)
        missing = [key for key, c in candidates.items() if key not in kept and is_wanted(c)]
        if missing:
            progress.message(f"Tracing {format_count(len(missing), 'case')}")
        visit = Visit(side="head", watched=analysis.watched, timed=selects)
        traces = dict(self._run_once(missing, visit))
        for key, trace in list(traces.items()):
            if trace.trouble is None:
                analysis.learn(key, trace)
            else:
                self._doubts[key] = f"it could not be traced: {traces.pop(key).trouble}"
        touched = analysis.touched({k: c.case.type == "peakmemory" for k, c in candidates.items()})
        self._doubts |= {key: doubt for key in touched if (doubt := analysis.doubt(key))}
        idle = [key for key, found in touched.items() if not found and key not in self._doubts]
        checked = [key for key in idle if key in traces or key in analysis.unproven]
        promoted = self._promoted(checked, traces) if selects else set()
        analysis.keep(traces.keys() - promoted)
        self._conclude(touched, UNREACHED)
        self.is_complete = len(touched) == len(candidates) and not self._doubts
        return set().union(*touched.values())

    def _promoted(self, keys: list[str], traces: dict[str, Trace]) -> set[str]:
        """The cases that two tries on each side do not show to be alike."""
        suspects = [key for key in keys if self._is_paired(key)]
        doubts = dict.fromkeys(suspects, "the time for tracing ran out")
        for on_head in (dict(traces), {}):
            untimed = [key for key in suspects if key not in on_head]
            on_head.update(self._run_once(untimed, Visit(side="head", timed=True)))
            timed, suspects = [key for key in suspects if key in on_head], []
            for key, on_base in self._run_once(timed, Visit(side="base", timed=True)):
                if _differ(self._candidates[key].case, on_base, on_head[key]):
                    suspects.append(key)
                    doubts[key] = "one run on each side differed widely"
                else:
                    del doubts[key]
        self._doubts |= doubts
        return set(doubts)

    def _run_once(self, keys: list[str], visit: Visit) -> Iterator[tuple[str, Trace]]:
        """Stops at the deadline."""
        jobs = [self._job(number, self._candidates[key]) for number, key in enumerate(keys)]
        if jobs and time.monotonic() < self._deadline:
            with contextlib.closing(self._bench.run_once(jobs, visit)) as traces:
                for job, trace in traces:
                    yield keys[job.key], trace
                    if time.monotonic() >= self._deadline:
                        return

    def _conclude(self, touched: dict[str, set[Difference]], reason: str) -> None:
        for key, candidate in self._candidates.items():
            case, found = candidate.case, touched.get(key)
            if found:
                case.touched = located(self._plan, found)
            elif found is not None and key not in self._doubts and self._is_paired(key):
                case.touched = []
                if self._plan.options.affected and not case.rounds:
                    case.verdict, case.reason = "untouched", reason
            elif self._plan.options.affected and key in self._doubts:
                note = f"It is measured because {self._doubts[key]}."
                case.notes += [] if note in case.notes else [note]

    def _is_paired(self, key: str) -> bool:
        """Whether both sides run the same benchmark, so that head's trace speaks for base."""
        targets = self._candidates[key].targets
        sides = [(t.suite, t.case.id, t.case.version) for s in SIDES if (t := targets.get(s))]
        return len(sides) == 2 and sides[0] == sides[1]

    def _key(self, candidate: Candidate) -> str:
        case, attributes = candidate.targets["head"].case, self._plan.options.attributes
        identity = (case.id, case.version, case.source, case.module, attributes)
        return fingerprint(msgspec.json.encode(identity, order="sorted"))


def _differ(case: Case, base: Trace, head: Trace) -> bool:
    if base.value is None or head.value is None:
        return base.value != head.value or bool(base.trouble or head.trouble)
    small, large = sorted(map(abs, (base.value, head.value)))
    allowed = _LARGE_RATIO if case.type == "time" else 1 + case.threshold
    return large > small * allowed or base.value * head.value < 0


def located(plan: Plan, differences: set[Difference]) -> list[Difference]:
    """With paths from the repository's root, and functions first."""

    def locate(file: str) -> str:
        return file.removeprefix(CHECKOUT) if file.startswith(CHECKOUT) else plan.locate(file)

    found = (msgspec.structs.replace(d, file=d.file and locate(d.file)) for d in differences)
    return sorted(found, key=lambda d: (d.kind != "function", d.file or "", d.line or 0, d.name))
