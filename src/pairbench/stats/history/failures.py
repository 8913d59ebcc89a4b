"""The spells in which a case failed."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pairbench.records.history import Flags, Series

#: One failure between two values is more often the machine's doing than the commit's.
_SHORTEST = 2


class Spell(NamedTuple):
    """Positions in the series. A spell may have no value before it, or none after."""

    last_good: int | None
    first_bad: int
    last_bad: int
    next_good: int | None


def passing_outages(timeline: Sequence[Series]) -> Flags:
    """Commits at which no case gave a value, as when a build fails, though later ones did."""
    alive = np.any([np.isfinite(series.values) for series in timeline], axis=0)
    later = np.logical_or.accumulate(alive[::-1])[::-1]
    return np.asarray(~alive & later & (len(timeline) > 1))


def failing_spells(series: Series, outages: Flags) -> Iterator[Spell]:
    """Commits at which the case was skipped or not run neither begin a spell nor end one."""
    failed = series.failed & ~outages
    if not failed.any():
        return
    results = np.flatnonzero(failed | np.isfinite(series.values)).tolist()
    runs = [list(run) for _, run in groupby(results, lambda at: failed[at])]
    for i, run in enumerate(runs):
        next_good = runs[i + 1][0] if i + 1 < len(runs) else None
        if failed[run[0]] and (len(run) >= _SHORTEST or next_good is None):
            yield Spell(runs[i - 1][-1] if i else None, run[0], run[-1], next_good)
