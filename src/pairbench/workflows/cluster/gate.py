"""`gate` on a cluster: every host builds both sides, and then the hosts share out the shards."""

import math
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from pairbench.errors import PairbenchError, UserError
from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.config.project import Project
from pairbench.project.shipping import as_commit, pack_code, pack_files
from pairbench.records.progress import Progress, Silent
from pairbench.records.run import Case, Run
from pairbench.records.settings import Options, Shard
from pairbench.render.wording.units import format_count
from pairbench.workflows.cluster.dispatch import Cluster, Task
from pairbench.workflows.comparison.comparison import compare, list_cases
from pairbench.workflows.comparison.journal import Journal
from pairbench.workflows.comparison.lineup import Lineup, workload_of
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.comparison.shards import take_shard
from pairbench.workflows.gate import Sides, gate_command, plan_gate
from pairbench.workflows.merge import join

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


class _Split(NamedTuple):
    shards: list[list[Case]]
    #: Where nothing built, the run that says why.
    unbuilt: Run | None = None


class ClusterGate:
    def __init__(
        self,
        cluster: Cluster,
        project: Project,
        sides: Sides,
        environments: Sequence[str],
        options: Options,
        project_arguments: Sequence[str],
        outputs: Sequence[Path],
    ) -> None:
        self._cluster = cluster
        self._budget = options.budget or project.settings.budget
        buildable = sides._replace(head=as_commit(project, sides.head))
        self._call = GateCall(sides, buildable, environments, options, project_arguments)
        self._archives = pack_files(project, outputs), pack_code(project, [sides.base, sides.head])

    def list_cases(self) -> list[Case]:
        task = Task("listing the cases", partial(_list_cases, self._call), self._archives)
        self._cluster.add(task)
        return self._cluster.wait([task]).result()

    def measure(self, journal: Journal, progress: Progress) -> Run:
        """Save after every shard. After Ctrl-C it returns what it has, as an interrupted run."""
        earlier = journal.earlier
        # One for all shards, so that parameters drawn at import are the same on every host.
        seed = (earlier or self._call).options.seed
        seed = secrets.randbits(31) if seed is None else seed
        split = self._split(seed, self._cluster.count_hosts())
        if split.unbuilt and earlier:
            raise PairbenchError("\n".join([*split.unbuilt.errors, f"{journal.path} is unchanged"]))
        if split.unbuilt:
            journal.save(split.unbuilt)
            return split.unbuilt
        whole = _WholeRun(split.shards, earlier, self._budget)
        tasks = {self._task(whole, index, seed, journal): index for index in whole.indices}
        try:
            while tasks:
                task = self._cluster.wait(tasks)
                whole.add(tasks.pop(task), task)
                journal.save(whole.as_run("running" if tasks else "finished"))
                progress.message(f"{len(whole.runs)} of {len(whole.shards)} shards are measured")
        except KeyboardInterrupt:
            self._cluster.interrupt()
            for task, index in tasks.items():
                if task.answer is not None:
                    whole.add(index, task)
            if not whole.runs:
                raise
            journal.save(whole.as_run("interrupted"))
            return whole.as_run("interrupted")
        return whole.as_run("finished")

    def _split(self, seed: int, hosts: int) -> _Split:
        """All hosts are asked, so that they build at once, and one that cannot is found early."""
        work = partial(_find_shards, self._call, seed, hosts)
        tasks = [Task("building both sides", work, self._archives) for _ in range(hosts)]
        for task in tasks:
            self._cluster.add(task)
        splits = [self._cluster.wait([task]).result() for task in tasks]
        for task, split in zip(tasks, splits, strict=True):
            if split.unbuilt:
                return _Split([], _from_host(split.unbuilt, task.host))
        for task, split in zip(tasks, splits, strict=True):
            if list(map(_keys, split.shards)) != list(map(_keys, splits[0].shards)):
                raise _other_suite(task.host)
        return splits[0]

    def _task(self, whole: "_WholeRun", index: int, seed: int, journal: Journal) -> Task[Run]:
        shard = Shard(index + 1, len(whole.shards))
        options = replace(self._call.options, shard=shard, seed=seed, budget=whole.share(index))
        resumed = _Unsaved(journal.path, whole.earlier_part(index, shard))
        cases = format_count(len(whole.shards[index]), "case")
        name = f"shard {shard.index}/{shard.count} ({cases})"
        task = Task(name, partial(_measure_shard, self._call, options, resumed), self._archives)
        self._cluster.add(task)
        return task


