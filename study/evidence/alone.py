"""The long run: fresh processes of each side, one at a time, under the plain loop."""

import json
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import NormalDist, median

from pairbench.records.settings import DEFAULT_THRESHOLD
from study.evidence.place import Place
from study.trials.records import Outcome, StudyError

_PLAIN = Path(__file__).with_name("plain.py")
# Base, head, head, base, so that a steady drift of the machine cancels.
_ORDER = (0, 1, 1, 0)
# With fewer, no two ranks give a 99% interval.
_FEWEST_PROCESSES = 6


def one_process(place: Place, commit: str, cases: Sequence[str], pace: str) -> dict[str, float]:
    out = place.folder / "plain.json"
    out.unlink(missing_ok=True)
    output, _ = place.installed.python(commit, _PLAIN, place.project.tool, out, pace, *cases)
    found: dict[str, float] = json.loads(out.read_text())
    if not found:
        raise StudyError(f"no case of {place.entry.project} ran alone:\n{output}")
    return found


def long_run(
    process: Callable[[int], dict[str, float]],
    seconds: float,
    clock: Callable[[], float] = time.monotonic,
) -> dict[str, Outcome]:
    """Only the clock ends it, and never a result. `process` times side 0 or side 1."""
    sides: tuple[list[dict[str, float]], list[dict[str, float]]] = [], []
    end = clock() + seconds
    while clock() < end or len(sides[0]) < _FEWEST_PROCESSES:
        for side in _ORDER:
            sides[side].append(process(side))
    always = [case for case in sides[0][0] if all(case in each for own in sides for each in own)]
    return {case: _judge(*([each[case] for each in own] for own in sides)) for case in always}


def _judge(base: list[float], head: list[float]) -> Outcome:
    """A case changed if its ratio is beyond the gate's threshold, and its interval excludes 1."""
    ratio, low, high = _shift(base, head)
    verdict = "same"
    if max(ratio, 1 / ratio) >= 1 + DEFAULT_THRESHOLD and not low <= 1 <= high:
        verdict = "worse" if ratio > 1 else "better"
    return Outcome(
        verdict=verdict, ratio=ratio, interval=(low, high), base=median(base), rounds=len(base)
    )


def _shift(base: list[float], head: list[float]) -> tuple[float, float, float]:
    """Hodges and Lehmann's ratio, with the 99% interval of the rank-sum test.

    A few processes meet a spell in which the machine slows them more than the fixed loop.
    """
    ratios = sorted(new / old for old in base for new in head)
    spread = math.sqrt(len(ratios) * (len(base) + len(head) + 1) / 12)
    outside = int(len(ratios) / 2 - NormalDist().inv_cdf(0.995) * spread)
    return median(ratios), ratios[outside - 1], ratios[-outside]
