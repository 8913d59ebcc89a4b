"""What a host does for `gate`: it lists the cases, splits them, or measures one shard."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.config.project import Project
from pairbench.records.progress import Silent
from pairbench.records.run import Case, Run
from pairbench.records.settings import Options, Shard
from pairbench.workflows.comparison.comparison import compare, list_cases
from pairbench.workflows.comparison.journal import Journal
from pairbench.workflows.comparison.lineup import Lineup, workload_of
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.comparison.shards import take_shard
from pairbench.workflows.gate import Sides, gate_command, plan_gate

#: Every shard starts its own interpreters in every round, so a small suite is not cut finely.
_CASES_PER_SHARD = 25
#: Enough to even out slow and quick shards, and to bound what a lost worker takes with it.
_MOST_SHARDS_PER_HOST = 8


@dataclass(frozen=True)
class GateCall:
    """The command line of `gate`, as a host gets it."""

    sides: Sides
    #: The same, with a commit that stands for uncommitted edits.
    buildable: Sides
    environments: Sequence[str]
    options: Options
    project_arguments: Sequence[str]


class Split(NamedTuple):
    shards: list[list[Case]]
    #: Where nothing built, the run that says why.
    unbuilt: Run | None = None


class Unsaved(Journal):
    """Resumes on a host. The client does the saving."""

    def __init__(self, path: Path, earlier: Run | None) -> None:
        super().__init__(path)
        self.earlier = earlier

    def save(self, run: Run) -> None:
        pass


@contextmanager
def _plan(call: GateCall, options: Options, project: Project) -> Iterator[Plan]:
    with plan_gate(project, call.buildable, call.environments, options, Silent()) as plan:
        command = (*gate_command(call.sides), *call.project_arguments)
        yield replace(plan, head=call.sides.head, command=command)


def list_all(call: GateCall, project: Project) -> list[Case]:
    with _plan(call, call.options, project) as plan:
        return list_cases(ProcessEngine(), plan)


def find_shards(call: GateCall, seed: int, hosts: int, project: Project) -> Split:
    engine = ProcessEngine()
    with _plan(call, call.options, project) as plan:
        if not plan.builds:
            return Split([], compare(engine, plan, Silent()))
        with engine.open(workload_of(plan, seed)) as bench:
            chosen = Lineup(bench, plan).chosen
    count = hosts * min(math.ceil(len(chosen) / hosts / _CASES_PER_SHARD), _MOST_SHARDS_PER_HOST)
    shards = [take_shard(chosen, Shard(index + 1, count)) for index in range(count)]
    # Where there are fewer groups of cases than shards, the last ones are empty.
    return Split([[candidate.case for candidate in shard] for shard in shards if shard])


def measure_shard(call: GateCall, options: Options, journal: Journal, project: Project) -> Run:
    with _plan(call, options, project) as plan:
        return compare(ProcessEngine(), plan, Silent(), journal)