class _WholeRun:
    """The whole run: each case as its shard measured it, or else as it was before."""

    def __init__(self, shards: list[list[Case]], earlier: Run | None, budget: float | None) -> None:
        before = {(case.id, case.env): case for case in earlier.cases} if earlier else {}
        self.shards = [[before.get((c.id, c.env), c) for c in shard] for shard in shards]
        self.indices = range(len(shards))
        self.runs: dict[int, Run] = {}
        self._earlier = earlier
        self._spent = earlier.elapsed if earlier else 0.0
        self._budget = budget

    def share(self, index: int) -> float | None:
        """Of what is left of the budget. Never 0, which would ask for the default."""
        if self._budget is None:
            return None
        left = max(self._budget - self._spent, math.ulp(1.0))
        return left * len(self.shards[index]) / sum(map(len, self.shards))

    def earlier_part(self, index: int, shard: Shard) -> Run | None:
        if self._earlier is None:
            return None
        if self._earlier.options.shard:
            raise UserError("cannot resume one shard on a cluster; give the same --shard instead")
        options = replace(self._earlier.options, shard=shard)
        return replace(self._earlier, cases=self.shards[index], options=options, elapsed=0.0)

    def add(self, index: int, task: Task[Run]) -> None:
        run = _from_host(task.result(), task.host)
        if not run.errors and _keys(run.cases) != _keys(self.shards[index]):
            raise _other_suite(task.host)
        self.runs[index] = run

    def as_run(self, state: Literal["running", "interrupted", "finished"]) -> Run:
        run = join([self.runs[index] for index in sorted(self.runs)])
        measured = {(case.id, case.env): case for case in run.cases}
        cases = [measured.get((c.id, c.env), c) for shard in self.shards for c in shard]
        return replace(
            run,
            cases=sorted(cases, key=lambda case: case.name),
            state=state,
            unbenchmarked=run.unbenchmarked if len(self.runs) == len(self.shards) else None,
            benchmarks=(self._earlier.benchmarks if self._earlier else {}) | run.benchmarks,
            options=replace(run.options, budget=self._budget),
            elapsed=self._spent + run.elapsed,
            budget=self._budget or (run.budget and self._spent + run.budget),
        )


class _Unsaved(Journal):
    """Resumes on a host. The client does the saving."""

    def __init__(self, path: Path, earlier: Run | None) -> None:
        super().__init__(path)
        self.earlier = earlier

    def save(self, run: Run) -> None:
        pass


def _keys(cases: list[Case]) -> set[tuple[str, str]]:
    return {(case.id, case.env) for case in cases}


def _from_host(run: Run, host: str) -> Run:
    return replace(run, errors=[f"on {host}: {error}" for error in run.errors])


def _other_suite(host: str) -> UserError:
    return UserError(
        f"{host} finds other cases or environments than the other hosts; "
        "give all of them the same Python and the same packages"
    )


@contextmanager
def _plan(call: GateCall, options: Options, project: Project) -> Iterator[Plan]:
    with plan_gate(project, call.buildable, call.environments, options, Silent()) as plan:
        command = (*gate_command(call.sides), *call.project_arguments)
        yield replace(plan, head=call.sides.head, command=command)


def _list_cases(call: GateCall, project: Project) -> list[Case]:
    """Runs on a host."""
    with _plan(call, call.options, project) as plan:
        return list_cases(ProcessEngine(), plan)


def _find_shards(call: GateCall, seed: int, hosts: int, project: Project) -> _Split:
    """Runs on a host."""
    engine = ProcessEngine()
    with _plan(call, call.options, project) as plan:
        if not plan.builds:
            return _Split([], compare(engine, plan, Silent()))
        with engine.open(workload_of(plan, seed)) as bench:
            chosen = Lineup(bench, plan).chosen
    count = hosts * min(math.ceil(len(chosen) / hosts / _CASES_PER_SHARD), _MOST_SHARDS_PER_HOST)
    shards = [take_shard(chosen, Shard(index + 1, count)) for index in range(count)]
    # Where there are fewer groups of cases than shards, the last ones are empty.
    return _Split([[candidate.case for candidate in shard] for shard in shards if shard])


def _measure_shard(call: GateCall, options: Options, journal: Journal, project: Project) -> Run:
    """Runs on a host."""
    with _plan(call, options, project) as plan:
        return compare(ProcessEngine(), plan, Silent(), journal)
