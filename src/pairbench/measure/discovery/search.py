"""Loading a suite's modules on one side, so that one that fails costs only its own cases."""

import contextlib
import os
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.measure.discovery.wanted import Wanted
from pairbench.measure.engine import SideName
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.processes.workers import Workers
from pairbench.records.suite import MEMORY, Build, Discovery, FoundCase, Suite, Trouble

# The parts of a budget that may go to one module, and to all that no pattern seems to ask for.
_MODULE_SHARE = 0.5
_UNLIKELY_SHARE = 0.25


class _Module(NamedTuple):
    source: int
    name: str


class Discoverer:
    """The sides search at the same time, and then mend in turn what that may have cost them."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._began = time.monotonic()
        self._turn = threading.Condition()
        self._searching = 0
        #: The modules in which either side found a selected case.
        self._needed: set[_Module] = set()

    def discover(self, build: Build, suite: Suite, side: SideName) -> Discovery:
        search = _Search(self._workers, build, suite, side, self._began)
        with self._turn:
            self._searching += 1
        try:
            search.read_all()
        finally:
            with self._turn:
                self._searching -= 1
                self._needed |= search.holding_wanted()
                self._turn.notify_all()
        with self._turn:
            self._turn.wait_for(lambda: not (self._searching and search.is_partial))
            search.read_again(self._needed)
        return search.result()


class _Search:
    def __init__(
        self, workers: Workers, build: Build, suite: Suite, side: SideName, began: float
    ) -> None:
        self._workers, self._build, self._suite, self._side = workers, build, suite, side
        self._launcher = workers.launcher
        self._began = began
        self._wanted = Wanted(self._launcher.workload.patterns)
        self._cases: dict[str, FoundCase] = {}
        self._benchmarks: dict[str, dict[str, Any]] = {}
        self._broken: dict[str, Trouble] = {}
        self._left_out: dict[str, str] = {}
        self._unread: list[_Module] = []
        #: They failed beside other modules, or beside the other side.
        self._doubtful: list[_Module] = []

    @property
    def is_partial(self) -> bool:
        return bool(self._unread or self._doubtful)

    def holding_wanted(self) -> set[_Module]:
        cases = self._cases.values()
        return {_Module(c.source, c.module) for c in cases if self._wanted.matches(c.id, c.name)}

    def read_all(self) -> None:
        for source in range(len(self._suite.sources)):
            self._read(source, None, alone=False)

    def read_again(self, needed: set[_Module]) -> None:
        self._doubtful += (module for module in self._unread if module in needed)
        self._unread = [module for module in self._unread if module not in needed]
        while self._doubtful:
            # The other side's process may hold what this one needs, such as a port.
            self._workers.drop_kept(self._doubtful[0])
            self._read(*self._doubtful.pop(0), alone=True)

    def result(self) -> Discovery:
        restore = self._launcher.scratch.restore_paths
        return Discovery(
            cases=tuple(self._cases.values()),
            benchmarks=self._benchmarks,
            broken={
                name: replace(each, reason=restore(each.reason), detail=restore(each.detail))
                for name, each in self._broken.items()
            },
            left_out={name: restore(why) for name, why in self._left_out.items()},
            unread=tuple(module.name for module in self._unread),
        )

    def _read(self, source: int, start: str | None, alone: bool) -> None:
        """Load a module and those inside it in one process, and after a failure in another."""
        waiting = None if start is None else deque([start])
        unlikely: deque[str] = deque()
        while waiting is None or waiting or unlikely:
            with contextlib.ExitStack() as stack:
                process, known = self._start(source, stack), len(self._cases)
                if waiting is None:
                    waiting = deque(self._likely(process, source, self._roots(process), unlikely))
                fresh = alone
                while waiting or unlikely:
                    likely = bool(waiting)
                    module = _Module(source, (waiting or unlikely).popleft())
                    inner = self._read_module(process, module, likely, last_try=fresh)
                    if inner is None:
                        break
                    waiting.extendleft(reversed(self._likely(process, source, inner, unlikely)))
                    fresh = False
                if process.alive:
                    self._check_own_code(process)
                    found = list(self._cases.values())[known:]
                    if self._workers.keep(process, self._build, self._suite, self._side, found):
                        stack.pop_all()

    def _likely(
        self, process: Process, source: int, modules: list[str], unlikely: deque[str]
    ) -> list[str]:
        """Those to read now. The rest wait, or cannot hold a selected case."""
        if not self._wanted.patterns:
            return modules
        likely = []
        for module in modules:
            file = process.call("file_of", module=module)
            text = Path(file).read_text(errors="replace") if file else None
            if text is None or self._wanted.is_likely(module, text):
                likely.append(module)
            elif self._wanted.is_possible(module, text):
                unlikely.append(module)
            else:
                self._unread.append(_Module(source, module))
        return likely

    def _allowed(self, likely: bool) -> float:
        budget, timeout = self._launcher.workload.budget, self._launcher.import_timeout
        if budget is None:
            return timeout
        spent = time.monotonic() - self._began
        if likely:
            return min(timeout, _MODULE_SHARE * budget, budget - spent)
        return min(timeout, _UNLIKELY_SHARE * budget - spent)

    def _read_module(
        self, process: Process, module: _Module, likely: bool, last_try: bool
    ) -> list[str] | None:
        """Take a module's cases, and return the modules inside it; None where it failed."""
        allowed = process.timeout = self._allowed(likely)
        began, reply = time.monotonic(), None
        trouble = Trouble(reason="the budget ran out before it was loaded; raise --budget")
        try:
            if allowed > 0:
                seed = self._launcher.workload.seed
                reply = process.call("discover", module=module.name, seed=seed)
        except Troubled as error:
            if time.monotonic() - began < allowed and not last_try:
                self._doubtful.append(module)
                return None
            if time.monotonic() - began < allowed or allowed == self._launcher.import_timeout:
                trouble, likely = error.trouble, True
            else:
                reason = f"timed out after {allowed:.2g} s of the budget; raise --budget"
                trouble = replace(error.trouble, reason=reason)
        process.timeout = self._launcher.import_timeout
        if reply is not None:
            self._take(msgspec.convert(reply, Discovery), module.source)
            return list(reply.get("modules", ()))
        if likely:
            self._broken[module.name] = trouble
        else:
            self._unread.append(module)
        return None if allowed > 0 else []

    def _take(self, found: Discovery, source: int) -> None:
        for case in found.cases:
            # Labels that hold the separator can spell one id, and so can two runs of one script.
            id_, copies = case.id, 1
            while (c := self._cases.get(id_)) and (c.source, c.params) != (source, case.params):
                copies += 1
                id_ = f"{case.id} #{copies}"
            self._cases[id_] = replace(case, id=id_, source=source)
            if self._launcher.workload.memory and case.type == "time":
                self._add_peak(self._cases[id_], found.benchmarks.get(case.name, {}))
        self._benchmarks.update(found.benchmarks)
        self._broken.update(found.broken)
        self._left_out.update(found.left_out)

    def _add_peak(self, timed: FoundCase, entry: dict[str, Any]) -> None:
        id_, name = timed.id + MEMORY, timed.name + MEMORY
        own: dict[str, Any] = {"name": name, "type": "memory", "unit": "bytes"}
        why = "it measures bytes, not time"
        self._cases[id_] = replace(timed, id=id_, is_peak=True, unprofilable=why, **own)
        self._benchmarks[name] = {k: v for k, v in entry.items() if k != "pretty_name"} | own

    def _start(self, position: int, stack: contextlib.ExitStack) -> Process:
        launcher, source = self._launcher, self._suite.sources[position]
        copy = launcher.scratch.copy_of(self._suite, self._build, self._side)
        try:
            process = stack.enter_context(self._workers.for_discovery(self._build, self._side))
            cwd = launcher.scratch.new_folder()
            launcher.enter(process, self._build, self._suite, source, copy, cwd, whole=True)
            process.call("watching.files.watch")
        except Troubled as error:
            raise UserError(
                f"the {self._side} side's Python, which must be 3.9 or later, cannot run the "
                f"suite: {error}"
            ) from error
        return process

    def _roots(self, process: Process) -> list[str]:
        try:
            return list(process.call("roots"))
        except Troubled as error:
            raise UserError(f"the {self._side} side cannot read the suite: {error}") from error

    def _check_own_code(self, process: Process) -> None:
        """Two sides that import the same files would always be `same`."""
        build, suite, side = self._build, self._suite, self._side
        own = self._launcher.own(build)
        # A suite that is a package itself may have been installed with the project.
        name = suite.folder.name if suite.sources[0].path == "" else None
        packages = [package for package in build.packages if package != name]
        for package, file in process.call("locate", packages=packages).items():
            if build.install_root and not os.path.realpath(file).startswith(tuple(own["own"])):
                raise UserError(
                    f"the {side} side imports {package} from {Path(file).resolve()}, not from its "
                    "own build, so the sides would run the same code. Take that folder out of "
                    "ASV_PYTHONPATH, or out of the suite's changes to sys.path"
                )
        process.call("watching.files.report", **own)
