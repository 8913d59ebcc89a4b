"""What each module of the suite needs imported, and whether its cases can be forked from it."""

import sys
from collections.abc import Hashable, Iterable
from typing import Literal

from pairbench.measure.engine import Job, SideName
from pairbench.measure.processes.interpreters import Imports

#: A case's process is a fork of its loaded module, a fork that loads the module itself, or a new
#: interpreter.
Launch = Literal["fork", "load", "spawn"]

# So many modules take about 0.1 s, for which it pays to keep a further interpreter.
_MANY_MODULES = 80


class Modules:
    """What loading each module has shown."""

    def __init__(self) -> None:
        self._unforkable: set[Hashable] = set()
        self._imports: dict[Hashable, dict[SideName, Imports]] = {}
        #: By job: the libraries that its setup and its first calls imported.
        self._late: dict[int, dict[SideName, Imports]] = {}

    @staticmethod
    def key(job: Job) -> Hashable:
        return job.origin, job.case.module

    def launch(self, job: Job, apart: bool) -> Launch:
        # A fork's peak memory lacks the libraries that it has not touched again; and on macOS the
        # system's own libraries do not survive one.
        unsafe = job.case.type == "peakmemory" or sys.platform == "darwin"
        if job.launch_method == "spawn" or (job.launch_method == "auto" and unsafe):
            return "spawn"
        unforkable = job.launch_method == "auto" and self.key(job) in self._unforkable
        return "load" if apart or unforkable else "fork"

    def is_known(self, job: Job, side: SideName) -> bool:
        return side in self._imports.get(self.key(job), {})

    def learn(self, job: Job, side: SideName, imports: Imports) -> None:
        self._imports.setdefault(self.key(job), {})[side] = imports

    def learn_late(self, job: Job, side: SideName, imports: Imports) -> None:
        self._late.setdefault(job.key, {}).setdefault(side, imports)

    def cannot_fork(self, job: Job) -> None:
        self._unforkable.add(self.key(job))

    def distrust(self, jobs: Iterable[Job]) -> None:
        """Import less ahead of these from now on: first no late imports, and then nothing."""
        every = list(jobs)
        late = [job for job in every if self._late_imports(job)]
        for job in late or every:
            self._late[job.key] = {side: {} for side in job.targets}
            if not late:
                self._imports[self.key(job)] = {side: {} for side in job.targets}

    def family(self, job: Job) -> frozenset[str]:
        """The packages that it imports. Cases with the same ones share their imports."""
        names = (name for side in job.targets for name in self._ahead(job, side, True))
        return frozenset({name.partition(".")[0] for name in names} - sys.stdlib_module_names)

    def common_imports(self, jobs: Iterable[Job], late: bool) -> dict[SideName, Imports]:
        """What all of these cases import, so that none finds more loaded than it would alone."""
        common: dict[SideName, Imports] = {}
        for job in jobs:
            for side in job.targets:
                own = self._ahead(job, side, late)
                common[side] = {n: file for n, file in common.get(side, own).items() if n in own}
        return common

    def _ahead(self, job: Job, side: SideName, late: bool) -> Imports:
        early = self._imports.get(self.key(job), {}).get(side, {})
        return early | self._late_imports(job).get(side, {}) if early and late else early

    def _late_imports(self, job: Job) -> dict[SideName, Imports]:
        late = self._late.get(job.key, {})
        many = len(late) == 2 and all(len(each) >= _MANY_MODULES for each in late.values())
        return late if many else {}
