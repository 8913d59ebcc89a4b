"""One round under valgrind's callgrind, which counts the instructions of the calls alone."""

import shutil

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.measure.case.sides import Sides
from pairbench.measure.engine import Job, SideName
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process
from pairbench.measure.processes.workers import Workers
from pairbench.measure.rounds.groups import Groups
from pairbench.measure.rounds.rounds import Rounds
from pairbench.records.profile import Instructions
from pairbench.records.suite import Build, Trouble

# CPython specializes a function's byte code within about its first ten calls.
_MOST_CALLS = 16
# Seconds of calls at their usual speed; counting takes about 50 times as long.
_WARM_TIME = 0.1
_COUNTED_TIME = 0.01
# Imports under valgrind, while it does not count yet.
_IMPORT_SLOWDOWN = 10


def find_valgrind() -> tuple[str, str]:
    """The paths of valgrind and of vgdb, which comes with it."""
    valgrind, vgdb = shutil.which("valgrind"), shutil.which("vgdb")
    if valgrind is None or vgdb is None:
        raise UserError(
            f"--instructions needs valgrind, and {'vgdb' if valgrind else 'valgrind'} is not on "
            "PATH; install it, as with `apt install valgrind`, or leave the flag out"
        )
    return valgrind, vgdb


class _ValgrindLauncher(Launcher):
    def start(self, build: Build, hash_seed: int, layout: int) -> Process:
        # One layout, so that equal code gives equal counts.
        return super().start(build, hash_seed, 0)

    @property
    def import_timeout(self) -> float:
        return _IMPORT_SLOWDOWN * super().import_timeout


def count(launcher: Launcher, groups: Groups, job: Job, seconds: float) -> Instructions | Trouble:
    valgrind, vgdb = find_valgrind()
    folder = launcher.scratch.new_folder()
    channel = f"--vgdb-prefix={folder / 'vgdb'}"
    counting = _ValgrindLauncher(replace(launcher.workload, quick=True), launcher.scratch)
    launcher.enter_context(counting)
    counting.wrapper = (
        valgrind,
        "--quiet",
        "--tool=callgrind",
        "--instr-atstart=no",
        # The worker calls these two before and after the benchmark. Nothing else is likely to.
        "--zero-before=ctermid",
        "--dump-before=getsid",
        f"--callgrind-out-file={str(folder / 'counts').replace('%', '%%')}.%p",
        channel,
    )
    counts: dict[SideName, float] = {}

    def count_calls(job: Job, sides: Sides, number: int) -> None:
        for side in sides.names:
            counts[side] = sides.ask(
                side,
                "profiling.instructions.count",
                "samples",
                warm=_calls_in(_WARM_TIME, seconds),
                number=_calls_in(_COUNTED_TIME, seconds),
                # Without ptrace, which containers often forbid.
                vgdb=[vgdb, channel, "--max-invoke-ms=0"],
                dumps=str(folder / "counts"),
            )

    [outcome] = Rounds(Workers(counting), groups).run(
        [replace(job, launch_method="spawn")], 0, count_calls
    )
    for side, trouble in outcome.troubles.items():
        return replace(trouble, reason=f"on {side}, {trouble.reason}")
    return Instructions(base=round(counts["base"]), head=round(counts["head"]))


def _calls_in(allowed: float, seconds: float) -> int:
    return max(1, min(_MOST_CALLS, int(allowed / max(seconds, 1e-9))))
