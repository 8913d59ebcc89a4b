"""The regressions that `asv publish` listed for some results, beside our changes in them."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from pairbench.records.history import Floats, History
from pairbench.workflows.changes.search import find_changes
from study.steps.planted import NEAR

FOUND = "we report a slowdown there"
#: A level of fewer results than this is not one that we report.
_SHORTEST = 3
#: Results that give the level on each side of one of asv's jumps, and asv's default threshold.
_BESIDE, _THRESHOLD = 20, 0.05


def tally(history: History, site: Path) -> Counter[str]:
    """What became of each of asv's regressions on the machine of `history`'s one timeline."""
    (timeline,) = history.timelines
    at = {history.commits[i].hash: position for position, i in enumerate(timeline.commits)}
    hashes = json.loads((site / "index.json").read_text())["revision_to_hash"]
    values = {series.id: series.values for series in timeline.series}
    found, ours = find_changes(history), defaultdict(list)
    for change in found.changes + found.unconfirmed:
        if change.verdict == "worse":
            ours[change.id].append([at[commit] for commit in change.commit_range])
    counts: Counter[str] = Counter()
    for case, _, params, *_, jumps in json.loads((site / "regressions.json").read_text())[
        "regressions"
    ]:
        if params.get("machine", timeline.machine) == timeline.machine:
            places = [at[hashes[str(jump[1])]] for jump in jumps]
            met = any(old - NEAR <= p <= new + NEAR for old, new in ours[case] for p in places)
            largest = max(jumps, key=lambda jump: jump[3] / jump[2])
            counts[FOUND if met else _why_not(values[case], places[jumps.index(largest)])] += 1
    return counts


def _why_not(values: Floats, position: int) -> str:
    old, new = (part[np.isfinite(part)] for part in (values[:position], values[position:]))
    if len(new) <= _SHORTEST:
        return "only the last three results or fewer are slower"
    if len(old) < _SHORTEST or old[-1] * (1 + _THRESHOLD) < np.median(old[-_BESIDE:]):
        return "it is the end of a dip of one or two results"
    if np.median(new[:_BESIDE]) / np.median(old[-_BESIDE:]) < 1.03:
        return "the stored values move by less than 3% there"
    return "we miss it"
