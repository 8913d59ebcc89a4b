"""From the counts on a command line to trials, and from trials to records."""

import argparse
import hashlib
import math
import re
import sys
import time
from collections.abc import Callable, Collection, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Protocol, cast, get_args

import pairbench
from pairbench.project.machine import describe_machine
from study.trials import neighbour, records
from study.trials.records import Load, Result, StudyError, Tool, Trial

_TOOLS: tuple[Tool, ...] = ("pairbench", "asv", "pyperf")
_LOADS = "|".join(get_args(Load))
_COUNTS = re.compile(rf"([\w-]+)(?:@({_LOADS}))?=(\d+(?:/\d+){{0,2}})")


class Counts(NamedTuple):
    part: str
    load: Load
    #: Of pairbench, and then of each tool that it is compared with.
    runs: tuple[int, ...]


class Subject(Protocol):
    """The project that a study measures."""

    def build(self, trial: Trial) -> None: ...

    def run(self, trial: Trial) -> Result: ...


def add_arguments(parser: argparse.ArgumentParser, parts: Collection[str], file: Path) -> None:
    parser.add_argument(
        "counts",
        nargs="*",
        metavar="PART[@LOAD]=RUNS[/RIVAL_RUNS]",
        help=f"as clean=5/1 or clean@busy=2. Parts: {', '.join(parts)}. Loads: {_LOADS}. "
        "Runs that are already in the records count",
    )
    add_options(parser, file)


def add_options(parser: argparse.ArgumentParser, file: Path) -> None:
    """Those that `run` reads."""
    parser.add_argument("--records", type=Path, default=file, help="default: %(default)s")
    parser.add_argument(
        "--minutes",
        type=float,
        default=math.inf,
        help="start no trial that would probably end later; builds do not count",
    )
    parser.add_argument("--builds-only", action="store_true", help="needs no quiet machine")
    parser.add_argument(
        "--again",
        action="store_true",
        help="first forget pairbench's runs of these parts, as after a change; other tools' stay",
    )


def read_counts(words: Sequence[str], parts: Collection[str]) -> list[Counts]:
    found = []
    for word in words:
        match = _COUNTS.fullmatch(word)
        if not match or match[1] not in parts:
            raise StudyError(f"{word!r} is not like clean@busy=5/1; parts: {', '.join(parts)}")
        runs = tuple(map(int, match[3].split("/")))
        found.append(Counts(match[1], cast(Load, match[2] or "quiet"), runs))
    return found


def plan(
    suite: str,
    counts: Sequence[Counts],
    changes: Callable[[str], Sequence[str]],
    tools: Callable[[str], Sequence[Tool]] = lambda part: _TOOLS,
) -> list[Trial]:
    """Every tool takes a part's changes in the same order, so they meet the same commits.

    Parts and tools take turns. So the machine's slow spells fall on all of them, and a study
    that is cut short has some of each.
    """
    placed = [
        (n / runs, Trial(suite=suite, part=part, tool=tool, change=change, load=load, number=n))
        for part, load, each in counts
        for tool, runs in zip(tools(part), each, strict=False)
        for n in range(runs)
        for change in [changes(part)[n % len(changes(part))]]
    ]
    return [trial for _, trial in sorted(placed, key=lambda pair: pair[0])]


def run(
    subject: Subject,
    trials: Sequence[Trial],
    arguments: argparse.Namespace,
    clock: Callable[[], float] = time.monotonic,
) -> None:
    """A trial is never stopped at the limit: that would drop the slow runs from the figures."""
    kept = records.read(arguments.records)
    if arguments.again:
        stale = {_kind(trial) for trial in trials if trial.tool == "pairbench"}
        kept = [result for result in kept if _kind(result.trial) not in stale]
    done = {result.trial for result in kept if not result.broke}
    waiting = [trial for trial in dict.fromkeys(trials) if trial not in done]
    for trial in waiting:
        subject.build(trial)
    if arguments.builds_only:
        return
    records.write(arguments.records, kept)  # Without what a kill left of its last result.
    lengths = {_kind(result.trial): result.seconds + result.installing for result in kept}
    end = clock() + 60 * arguments.minutes
    for number, trial in enumerate(waiting, 1):
        what = f"{number}/{len(waiting)} {trial.tool}, {trial.part}, {trial.change}, {trial.load}"
        if clock() + lengths.get(_kind(trial), 0) > end:
            print(f"{what}: left for a later run", file=sys.stderr)
            continue
        with neighbour.running(trial.load):
            result = stamped(subject.run(trial))
        records.append(arguments.records, result)
        lengths[_kind(trial)] = result.seconds + result.installing
        print(f"{what}: {result.seconds:.1f} s, {_verdicts(result)}", file=sys.stderr)


def stamped(result: Result) -> Result:
    machine, tool = describe_machine(), result.trial.tool
    result.machine = f"{machine['num_cpu']} CPUs ({machine['cpu']})"
    # A tool that runs in the measured environment has given its version already.
    result.version = result.version or (_source_hash() if tool == "pairbench" else version(tool))
    return result


def exit_on_error(main: Callable[[], None]) -> None:
    try:
        main()
    except StudyError as error:
        sys.exit(f"error: {error}")


def _kind(trial: Trial) -> tuple[str, ...]:
    return trial.suite, trial.part, trial.tool, trial.load


def _verdicts(result: Result) -> str:
    found = [each.verdict for each in result.cases.values()]
    return ", ".join(f"{found.count(verdict)} {verdict}" for verdict in sorted(set(found)))


def _source_hash() -> str:
    files = sorted(Path(pairbench.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]
