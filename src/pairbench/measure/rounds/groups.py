"""Preparing each group once on each side, in a process and a folder of its own."""

import contextlib
import hashlib
import os
import shutil
import time
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pairbench.measure.case.samples import Outside
from pairbench.measure.engine import Job, SideName
from pairbench.measure.processes.asking import on_each
from pairbench.measure.processes.guardian import marked_processes, sweep
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.processes.workers import Workers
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
    #: Whether it makes something else each time; None until that is known.
    varies: bool | None = None
    #: It may write where the other side's preparation does.
    reaches_outside: bool = False
    #: Both sides are prepared with this seed, and that of the round in which they last were.
    seed: int = 0
    round_seed: int | None = None


def _key(job: Job) -> Hashable:
    return job.case.group and (job.origin, job.case.group.name)


class Groups:
    """For a case without a group, each method does nothing."""

    def __init__(self, workers: Workers) -> None:
        self._workers, self._launcher = workers, workers.launcher
        self._groups: dict[Hashable, _Group] = {}
        self._seed = 0
        self._launcher.callback(self._close)

    def begin_round(self, jobs: Sequence[Job], seed: int) -> None:
        self._seed = seed
        for job in jobs:
            if job.case.group is not None:
                # The most patient of its cases decides.
                timeout = job.case.group.timeout or self._launcher.timeout(job.case)
                self._of(job).timeout = max(timeout, self._of(job).timeout)

    def begin(self, job: Job, sides: Sequence[SideName]) -> None:
        """Have one side prepared, which shows whether the other can be at the same time."""
        group = self._of(job)
        if group.varies and group.round_seed != self._seed:
            self.release(job, group.sides)
        if not group.sides:
            group.seed = group.round_seed = self._seed
            self.prepare(job, sides[:1])

    def adopt(self, job: Job, side: SideName, folder: Path, began: float, seen: Outside) -> None:
        """Take over what was prepared since `began` for a trace, so that it is not made again."""
        group = self._of(job)
        group.sides[side], group.seed = _Prepared(folder), self._launcher.workload.seed
        self._look_at(job, side, group.sides[side], began, seen)

    def _look_at(
        self, job: Job, side: SideName, prepared: _Prepared, began: float, seen: Outside
    ) -> None:
        folders = prepared.folder, self.copy_of_suite(job, side)
        prepared.contents, size = _hash_files(folders, began - _CLOCK_SLACK)
        self._of(job).reaches_outside |= seen.changes or seen.written > size

    def _of(self, job: Job) -> _Group:
        if not _key(job):
            return _Group()
        return self._groups.setdefault(_key(job), _Group(str(len(self._groups))))

    def copy_of_suite(self, job: Job, side: SideName) -> Path:
        target = job.targets[side]
        return self._launcher.scratch.copy_of(target.suite, target.build, side, self._of(job).name)

    def folder(self, job: Job, side: SideName) -> Path | None:
        return self._of(job).sides[side].folder if job.case.group else None

    def conflict(self, job: Job) -> str | None:
        return self._of(job).conflict

    def varies(self, job: Job) -> bool:
        return bool(self._of(job).varies)

    def reaches_outside(self, job: Job) -> bool:
        return self._of(job).reaches_outside

    def troubles(self, job: Job, sides: Iterable[SideName]) -> dict[SideName, Trouble]:
        prepared = self._of(job).sides
        return {s: t for s in sides if s in prepared and (t := prepared[s].trouble)}

    def newest_first(self, job: Job, sides: Sequence[SideName]) -> list[SideName]:
        newest = list(self._of(job).sides)[-1:]
        return sorted(sides, key=lambda side: side not in newest)

    def prepare(self, job: Job, sides: Iterable[SideName]) -> None:
        """Those that are not yet; at once, unless they could meet."""
        group = self._of(job)
        missing = [side for side in sides if job.case.group and side not in group.sides]
        for some in ([side] for side in missing) if group.reaches_outside else [missing]:
            group.sides |= on_each(some, lambda side: self._prepare(job, side, group))

    def prepare_last(self, job: Job, side: SideName) -> None:
        """Again if need be, so that no later preparation has overwritten this side's."""
        if self.newest_first(job, [*self._of(job).sides])[:1] != [side]:
            self.release(job, [side])
        self.prepare(job, [side])

    def find_out_if_it_varies(self, job: Job, sides: Sequence[SideName]) -> None:
        """Sides that differ may do so by the luck of one draw, which must not decide any case."""
        group = self._of(job)
        before = {side: prepared.contents for side, prepared in group.sides.items()}
        if group.varies is None and len(before) == 2:
            if len(set(before.values())) > 1:
                self.release(job, sides)
                group.seed += 1
                self.prepare(job, sides)
            group.varies = any(group.sides[side].contents != before[side] for side in before)

    def release(self, job: Job, sides: Iterable[SideName]) -> None:
        for side in list(sides):
            if prepared := self._of(job).sides.pop(side, None):
                if prepared.keeper is not None:
                    sweep(_MARK, str(prepared.folder))
                    prepared.keeper.close()
                shutil.rmtree(prepared.folder, ignore_errors=True)

    def _close(self) -> None:
        for group in self._groups.values():
            for prepared in group.sides.values():
                if prepared.keeper is not None:
                    prepared.keeper.close()

    def _prepare(self, job: Job, side: SideName, group: _Group) -> _Prepared:
        target = job.targets[side]
        case, launcher = target.case, self._launcher
        assert case.group is not None
        prepared = _Prepared(folder := launcher.scratch.new_folder())
        copy, began = self.copy_of_suite(job, side), time.time()
        # Only a new interpreter passes the mark on to all that it starts.
        build = replace(target.build, variables=target.build.variables | {_MARK: str(folder)})
        outside = Outside()
        try:
            with contextlib.ExitStack() as stack:
                process = self._workers.spawn(build, group.seed)
                stack.enter_context(self._workers.enter(process, target, copy, folder))
                process.call("load", module=case.module, addresses=[case.address], cwd=str(folder))
                process.call("watching.files.watch")
                process.timeout = group.timeout
                process.send("prepare", address=case.address, seed=group.seed)
                process.receive(while_it_talks=True)
                report = process.call("watching.files.report", **launcher.own(build))
                outside = msgspec.convert(report, Outside)
                with contextlib.suppress(Troubled):
                    process.call("clean_up")
                if any(p.pid != process.pid for p in marked_processes(_MARK, str(folder))):
                    # A second server could not have the first one's port, and might not say so.
                    group.conflict = f"its {case.group.step} starts a process"
                    prepared.keeper = process
                    stack.pop_all()
        except Troubled as error:
            prepared.trouble = replace(error.trouble, reason=f"{case.group.step}: {error}")
        self._look_at(job, side, prepared, began, outside)
        return prepared


def _hash_files(folders: Sequence[Path], since: float) -> tuple[str, int]:
    """Of what was written since then, and its size. The folders' names differ, and are left out."""
    found, size = hashlib.sha256(), 0
    for folder in folders:
        walk = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
        for file in sorted(walk):
            if file.is_file() and file.lstat().st_mtime >= since and file.suffix != ".pyc":
                with file.open("rb") as stream:
                    contents = stream.read(_HASHED_BYTES)
                for each in folders:
                    contents = contents.replace(os.fsencode(each), b"")
                found.update(contents)
                size += file.stat().st_size
    return found.hexdigest(), size
