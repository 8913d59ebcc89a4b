"""Run the study, or go on with one that was stopped: `python -m study.verdicts [--short]`."""

import argparse
import contextlib
import sys
from pathlib import Path

import msgspec

from study.verdicts import neighbour, subject
from study.verdicts.tools import Tools
from study.verdicts.trials import Result, Trial, plan


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m study.verdicts", description=__doc__)
    parser.add_argument("--short", action="store_true", help="a few minutes, for tuning")
    parser.add_argument(
        "--work", type=Path, default=Path(".asv/study"), help="delete it to start again"
    )
    parser.add_argument("--out", type=Path, help="by default reports/study; --short: WORK/short")
    parser.add_argument(
        "--stop-after", choices=["builds", "trials"], help="the rest needs no quiet machine"
    )
    return parser.parse_args()


def _read(log: Path) -> list[Result]:
    """A kill may have cut the last line short."""
    lines = log.read_bytes().splitlines(keepends=True) if log.exists() else []
    whole = [line for line in lines if line.endswith(b"\n")]
    if whole != lines:
        log.write_bytes(b"".join(whole))
    return [msgspec.json.decode(line, type=Result) for line in whole]


def _measure(tools: Tools, trials: list[Trial], log: Path) -> None:
    for number, trial in enumerate(trials, 1):
        with neighbour.running() if trial.neighbour else contextlib.nullcontext():
            result = tools.run(trial)
        with log.open("ab") as stream:
            stream.write(msgspec.json.encode(result) + b"\n")
        where = " with the neighbour" if trial.neighbour else ""
        what = f"{trial.tool} on {trial.branch}{where}"
        print(f"{number}/{len(trials)} {what}: {result.seconds:.1f} s", file=sys.stderr)


def main() -> None:
    arguments = _parse()
    work = arguments.work.resolve()
    root = work / "subject"
    log = work / ("short.jsonl" if arguments.short else "full.jsonl")
    subject.create(root)
    done = {result.trial for result in _read(log)}
    waiting = [trial for trial in plan(arguments.short) if trial not in done]
    tools = Tools(root)
    built = log.with_suffix(".built")
    if waiting and not built.exists():
        print("Building the commits", file=sys.stderr)
        tools.build(waiting)
        built.touch()
    if arguments.stop_after != "builds":
        _measure(tools, waiting, log)
    if arguments.stop_after is None:
        from study.verdicts.publish import publish

        out = arguments.out or (work / "short" if arguments.short else Path("reports/study"))
        print(publish(_read(log), out, arguments.short))


if __name__ == "__main__":
    main()
