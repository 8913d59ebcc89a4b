"""New interpreters for the sides, which have imported nothing of the suite or the project.

Where it can, one interpreter is forked for both sides. They then have one random address layout,
which takes most of the luck of a process out of their ratio.
"""

import contextlib
import filecmp
import os
import random
from collections.abc import Mapping
from typing import Any

from pairbench.measure.engine import SideName
from pairbench.measure.processes.asking import ask_all
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, SidesTroubled
from pairbench.records.suite import Build

# Variables that the interpreter, the loader or the C library reads before a fork could set them.
_READ_AT_START = ("PYTHON", "PYPY", "LD_", "DYLD_", "MALLOC", "GLIBC", "LANG", "LC_", "TZ")


class Interpreters:
    """Those of one pair of builds, or of one build."""

    def __init__(self, launcher: Launcher, builds: Mapping[SideName, Build]) -> None:
        self._launcher, self.builds = launcher, dict(builds)
        self._described: dict[SideName, Any] = {}
        self._alike: bool | None = None if len(builds) == 2 else False

    def start(self, seed: int, stack: contextlib.ExitStack) -> dict[SideName, Process]:
        """With a hash seed and a layout that `seed` decides. Raises SidesTroubled."""
        draw = random.Random(seed)
        hash_seed, chosen = draw.getrandbits(32), draw.choice(list(self.builds))
        started = {}
        for side in [chosen] if self._alike else self.builds:
            with SidesTroubled.on(side):
                process = self._launcher.start(self.builds[side], hash_seed, draw.getrandbits(32))
                started[side] = stack.enter_context(process)
        for side, process in started.items():
            with SidesTroubled.on(side):
                process.receive()
        ask_all(started, "import_tools")
        if self._alike is False:
            return started
        loaded = ask_all(started, "process.identity.loaded")
        if self._alike is None:
            self._described = ask_all(started, "process.identity.describe")
            self._alike = self._start_alike() and all(map(self._are_twins, loaded.values()))
        if not self._alike:
            return started
        with SidesTroubled.on(chosen):
            timeout = self._launcher.import_timeout
            forks = {s: stack.enter_context(started[chosen].fork(timeout)) for s in self.builds}
        ask_all(forks, "process.identity.become", self._identity)
        return forks

    def _start_alike(self) -> bool:
        base, head = (each["setup"] for each in self._described.values())
        # An executable that is a script may do anything before it starts the interpreter.
        direct = all(os.path.realpath(each.executable) == base[0] for each in self.builds.values())
        early = any(name.startswith(_READ_AT_START) for name in self._differing_variables())
        return base == head and direct and not early

    def _differing_variables(self) -> set[str]:
        base, head = (build.variables.items() for build in self.builds.values())
        return {name for name, _ in base ^ head}

    def _identity(self, side: SideName) -> dict[str, Any]:
        variables = self.builds[side].variables
        return {
            "prefix": self._described[side]["prefix"],
            "executable": self._described[side]["executable"],
            "variables": {name: variables.get(name) for name in self._differing_variables()},
        }

    def _are_twins(self, modules: Mapping[str, str]) -> bool:
        """Whether what `.pth` files have imported is the same on both sides, and no project's."""
        project = {package for build in self.builds.values() for package in build.packages}
        prefixes = [each["prefix"] + os.sep for each in self._described.values()]
        for name, file in modules.items():
            inner = next((file.removeprefix(p) for p in prefixes if file.startswith(p)), None)
            twins = [prefix + inner for prefix in prefixes] if inner else []
            same = not twins or (all(map(os.path.isfile, twins)) and filecmp.cmp(*twins[:2]))
            if not same or name.partition(".")[0] in project:
                return False
        return True
