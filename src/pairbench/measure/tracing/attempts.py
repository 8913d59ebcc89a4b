"""Running ordinary tests under a profiler, on one side."""

import contextlib
import functools
import itertools
import os
import sys
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec
from msgspec.structs import replace

from pairbench.measure.engine import SideName, Target
from pairbench.measure.processes.hosts import Host
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.processes.workers import Workers
from pairbench.records.impact import Attempt

# Seconds under the profiler. The rounds of a longer test would take half an hour.
_LONGEST = 120.0

Attempts = Generator[tuple[Target, Attempt], None, None]


@runtime_checkable
class AttemptingBench(Protocol):
    def attempt(
        self, targets: Sequence[Target], side: SideName, watched: list[str], alone: bool
    ) -> Attempts:
        """Run tests of one source. A test that is not `alone` shares a process with its file's."""


def attempt(
    workers: Workers, targets: Sequence[Target], side: SideName, watched: list[str], alone: bool
) -> Attempts:
    """One test at a time is alive, so that fixed ports and paths do no harm."""
    launcher, first = workers.launcher, targets[0]
    scratch, seed = launcher.scratch, launcher.workload.seed
    build = os.path.realpath(first.build.install_root or "")
    own = {"own": watched, "build": build, "around": str(scratch.root)}

    def start(cwd: Path) -> Process:
        if kept := workers.kept(first, side):
            return kept.fork(launcher.import_timeout)
        copy = scratch.copy_of(first.suite, first.build, side)
        return workers.enter(workers.spawn(first.build, seed), first, copy, cwd)

    @functools.cache
    def real(file: str) -> str:
        return str(scratch.original(Path(file).resolve()))

    def run(process: Process, target: Target, following: Target | None) -> Attempt:
        request = {
            "address": target.case.address,
            "following": following and following.case.address,
        }
        reply = process.call(
            "suites.tests.attempts.attempt", **request, own=own, seed=seed, repeat=alone
        )
        found = msgspec.convert(reply, Attempt)
        return replace(found, shares={real(file): each for file, each in found.shares.items()})

    # On macOS the system's own libraries do not survive a fork.
    with Host(launcher, start, targets, "never" if sys.platform == "darwin" else "if safe") as host:
        for _, alike in itertools.groupby(targets, lambda t: t.case.id if alone else t.case.within):
            with contextlib.ExitStack() as stack:
                process = None
                for target, following in itertools.pairwise([*alike, None]):
                    assert target is not None
                    try:
                        if process is None or not process.alive:
                            timeout = min(launcher.timeout(target.case), _LONGEST)
                            process = host.start(target, None, timeout, stack).process
                        found = run(process, target, following)
                    except Troubled as error:
                        why = scratch.restore_paths(str(error))
                        found = Attempt(trouble=why, skipped=error.trouble.skipped)
                    yield target, found
