"""`gate` on a cluster: every host builds both sides, and then the hosts share out the shards."""

import math
import secrets
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from pairbench.errors import PairbenchError, UserError
from pairbench.project.config.project import Project
from pairbench.project.shipping import as_commit, pack_code, pack_files
from pairbench.records.progress import Progress
from pairbench.records.run import Case, Run
from pairbench.records.settings import Options, Shard
from pairbench.render.wording.units import format_count
from pairbench.workflows.cluster.dispatch import Cluster, Task
from pairbench.workflows.cluster.gate_tasks import (
    GateCall,
    Split,
    Unsaved,
    find_shards,
    list_all,
    measure_shard,
)
from pairbench.workflows.comparison.journal import Journal
from pairbench.workflows.gate import Sides
from pairbench.workflows.merge import join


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
        task = Task("listing the cases", partial(list_all, self._call), self._archives)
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

    def _split(self, seed: int, hosts: int) -> Split:
        """All hosts are asked, so that they build at once, and one that cannot is found early."""
        work = partial(find_shards, self._call, seed, hosts)
        tasks = [Task("building both sides", work, self._archives) for _ in range(hosts)]
        for task in tasks:
            self._cluster.add(task)
        splits = [self._cluster.wait([task]).result() for task in tasks]
        for task, split in zip(tasks, splits, strict=True):
            if split.unbuilt:
                return Split([], _from_host(split.unbuilt, task.host))
        for task, split in zip(tasks, splits, strict=True):
            if list(map(_keys, split.shards)) != list(map(_keys, splits[0].shards)):
                raise _other_suite(task.host)
        return splits[0]

    def _task(self, whole: "_WholeRun", index: int, seed: int, journal: Journal) -> Task[Run]:
        shard = Shard(index + 1, len(whole.shards))
        options = replace(self._call.options, shard=shard, seed=seed, budget=whole.share(index))
        resumed = Unsaved(journal.path, whole.earlier_part(index, shard))
        cases = format_count(len(whole.shards[index]), "case")
        name = f"shard {shard.index}/{shard.count} ({cases})"
        task = Task(name, partial(measure_shard, self._call, options, resumed), self._archives)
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
        if run.tests is not None and _keys(run.cases) <= _keys(self.shards[index]):
            self.shards[index] = run.cases  # The tests that it did not choose are no cases.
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


def _keys(cases: list[Case]) -> set[tuple[str, str]]:
    return {(case.id, case.env) for case in cases}


def _from_host(run: Run, host: str) -> Run:
    return replace(run, errors=[f"on {host}: {error}" for error in run.errors])


def _other_suite(host: str) -> UserError:
    return UserError(
        f"{host} finds other cases or environments than the other hosts; "
        "give all of them the same Python and the same packages"
    )
