"""Running each `setup_cache` once per side, in a process and a folder of its own."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from pairbench.measure.engine import Job, Outcome, SideName, Target
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Troubled
from pairbench.records.suite import Trouble


class _Key(NamedTuple):
    side: SideName
    environment: str
    #: asv's key, which classes that inherit one `setup_cache` share.
    function: str | None


def _key(side: SideName, target: Target) -> _Key:
    return _Key(
        side, target.build.environment.name, target.case.group.name if target.case.group else None
    )


class Caches:
    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._made: dict[_Key, Path | Trouble] = {}
        self._timeouts: dict[_Key, float] = {}
        self._stale: set[_Key] = set()
        self._seed = 0

    def begin_round(self, jobs: Sequence[Job], seed: int) -> None:
        self._seed = seed
        for key in self._stale:
            if isinstance(folder := self._made.pop(key), Path):
                shutil.rmtree(folder, ignore_errors=True)
        self._stale.clear()
        for job in jobs:
            for side, target in job.targets.items():
                # As in asv, the most patient of its users decides.
                key, group = _key(side, target), target.case.group
                timeout = (group and group.timeout) or self._launcher.timeout(target.case)
                self._timeouts[key] = max(timeout, self._timeouts.get(key, 0.0))

    def observe(self, outcome: Outcome) -> None:
        """A `track_` value may be measured inside `setup_cache`, and is then one draw however
        often it is read. Where the sides differ, only a new cache gives new evidence."""
        job, round_ = outcome.job, outcome.round
        tracked = job.case.type not in ("time", "memory", "peakmemory") and job.case.group
        if tracked and round_.base and round_.head and round_.base != round_.head:
            self._stale.update(_key(side, target) for side, target in job.targets.items())

    def suite(self, side: SideName, target: Target) -> Path:
        key = _key(side, target)
        return self._launcher.scratch.copy_of(
            target.suite, target.build, side, key.function and repr(key)
        )

    def folder(self, side: SideName, target: Target) -> Path:
        folder = self._made[_key(side, target)]
        assert isinstance(folder, Path)
        return folder

    def prepare(self, targets: dict[SideName, Target], hash_seed: int) -> dict[SideName, Trouble]:
        """Make the caches that are missing, and return the sides on which that failed."""
        troubles = {}
        for side, target in targets.items():
            key = _key(side, target)
            if key.function is None:
                continue
            if key not in self._made:
                self._made[key] = self._make(side, target, hash_seed)
            if isinstance(made := self._made[key], Trouble):
                troubles[side] = made
        return troubles

    def _make(self, side: SideName, target: Target, hash_seed: int) -> Path | Trouble:
        launcher = self._launcher
        folder = launcher.scratch.new_folder()
        try:
            with launcher.start(target.build, target.source.adapter, hash_seed, 0) as process:
                process.receive()
                launcher.enter(
                    process,
                    target.build,
                    target.suite,
                    target.source,
                    self.suite(side, target),
                    folder,
                )
                process.call("load", module=target.case.module)
                process.allow(self._timeouts[_key(side, target)])
                process.call("prepare", address=target.case.address, seed=self._seed)
        except Troubled as error:
            step = target.case.group and target.case.group.step
            return msgspec.structs.replace(error.trouble, reason=f"{step}: {error}")
        return folder
