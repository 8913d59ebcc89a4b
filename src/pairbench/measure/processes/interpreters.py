"""The interpreters from which a round's processes are forked, and what they import ahead.

Where it can, one interpreter serves both sides. They then have one random address layout, which
takes most of the luck of a process out of their ratio, and libraries are imported once for both.
"""

import contextlib
import filecmp
import os
import random
import sys
import time
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from pairbench.measure.engine import SideName
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled, ask_all
from pairbench.records.suite import Build, Trouble

#: The modules that something imports first, in order, with their files.
Imports = dict[str, str]

# Variables that the interpreter, the loader or the C library reads before a fork could set them.
_READ_AT_START = ("PYTHON", "PYPY", "LD_", "DYLD_", "MALLOC", "GLIBC", "LANG", "LC_", "TZ")
# It lists the installed distributions when it is imported.
_TIED_TO_ENVIRONMENT = "pkg_resources"
# An interpreter whose libraries took longer than this, in seconds, serves so many rounds.
_SLOW_START = 0.15
_MOST_ROUNDS = 6
# Each holds its libraries in memory, which is 100 to 300 MB for the scientific stack.
_MOST_KEPT = 6


@dataclass
class _Shared:
    process: Process
    libraries: list[str]
    seconds: float = 0.0
    rounds: int = 0

    def serves(self, libraries: list[str]) -> bool:
        usable = self.process.alive and self.rounds < _MOST_ROUNDS
        return usable and set(self.libraries) <= set(libraries)


