"""Set the ratios of a default gate beside those of each side measured alone and warm.

It takes about three minutes of a quiet machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from pairbench.files import write_atomically
from study.alone import sides
from study.trials.figures import provenance, ratio_alone, table
from study.trials.records import Outcome, StudyError, Trial
from study.trials.running import exit_on_error, stamped
from study.trials.tools import Tools

# Intervals that are wide enough always overlap. One wider than this could hide the missed flush.
_WIDEST = 1.5


class Alone(NamedTuple):
    what: str
    ratio: float
    interval: tuple[float, float]


def estimate(what: str, base: list[float], head: list[float]) -> Alone:
    return Alone(what, *ratio_alone(base, head))


def agreement(paired: Outcome, alone: Alone) -> str:
    if paired.interval is None:
        return "no"
    both = [paired.interval, alone.interval]
    if max(low for low, _ in both) > min(high for _, high in both):
        return "no"
    return "yes" if all(high <= _WIDEST * low for low, high in both) else "too wide to tell"


def _measure(folder: Path, pythons: tuple[Path, Path], case: str, rounds: int) -> Alone:
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONHASHSEED"}
    times: tuple[list[float], list[float]] = [], []
    for number in range(rounds):
        for side in (1, 0) if number % 2 else (0, 1):
            command = [str(pythons[side]), "loop.py", case]
            done = subprocess.run(
                command, cwd=folder, env=variables, capture_output=True, text=True
            )
            if done.returncode:
                raise StudyError(f"{case} failed alone:\n{done.stderr}")
            what, seconds = json.loads(done.stdout)
            times[side].append(seconds)
    print(f"Measured alone: {case}", file=sys.stderr)
    size = case.partition("('")[2].removesuffix("')")
    return estimate(f"{what} Its size: {size}." if size else what, *times)


def _ratio(ratio: float | None, interval: tuple[float, float] | None) -> str:
    ends = f" ({interval[0]:.3f} to {interval[1]:.3f})" if interval else ""
    return f"{ratio:.3f}{ends}" if ratio else ""


def _row(paired: Outcome, alone: Alone) -> list[object]:
    return [
        alone.what,
        f"`{paired.verdict}`",
        _ratio(paired.ratio, paired.interval),
        _ratio(alone.ratio, alone.interval),
        f"{paired.ratio / alone.ratio - 1:+.1%}" if paired.ratio else "",
        agreement(paired, alone),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.alone", description=__doc__)
    parser.add_argument("--rounds", type=int, default=6, help="processes a side, measured alone")
    parser.add_argument("-b", "--bench", action="append", default=[], metavar="REGEX")
    parser.add_argument("--out", type=Path, default=Path("reports/study/alone.md"))
    arguments = parser.parse_args()
    if arguments.rounds < 2:
        raise StudyError("an interval needs --rounds 2 or more")
    os.environ["PYTHONHASHSEED"] = "0"  # As the case HashSeed says.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        base, head = pythons = sides.create(folder)
        tools = Tools(folder / "asv.conf.json", [f"--bench={each}" for each in arguments.bench])
        trial = Trial(suite="alone", part="alone", tool="pairbench", change="")
        run = stamped(tools.gate(trial, f"--base-python={base}", f"--head-python={head}"))
        both = [
            (paired, _measure(folder, pythons, case, arguments.rounds))
            for case, paired in run.cases.items()
        ]
    found = [agreement(*each) for each in both]
    header = ["Case", "Verdict", "Ratio in the gate", "Ratio alone", "Difference", "Overlap"]
    blocks = [
        "# Paired against alone",
        f"Written by `python -m study.alone`. {provenance([run])}",
        f"The gate ran once with its defaults, for {run.seconds:.0f} s. Alone, each side ran in "
        f"{arguments.rounds} fresh processes, one at a time, under a plain loop that warms up and "
        "then takes the mean of its calls. Both intervals are at 99%. The engine was designed with "
        "these kinds of case in mind, so they are no test on unseen input.",
        f"Of {len(both)} cases, the intervals overlap in {found.count('yes')} and do not in "
        f"{found.count('no')}.",
        table(header, (_row(*each) for each in both)),
    ]
    text = "\n\n".join(blocks) + "\n"
    write_atomically(arguments.out, text)
    print(text)


if __name__ == "__main__":
    exit_on_error(main)
