"""A case's raw samples, cut down to what its two charts show."""

import math
from statistics import median
from typing import Any

import numpy as np

from pairbench.records.run import Case
from pairbench.render.html.packing import pack_floats

_FEWEST_BINS, _MOST_BINS = 16, 48
#: Beyond this ratio of largest to smallest, a linear axis would squeeze one side into a bin.
_WIDE = 4


def describe_rounds(case: Case, paired: bool) -> dict[str, str] | None:
    """Each round's ratio (or difference), and each side's median in it."""
    if not case.rounds:
        return None
    sides = [[r.base for r in case.rounds], [r.head for r in case.rounds]]
    if not paired:
        # Each process is a round of its own there.
        sides = [list(filter(None, side)) for side in sides]
    medians = np.full((2, max(map(len, sides))), math.nan)
    for row, side in zip(medians, sides, strict=True):
        row[: len(side)] = [median(samples) if samples else math.nan for samples in side]
    values = np.array([math.nan if r.value is None else r.value for r in case.rounds])
    if case.difference is None:
        with np.errstate(over="ignore"):
            values = np.exp(values)
    packed = (pack_floats(each, case.unit) for each in (values, *medians))
    return dict(zip(("values", "base", "head"), packed, strict=True))


def describe_histogram(case: Case) -> dict[str, Any] | None:
    """Both sides' samples in the same bins. Each side's outer 1% may fall outside them."""
    base = np.array([sample for r in case.rounds for sample in r.base])
    head = np.array([sample for r in case.rounds for sample in r.head])
    sides = [np.sort(side[np.isfinite(side)]) for side in (base, head)]
    ends = [side[[len(side) // 100, -1 - len(side) // 100]] for side in sides if len(side)]
    if not ends:
        return None
    low, high = float(np.min(ends)), float(np.max(ends))
    if math.isclose(low, high):
        room = abs(low) / 20 or 1
        low, high = low - room, high + room
    logarithmic = low > 0 and high > _WIDE * low
    bins = np.clip(2 * math.isqrt(max(len(base), len(head))), _FEWEST_BINS, _MOST_BINS)
    edges = np.geomspace(low, high, bins + 1) if logarithmic else np.linspace(low, high, bins + 1)
    counts = [np.histogram(side, edges)[0] for side in sides]
    return {
        "low": low,
        "high": high,
        "logarithmic": logarithmic,
        "base": counts[0].tolist(),
        "head": counts[1].tolist(),
        "beyond": len(base) + len(head) - int(np.sum(counts)),
    }
