"""Finding the benchmarks that a build can see."""

from collections import deque
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.measure.engine import SideName
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled
from pairbench.records.suite import Build, Discovery, FoundCase, Suite, Trouble


def discover(launcher: Launcher, build: Build, suite: Suite, side: SideName) -> Discovery:
    search = _Search(launcher, build, suite, side)
    for position in range(len(suite.sources)):
        search.read_source(position)
    restore = launcher.scratch.restore_paths
    return Discovery(
        cases=tuple(search.cases.values()),
        benchmarks=search.benchmarks,
        broken={
            name: replace(trouble, reason=restore(trouble.reason), detail=restore(trouble.detail))
            for name, trouble in search.broken.items()
        },
    )


class _Search:
    def __init__(self, launcher: Launcher, build: Build, suite: Suite, side: SideName) -> None:
        self._launcher, self._build, self._suite, self._side = launcher, build, suite, side
        self.cases: dict[str, FoundCase] = {}
        self.benchmarks: dict[str, dict[str, Any]] = {}
        self.broken: dict[str, Trouble] = {}

    def read_source(self, position: int) -> None:
        """Load all modules in one interpreter; one that fails there is tried in a fresh one."""
        waiting: deque[str] | None = None
        while waiting is None or waiting:
            with self._interpreter(position) as process:
                if waiting is None:
                    waiting = deque(self._ask(process, "roots"))
                fresh = True
                while waiting:
                    module = waiting.popleft()
                    try:
                        waiting.extendleft(reversed(self._read(process, position, module)))
                    except Troubled as error:
                        if fresh:
                            self.broken[module] = error.trouble
                        else:
                            waiting.appendleft(module)
                        break
                    fresh = False
                if process.alive:
                    _check_own_code(process, self._build, self._suite, self._side)

    def _interpreter(self, position: int) -> Process:
        launcher, source = self._launcher, self._suite.sources[position]
        copy = launcher.scratch.copy_of(self._suite, self._build, self._side)
        try:
            process = launcher.start(self._build, source.adapter, 0, 0, whole=True)
            process.receive()
            launcher.enter(
                process, self._build, self._suite, source, copy, launcher.scratch.new_folder()
            )
        except Troubled as error:
            raise UserError(
                f"the {self._side} side's Python, which must be 3.9 or later, cannot run the "
                f"suite: {error}"
            ) from error
        return process

    def _ask(self, process: Process, request: str) -> Any:
        try:
            return process.call(request)
        except Troubled as error:
            raise UserError(f"the {self._side} side cannot read the suite: {error}") from error

    def _read(self, process: Process, position: int, module: str) -> list[str]:
        """Take a module's cases, and return the modules inside it."""
        process.allow(self._launcher.import_timeout)
        reply = process.call("discover", module=module, seed=self._launcher.workload.seed)
        found = msgspec.convert(reply, Discovery)
        self.cases.update((case.id, replace(case, source=position)) for case in found.cases)
        self.benchmarks.update(found.benchmarks)
        self.broken.update(found.broken)
        return list(reply.get("modules", ()))


def _check_own_code(process: Process, build: Build, suite: Suite, side: SideName) -> None:
    """Two sides that import the same files would always be `same`."""
    if build.install_root is None:
        return
    # A suite that is a package itself may have been installed with the project.
    own = suite.folder.name if suite.sources[0].path == "" else None
    packages = [package for package in build.packages if package != own]
    for package, file in process.call("locate", packages=packages).items():
        if not Path(file).resolve().is_relative_to(Path(build.install_root).resolve()):
            raise UserError(
                f"the {side} side imports {package} from {Path(file).resolve()}, not from its own "
                "build, so the sides would run the same code. Take that folder out of "
                "ASV_PYTHONPATH, or out of the suite's changes to sys.path"
            )
