"""How often `pairbench bisect` and `asv find` name the commit behind an 8% slowdown.

The output is saved after every trial. Stop it at any time: the same command goes on from there.
"""

import argparse
import signal
import sys
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import fmean, median
from typing import Any, get_args

import msgspec
from scipy.stats import binomtest

from pairbench.files import write_atomically
from pairbench.project.machine import describe_machine
from study.bisect.subject import COMMITS, SLOWDOWN_PERCENT, TRIALS
from study.bisect.tools import Result, Tool, Tools


class Saved(msgspec.Struct):
    trials: list[Result]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.bisect", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("reports/study/bisect.json"))
    parser.add_argument(
        "--work", type=Path, default=Path(".asv/study"), help="gets the project, in bisect/"
    )
    parser.add_argument("--seconds", type=float, default=400, help="start no trial after this")
    parser.add_argument("--fresh", action="store_true", help="drop the trials in the output")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    deadline = time.monotonic() + options.seconds

    results: list[Result] = []
    if options.output.exists() and not options.fresh:
        results = msgspec.json.decode(options.output.read_bytes(), type=Saved).trials
    try:
        tools = Tools(options.work.resolve() / "bisect")
        tools.prepare()
        while turn := next_turn(results, deadline - time.monotonic()):
            results.append(tools.run(*turn))
            print(results[-1], file=sys.stderr)
            document = msgspec.json.encode(summarize(results))
            write_atomically(options.output, msgspec.json.format(document) + b"\n")
    except KeyboardInterrupt:
        print("Stopped; the same command goes on.", file=sys.stderr)
    for tool, figures in summarize(results)["tools"].items():
        print(f"{tool}: {figures}")


def next_turn(results: Sequence[Result], seconds_left: float) -> tuple[Tool, int] | None:
    """The tools take turns, while that leaves time for all of pairbench's trials."""
    ours, theirs = ([r.seconds for r in results if r.tool == tool] for tool in get_args(Tool))
    if seconds_left <= 0:
        return None
    if len(theirs) < len(ours):
        needed = (TRIALS - len(ours)) * fmean(ours) + fmean(theirs or ours)
        if needed < seconds_left:
            return "asv", len(theirs)
    return ("pairbench", len(ours)) if len(ours) < TRIALS else None


def summarize(results: Sequence[Result]) -> dict[str, Any]:
    machine = describe_machine()
    return {
        "commits": COMMITS,
        "slowdown": SLOWDOWN_PERCENT / 100,
        "machine": {field: machine[field] for field in ("cpu", "num_cpu", "arch")},
        "versions": {name: version(name) for name in (*get_args(Tool), "asv_runner")},
        "tools": {
            tool: _figures(own)
            for tool in get_args(Tool)
            if (own := [result for result in results if result.tool == tool])
        },
        "trials": results,
    }


def _figures(results: Sequence[Result]) -> dict[str, Any]:
    exact = sum(result.exact for result in results)
    seconds = [result.seconds for result in results]
    return {
        "trials": len(results),
        "exact": exact,
        # Clopper and Pearson's.
        "exact_rate_95": [
            round(float(x), 3) for x in binomtest(exact, len(results)).proportion_ci()
        ],
        "blamed_another": sum(result.blames_another for result in results),
        "median_seconds": round(median(seconds), 1),
        "longest_seconds": round(max(seconds), 1),
        "total_seconds": round(sum(seconds), 1),
    }


if __name__ == "__main__":
    main()