class Interpreters(contextlib.ExitStack):
    """Those of one environment and one kind of suite."""

    def __init__(
        self, launcher: Launcher, builds: Mapping[SideName, Build], adapter: str, seed: int
    ) -> None:
        super().__init__()
        self._launcher, self._builds, self._adapter = launcher, dict(builds), adapter
        self._draw = random.Random(seed)
        self._described: dict[SideName, Any] = {}
        self._shares: bool | None = None
        self._kept: dict[Hashable, _Shared] = {}
        self._refused: set[frozenset[str]] = set()
        self._project = {package for build in builds.values() for package in build.packages}
        #: The libraries that import the project, each with a dot at its end.
        self._tied: set[str] = set()
        self._twins: dict[str, bool] = {}
        self.callback(lambda: Process.close_all(each.process for each in self._kept.values()))

    @contextlib.contextmanager
    def sides(
        self,
        family: Hashable,
        imports: Mapping[SideName, Imports],
        with_late: Mapping[SideName, Imports],
        renew: bool,
    ) -> Iterator[dict[SideName, Process]]:
        """A process for each side that has made its `imports`, and has not seen the suite.

        `with_late` also has what cases import later. That is imported ahead only where it is
        seen not to load the project. With `renew`, the hash seed and the address layout are ones
        that no earlier round had. Raises Troubled where these modules cannot be imported ahead.
        """
        with contextlib.ExitStack() as stack:
            layout = self._draw.getrandbits(32)
            if self._can_share():
                choices = [self._libraries(with_late), self._libraries(imports), []]
                shared = self._shared(family, choices, renew, stack)
                sides = {
                    side: stack.enter_context(shared.fork(self._launcher.import_timeout))
                    for side in self._builds
                }
                ask_all(sides, "sides.become", self._identity)
                ask_all(sides, "shuffle_heap", lambda _: {"seed": layout})
            else:
                sides = self._start(list(self._builds), stack)
            self._import(sides, {side: list(imports.get(side, ())) for side in sides})
            yield sides

    def keep_only(self, families: Set[Hashable]) -> None:
        Process.close_all([self._kept.pop(each).process for each in self._kept.keys() - families])

    def _start(
        self, sides: Sequence[SideName], stack: contextlib.ExitStack
    ) -> dict[SideName, Process]:
        hash_seed = self._draw.getrandbits(32)
        started = {
            side: stack.enter_context(
                self._launcher.start(
                    self._builds[side], self._adapter, hash_seed, self._draw.getrandbits(32)
                )
            )
            for side in sides
        }
        for process in started.values():
            process.receive()
        return started

    def _import(self, sides: dict[SideName, Process], names: dict[SideName, list[str]]) -> None:
        seed = self._launcher.workload.seed
        asked = {side: process for side, process in sides.items() if names[side]}
        safe = ask_all(asked, "imports.ahead", lambda side: {"names": names[side], "seed": seed})
        if not all(safe.values()):
            raise Troubled(Trouble(reason="a fork would lose what its imports started"))

    def _can_share(self) -> bool:
        if self._shares is None:
            self._shares = False
            if len(self._builds) == 2 and not self._launcher.wrapper:
                with contextlib.ExitStack() as stack:
                    started = self._start(list(self._builds), stack)
                    self._described = ask_all(started, "sides.describe")
                    loaded = ask_all(started, "sides.loaded").values()
                self._shares = self._are_alike() and all(map(self._are_same_files, loaded))
        return self._shares

    def _are_alike(self) -> bool:
        base, head = (each["setup"] for each in self._described.values())
        # An executable that is a script may do anything before it starts the interpreter.
        direct = all(os.path.realpath(each.executable) == base[0] for each in self._builds.values())
        early = any(name.startswith(_READ_AT_START) for name in self._differing_variables())
        return base == head and direct and not early

    def _differing_variables(self) -> set[str]:
        base, head = (build.variables.items() for build in self._builds.values())
        return {name for name, _ in base ^ head}

    def _identity(self, side: SideName) -> dict[str, Any]:
        variables = self._builds[side].variables
        return {
            "prefix": self._described[side]["prefix"],
            "executable": self._described[side]["executable"],
            "variables": {name: variables.get(name) for name in self._differing_variables()},
        }

    def _shared(
        self,
        family: Hashable,
        choices: list[list[str]],
        renew: bool,
        stack: contextlib.ExitStack,
    ) -> Process:
        shared = self._kept.pop(family, None)
        if shared and (renew or not shared.serves(choices[0])):
            shared.process.close()
            shared = None
        shared = shared or self._start_shared(choices)
        shared.rounds += 1
        standard = all(
            name.partition(".")[0] in sys.stdlib_module_names for name in shared.libraries
        )
        # Families come in a cycle, so making room for this one would only cost another its own.
        if shared.seconds > _SLOW_START and not standard and len(self._kept) < _MOST_KEPT:
            self._kept[family] = shared
        else:
            stack.enter_context(shared.process)
        return shared.process

    def _start_shared(self, choices: list[list[str]]) -> _Shared:
        """With the first of these sets of libraries that is the same for both sides."""
        libraries = next(each for each in choices if frozenset(each) not in self._refused)
        began = time.monotonic()
        with contextlib.ExitStack() as stack:
            side = self._draw.choice(list(self._builds))
            started = self._start([side], stack)
            request = {"seed": self._launcher.workload.seed, "packages": sorted(self._project)}
            if tied := started[side].call("imports.first_to_load", names=libraries, **request):
                self._tied.add(f"{tied}.")
                return self._start_shared(list(map(self._untied, choices)))
            self._import(started, {side: libraries})
            # A library may import something that differs between the sides.
            if not self._are_same_files(started[side].call("sides.loaded")) and libraries:
                self._refused.add(frozenset(libraries))
                return self._start_shared(choices)
            stack.pop_all()
        return _Shared(started[side], libraries, time.monotonic() - began)

    def _libraries(self, imports: Mapping[SideName, Imports]) -> list[str]:
        """What both sides import from the same files."""
        base, head = (imports.get(side, {}) for side in self._builds)
        # In environments that others made, equal modules may still load different C libraries.
        ours = all(build.install_root for build in self._builds.values())
        if not ours and len({each["prefix"] for each in self._described.values()}) > 1:
            return []
        differing = {
            name.partition(".")[0]
            for name, file in (base | head).items()
            if not self._are_same_files({name: file})
        }
        return self._untied(n for n in base if n in head and n.partition(".")[0] not in differing)

    def _untied(self, libraries: Iterable[str]) -> list[str]:
        return [name for name in libraries if not f"{name}.".startswith(tuple(self._tied))]

    def _are_same_files(self, modules: Imports) -> bool:
        own = self._project | {_TIED_TO_ENVIRONMENT}
        return all(
            name.partition(".")[0] not in own and self._has_twin(file)
            for name, file in modules.items()
        )

    def _has_twin(self, file: str) -> bool:
        if file not in self._twins:
            one, other = (each["prefix"] + os.sep for each in self._described.values())
            if file.startswith(other):
                one, other = other, one
            twin = other + file.removeprefix(one) if file.startswith(one) else file
            self._twins[file] = twin == file or (
                os.path.isfile(twin) and (os.path.samefile(file, twin) or filecmp.cmp(file, twin))
            )
        return self._twins[file]
