"""The processes of one module's cases: forks of the loaded module, where that is safe."""

import contextlib
import random
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pairbench.measure.engine import Job, SideName, Target
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, SidesTroubled, Troubled, ask_all
from pairbench.measure.rounds.groups import Groups
from pairbench.measure.rounds.modules import Launch, Modules


class Hosts(contextlib.ExitStack):
    """For one round of jobs that have the same sides, module, group and launch."""

    def __init__(
        self,
        launcher: Launcher,
        modules: Modules,
        groups: Groups,
        parents: Mapping[SideName, Process],
        jobs: Sequence[Job],
        launch: Launch,
        seed: int,
    ) -> None:
        super().__init__()
        self._launcher, self.modules, self._groups = launcher, modules, groups
        self._parents, self._jobs, self._launch = parents, jobs, launch
        self._draw = random.Random(seed)
        self._hosts: dict[SideName, Process] = {}

    def load(self, sides: Iterable[SideName]) -> None:
        """Load the module on these sides at once. Where that fails, each case loads it itself."""
        missing = {side: self._jobs[0].targets[side] for side in sides if side not in self._hosts}
        if self._launch != "fork" or not missing:
            return
        try:
            cwds = {side: self._folder(side, self) for side in missing}
            self._hosts |= self._loaded(self._jobs, missing, cwds, self)
        except Troubled:
            self.modules.cannot_fork(self._jobs[0])
            self._launch = "load"
        if self._launch != "fork" or self.modules.launch(self._jobs[0], False) != "fork":
            self._launch = "load"
            self.unload()

    def unload(self) -> None:
        self._hosts = {}
        self.close()

    def start(
        self, job: Job, sides: Sequence[SideName], stack: contextlib.ExitStack
    ) -> dict[SideName, tuple[Process, dict[str, Any]]]:
        """A process for the case on each side, and the arguments that open it there."""
        targets = {side: job.targets[side] for side in sides}
        if troubles := self._groups.prepare(job, sides):
            raise SidesTroubled(troubles)
        self.load(sides)
        cwds = {side: self._folder(side, stack) for side in sides}
        timeout = self._launcher.timeout(job.case)
        if all(side in self._hosts and self._hosts[side].alive for side in sides):
            processes = {s: stack.enter_context(self._hosts[s].fork(timeout)) for s in sides}
        else:
            processes = self._loaded([job], targets, cwds, stack)
        for process in processes.values():
            process.timeout = timeout
        shared = {"attributes": self._launcher.attributes}
        return {
            side: (processes[side], {"address": t.case.address, "cwd": str(cwds[side]), **shared})
            for side, t in targets.items()
        }

    def _folder(self, side: SideName, stack: contextlib.ExitStack) -> Path:
        if self._jobs[0].case.group is not None:
            return self._groups.folder(self._jobs[0], side)
        folder = self._launcher.scratch.new_folder()
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder

    def _loaded(
        self,
        jobs: Sequence[Job],
        targets: Mapping[SideName, Target],
        cwds: Mapping[SideName, Path],
        stack: contextlib.ExitStack,
    ) -> dict[SideName, Process]:
        launcher = self._launcher
        processes = self._new_processes(targets, stack)
        for side, target in targets.items():
            copy = self._groups.copy_of_suite(jobs[0], side)
            with SidesTroubled.on(side):
                launcher.enter(
                    processes[side], target.build, target.suite, target.source, copy, cwds[side]
                )

        def request(side: SideName) -> dict[str, Any]:
            addresses = [job.targets[side].case.address for job in jobs]
            return {"module": targets[side].case.module, "addresses": addresses}

        known = all(self.modules.is_known(jobs[0], side) for side in targets)
        if known or self._launch == "spawn":
            forkable = ask_all(processes, "load", request)
        else:
            scratch = {"scratch": str(launcher.scratch.root)}
            replies = ask_all(processes, "imports.load", lambda side: request(side) | scratch)
            forkable = {side: reply["forkable"] for side, reply in replies.items()}
            for side, reply in replies.items():
                self.modules.learn(jobs[0], side, reply["imports"])
        if not all(forkable.values()):
            self.modules.cannot_fork(jobs[0])
        return processes

    def _new_processes(
        self, targets: Mapping[SideName, Target], stack: contextlib.ExitStack
    ) -> dict[SideName, Process]:
        launcher, processes, starting = self._launcher, {}, []
        hash_seed = self._draw.getrandbits(32)
        for side, target in targets.items():
            with SidesTroubled.on(side):
                parent = self._parents.get(side)
                if parent is not None and parent.alive and self._launch != "spawn":
                    process = parent.fork(launcher.import_timeout)
                else:
                    # The suite's own tool counts all of its runner in a peak.
                    whole, layout = target.case.type == "peakmemory", self._draw.getrandbits(32)
                    adapter = target.source.adapter
                    process = launcher.start(target.build, adapter, hash_seed, layout, whole)
                    starting.append(side)
                processes[side] = stack.enter_context(process)
        for side in starting:
            with SidesTroubled.on(side):
                processes[side].receive()
        return processes
