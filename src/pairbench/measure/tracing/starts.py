"""The processes from which traced modules start, and what a process has noted."""

import contextlib
import functools
import os
from pathlib import Path

from pairbench.measure.engine import Target
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.processes.scratch import Scratch
from pairbench.measure.processes.workers import Workers
from pairbench.records.impact import SYMBOL, Footprint, Place, Visit

#: Tracing makes Python code up to about this much slower, and so its timeouts longer.
SLOWDOWN = 5


class Starts(contextlib.ExitStack):
    """Modules that begin by importing the project share one import of it, which takes seconds."""

    def __init__(self, workers: Workers, visit: Visit, shares_imports: bool) -> None:
        super().__init__()
        self._workers, self._visit, self._shares_imports = workers, visit, shares_imports
        self._launcher = workers.launcher
        self._timeout = self._launcher.import_timeout * SLOWDOWN
        #: By what each has imported. None where a fork would lose something of that.
        self._parents: dict[object, tuple[Process, Footprint] | None] = {}

    def entered(
        self, target: Target, copy: Path, cwd: Path, may_fork: bool
    ) -> tuple[Process, Footprint]:
        """A process that is ready to load the target's module, and what it has done so far."""
        parent = self._parent(target, ()) if may_fork and self._shares_imports else None
        if parent is not None:
            with self._workers.enter(parent[0].fork(self._timeout), target, copy, cwd) as scout:
                request = {"module": target.case.module, "packages": target.build.packages}
                names = tuple(scout.call("tracing.imports.first_imports", **request))
            parent = self._parent(target, names) or parent
        process = parent[0].fork(self._timeout) if parent else self._start(target)
        return self._workers.enter(process, target, copy, cwd), parent[1] if parent else Footprint()

    def _parent(self, target: Target, names: tuple[str, ...]) -> tuple[Process, Footprint] | None:
        key = target.build.executable, target.suite, target.source.adapter, names
        if key not in self._parents:
            self._parents[key] = None
            bare = self._parent(target, ()) if names else None
            process = bare[0].fork(self._timeout) if bare else self._start(target)
            with contextlib.ExitStack() as stack, contextlib.suppress(Troubled):
                stack.enter_context(process)
                if process.call(
                    "tracing.imports.ahead", names=names, seed=self._launcher.workload.seed
                ):
                    taken = take(process, self._launcher.scratch)
                    footprint = joined(bare[1] if bare else Footprint(), taken)
                    self._parents[key] = process, footprint
                    self.enter_context(stack.pop_all())
        return self._parents[key]

    def _start(self, target: Target) -> Process:
        launcher, watched = self._launcher, self._visit.watched
        around = launcher.scratch.root, target.suite.folder, target.build.checkout
        process = self._workers.spawn(target.build, launcher.workload.seed)
        with contextlib.ExitStack() as stack:
            stack.enter_context(process)
            process.timeout = self._timeout
            process.call(
                "tracing.requests.begin",
                traced=watched is not None,
                own=watched or [],
                build=os.path.realpath(target.build.install_root or ""),
                suite=[os.path.realpath(folder) for folder in around if folder],
            )
            stack.pop_all()
        return process


def take(process: Process, scratch: Scratch) -> Footprint:
    """What it noted since the last time, under the names of files that outlast the run."""

    @functools.cache
    def real(path: str) -> str:
        found = scratch.original(Path(path).resolve())
        return f"{found}/" if path.endswith("/") else str(found)

    def places(found: list[Place]) -> frozenset[Place]:
        return frozenset((path if line == SYMBOL else real(path), line) for path, line in found)

    taken = process.call("tracing.requests.take")
    return Footprint(
        direct=places(taken["direct"]),
        imports=frozenset(((real(at), line), places(ran)) for (at, line), ran in taken["imports"]),
        modules=frozenset(map(real, taken["modules"])),
        packages=frozenset(taken["packages"]),
        variables=frozenset(taken["variables"]),
        doubt=taken["doubt"],
    )


def joined(first: Footprint, second: Footprint) -> Footprint:
    return Footprint(
        direct=first.direct | second.direct,
        imports=first.imports | second.imports,
        modules=first.modules | second.modules,
        packages=first.packages | second.packages,
        variables=first.variables | second.variables,
        doubt=first.doubt or second.doubt,
    )
