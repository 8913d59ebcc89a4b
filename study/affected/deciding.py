"""Which cases the analysis alone would measure. No promotion helps it, and no clock is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pairbench.impact.analysis import Analysis
from pairbench.impact.delta import Parsed
from pairbench.measure.engine import Job
from pairbench.measure.process_engine import ProcessEngine
from pairbench.measure.tracing.visits import TracingBench
from pairbench.records.impact import Difference, Visit
from pairbench.records.suite import Build, Suite
from pairbench.workflows.comparison.lineup import Lineup, workload_of
from pairbench.workflows.comparison.plan import Plan


class Decision(NamedTuple):
    #: What each measured case reaches; nothing where it is measured out of doubt.
    measured: dict[str, set[Difference]]
    traced: int
    same_builds: bool


@dataclass(frozen=True)
class Decider:
    bench: TracingBench
    suite: Suite
    jobs: list[Job]

    def decide(
        self,
        base: Build,
        head: Build,
        traces: Path,
        keep: bool = True,
        parsed: Parsed | None = None,
    ) -> Decision:
        analysis = Analysis(base, head, self.suite, traces, parsed)
        if analysis.builds_are_same:
            return Decision({}, 0, same_builds=True)
        ids = [job.case.id for job in self.jobs]
        kept = analysis.recall(ids)
        missing = [
            replace(job, targets={"head": replace(job.targets["head"], build=head)})
            for job in self.jobs
            if job.case.id not in kept
        ]
        visit = Visit(side="head", watched=analysis.watched)
        for job, trace in self.bench.run_once(missing, visit):
            if trace.trouble is None:
                analysis.learn(job.case.id, trace)
        touched = analysis.touched(dict.fromkeys(ids, False))
        analysis.keep(touched.keys() - kept if keep else ())
        measured = (case for case in ids if touched.get(case, True) or analysis.doubt(case))
        return Decision({case: touched.get(case, set()) for case in measured}, len(missing), False)


@contextmanager
def open_decider(plan: Plan, seed: int) -> Iterator[Decider]:
    """For the cases that the plan's head has."""
    with ProcessEngine().open(workload_of(plan, seed)) as bench:
        assert isinstance(bench, TracingBench)
        lineup = Lineup(bench, replace(plan, old_suite=None))
        jobs = [lineup.job(key, each) for key, each in enumerate(lineup.chosen) if each.targets]
        yield Decider(bench, plan.suite, jobs)
