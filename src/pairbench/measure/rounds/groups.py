"""Preparing each group once on each side, in a process and a folder of its own."""

import contextlib
import hashlib
import os
import shutil
import time
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from pairbench.measure.engine import Job, SideName
from pairbench.measure.processes.guardian import marked_processes, sweep
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled
from pairbench.records.suite import Trouble

_MARK = "PAIRBENCH_GROUP"
# Random data shows at the start of a file, and hashing gigabytes would take longer than a round.
_HASHED_BYTES = 4 << 20
# A file's time comes from a clock that ticks more coarsely than ours.
_CLOCK_SLACK = 0.05


@dataclass
class _Prepared:
    folder: Path
    trouble: Trouble | None = None
    #: A hash of the files that it wrote.
    contents: str = ""
    #: Its process, which is kept while something that it started is running.
    keeper: Process | None = None


@dataclass
class _Group:
    name: str | None = None
    timeout: float = 0.0
    sides: dict[SideName, _Prepared] = field(default_factory=dict)
    #: Why the sides cannot be prepared at the same time.
    conflict: str | None = None
    #: Whether it makes something else each time; None until that has been tried.
    varies: bool | None = None
    #: The seed of a side that was prepared before the rounds, which the other side must share.
    adopted_seed: int | None = None


def _key(job: Job) -> Hashable:
    return job.case.group and (job.origin, job.case.group.name)


class Groups:
    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._groups: dict[Hashable, _Group] = {}
        self._seed = 0

    def begin_round(self, jobs: Sequence[Job], seed: int) -> None:
        self._seed = seed
        for job in jobs:
            if job.case.group is not None:
                # The most patient of its cases decides.
                timeout = job.case.group.timeout or self._launcher.timeout(job.case)
                self._of(job).timeout = max(timeout, self._of(job).timeout)
                # Any other value may be measured by the preparation itself, which was traced.
                if job.case.type not in ("time", "memory", "peakmemory"):
                    self.disown(job)

    def adopt(self, job: Job, side: SideName, folder: Path, began: float) -> None:
        """Take over what was prepared since `began` for a trace, so that it is not made again."""
        folders = folder, self.copy_of_suite(job, side)
        contents = _hash_files(folders, began - _CLOCK_SLACK)
        self._of(job).sides[side] = _Prepared(folder, contents=contents)
        self._of(job).adopted_seed = self._launcher.workload.seed

    def disown(self, job: Job) -> None:
        if self._of(job).adopted_seed is not None:
            self.release(job, self._of(job).sides)

    def prepared_sides(self, job: Job) -> set[SideName]:
        return set(self._of(job).sides)

    def _of(self, job: Job) -> _Group:
        """A case without a group gets an empty one."""
        if not _key(job):
            return _Group()
        return self._groups.setdefault(_key(job), _Group(str(len(self._groups))))

    def are_one(self, job: Job, other: Job) -> bool:
        return _key(job) == _key(other)

    def copy_of_suite(self, job: Job, side: SideName) -> Path:
        target = job.targets[side]
        return self._launcher.scratch.copy_of(target.suite, target.build, side, self._of(job).name)

    def folder(self, job: Job, side: SideName) -> Path:
        return self._of(job).sides[side].folder

    def conflict(self, job: Job) -> str | None:
        return self._of(job).conflict

    def keep_apart(self, job: Job, why: str) -> None:
        """From now on only one side of the job's group is prepared at a time."""
        self._of(job).conflict = why

    def prepare(self, job: Job, sides: Iterable[SideName]) -> dict[SideName, Trouble]:
        """Prepare the sides that are not, and return those on which that failed."""
        group, troubles = self._of(job), {}
        for side in sides if job.case.group else ():
            if side not in group.sides:
                group.sides[side] = self._prepare(job, side, group)
            if trouble := group.sides[side].trouble:
                troubles[side] = trouble
        return troubles

    def release(self, job: Job, sides: Iterable[SideName]) -> None:
        self._of(job).adopted_seed = None
        for side in list(sides):
            if prepared := self._of(job).sides.pop(side, None):
                if prepared.keeper is not None:
                    sweep(_MARK, str(prepared.folder))
                    prepared.keeper.close()
                shutil.rmtree(prepared.folder, ignore_errors=True)

    def redraw(self, job: Job, sides: Sequence[SideName], doubted: bool) -> bool:
        """Prepare again where the sides may differ only by the luck of one random draw.

        Says whether that has only now come out, so that the rounds so far are no evidence.
        """
        group = self._of(job)
        before = {side: prepared.contents for side, prepared in group.sides.items()}
        first = group.varies is None and doubted and len(set(before.values())) > 1
        if group.conflict or not (first or group.varies):
            return False
        self.release(job, sides)
        self.prepare(job, sides)
        if first:
            group.varies = any(group.sides[side].contents != before.get(side) for side in sides)
        return first and bool(group.varies)

    def close(self) -> None:
        for group in self._groups.values():
            for prepared in group.sides.values():
                if prepared.keeper is not None:
                    prepared.keeper.close()

    def _prepare(self, job: Job, side: SideName, group: _Group) -> _Prepared:
        target = job.targets[side]
        assert target.case.group is not None
        launcher, step = self._launcher, target.case.group.step
        prepared = _Prepared(launcher.scratch.new_folder())
        copy, began = self.copy_of_suite(job, side), time.time() - _CLOCK_SLACK
        seed = self._seed if group.adopted_seed is None else group.adopted_seed
        marked = target.build.variables | {_MARK: str(prepared.folder)}
        build = replace(target.build, variables=marked)
        try:
            with contextlib.ExitStack() as stack:
                process = launcher.start(build, target.source.adapter, seed, 0)
                stack.enter_context(process).receive()
                launcher.enter(process, build, target.suite, target.source, copy, prepared.folder)
                process.call("load", module=target.case.module, addresses=[target.case.address])
                process.timeout = group.timeout
                process.send("prepare", address=target.case.address, seed=seed)
                process.receive(while_it_talks=True)
                with contextlib.suppress(Troubled):
                    process.call("clean_up")
                if any(p.pid != process.pid for p in marked_processes(_MARK, str(prepared.folder))):
                    # A second server could not have the first one's port, and might not say so.
                    group.conflict = f"its {step} starts a process"
                    prepared.keeper = process
                    stack.pop_all()
        except Troubled as error:
            prepared.trouble = replace(error.trouble, reason=f"{step}: {error}")
        prepared.contents = _hash_files((prepared.folder, copy), began)
        return prepared


def _hash_files(folders: Sequence[Path], since: float) -> str:
    """Of what was written since then. The folders' own names, which differ, are left out."""
    found = hashlib.sha256()
    for folder in folders:
        walk = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
        for file in sorted(walk):
            if file.is_file() and file.lstat().st_mtime >= since and file.suffix != ".pyc":
                with file.open("rb") as stream:
                    contents = stream.read(_HASHED_BYTES)
                for each in folders:
                    contents = contents.replace(os.fsencode(each), b"")
                found.update(contents)
    return found.hexdigest()
