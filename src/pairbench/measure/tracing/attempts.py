"""Running ordinary tests under a profiler, on one side."""

import contextlib
import functools
import itertools
import os
import sys
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

import msgspec
from msgspec.structs import replace

from pairbench.measure.engine import SideName, Target
from pairbench.measure.processes.hosts import Host
from pairbench.measure.processes.process import Process, Troubled
from pairbench.measure.processes.workers import Workers
from pairbench.records.impact import Attempt, Hunk

# Seconds under the profiler. The rounds of a longer test would take half an hour.
_LONGEST = 120.0

Attempts = Generator[tuple[Target, Attempt], None, None]


class Look(NamedTuple):
    #: Whether each test has a process of its own, and not one for its whole file.
    alone: bool = False
    #: With any, the lines that it runs in these are noted, and nothing is profiled.
    lines: tuple[Hunk, ...] = ()


@runtime_checkable
class AttemptingBench(Protocol):
    def attempt(
        self, targets: Sequence[Target], side: SideName, watched: list[str], look: Look
    ) -> Attempts:
        """Run tests of one source."""


def attempt(
    workers: Workers, targets: Sequence[Target], side: SideName, watched: list[str], look: Look
) -> Attempts:
    """One test at a time is alive, so that fixed ports and paths do no harm."""
    launcher, first, alone = workers.launcher, targets[0], look.alone
    hunks = [(file.rpartition("/")[2], start, end) for file, start, end in look.lines]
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
            "seed": seed,
        }
        if hunks:
            reply = process.call("suites.tests.attempts.cover", **request, hunks=hunks)
        else:
            reply = process.call("suites.tests.attempts.attempt", **request, own=own, repeat=alone)
        found = msgspec.convert(reply, Attempt)
        shares = {real(file): each for file, each in found.shares.items()}
        return replace(found, shares=shares, lines={real(f): n for f, n in found.lines.items()})

    # On macOS the system's own libraries do not survive a fork.
    with Host(launcher, start, targets, "never" if sys.platform == "darwin" else "if safe") as host:
        for _, alike in itertools.groupby(targets, lambda t: t.case.id if alone else t.case.within):
            with contextlib.ExitStack() as stack:
                process = None
                for target, following in itertools.pairwise([*alike, None]):
                    assert target is not None
                    timeout = min(launcher.timeout(target.case), _LONGEST)
                    try:
                        if process is None or not process.alive:
                            process = host.start(target, None, timeout, stack).process
                        found = run(process, target, following)
                    except Troubled as error:
                        why = scratch.restore_paths(str(error))
                        found = Attempt(trouble=why, skipped=error.trouble.skipped)
                        if error.timed_out:
                            why = f"it did not end within {timeout:g} s"
                            found = Attempt(trouble=why, seconds=timeout, timed_out=True)
                    yield target, found
