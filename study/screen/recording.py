"""Taking the screen's rounds of every case, with no rule to stop them."""

from collections.abc import Sequence
from pathlib import Path

from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.config.loading import load_project
from pairbench.records.progress import Silent
from pairbench.records.settings import Options
from pairbench.stats.verdict.evidence import weigh
from pairbench.workflows.comparison.lineup import Lineup, workload_of
from pairbench.workflows.gate import choose_sides, plan_gate
from study.trials.records import Outcome


def record(
    config: Path, base: str, head: str, patterns: Sequence[str], seed: int, rounds: int
) -> dict[str, Outcome]:
    """One run's timed cases."""
    project = load_project(config)
    chosen, options = choose_sides(project, base, head), Options(bench=tuple(patterns))
    with (
        plan_gate(project, chosen, [], options, Silent()) as plan,
        ProcessEngine().open(workload_of(plan, seed)) as bench,
    ):
        lineup = Lineup(bench, plan)
        timed = (each for each in lineup.chosen if each.case.type == "time")
        jobs = [lineup.job(key, candidate) for key, candidate in enumerate(timed)]
        cases: dict[str, Outcome] = {}
        for number in range(rounds):
            for outcome in bench.round(jobs, seed * rounds + number):
                name = outcome.job.case.id
                if outcome.protocol is not None:
                    if outcome.restart or name not in cases:
                        cases[name] = Outcome(verdict="unsure", pairing=outcome.protocol.pairing)
                    cases[name].evidence.append(list(weigh(outcome.round)))
    return cases
