"""A results folder, as the page's data."""

from typing import Any

import numpy as np

from pairbench.records.changes import Commit, RunnerChange
from pairbench.records.history import MethodMark, Series, Timeline
from pairbench.records.report import Folder, Marked
from pairbench.render.html.code import describe_benchmarks
from pairbench.render.html.packing import pack_bounds, pack_floats
from pairbench.render.wording import folders, units
from pairbench.render.wording.runs import commit_url


class FolderData:
    """Commits and series are referred to by their position in the whole history."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        # The timeline that is still being measured comes first, as views open on the first.
        self._timelines = sorted(
            folder.history.timelines, key=lambda t: (-t.commits[-1], -len(t.commits))
        )
        every = (series for timeline in self._timelines for series in timeline.series)
        self._series = {id(series): position for position, series in enumerate(every)}
        self._commits = {commit.hash: order for order, commit in enumerate(folder.history.commits)}

    def describe(self) -> dict[str, Any]:
        folder = self._folder
        return {
            "label": f"asv results · {folder.name}",
            "headline": folders.headline(folder),
            "facts": folders.folder_facts(folder),
            "notes": list(dict.fromkeys(folder.history.notes + folder.changes.notes)),
            "confidence": units.format_percent(folder.changes.confidence),
            "benchmarks": describe_benchmarks(folder.history.benchmarks),
            "commits": list(map(self._commit, folder.history.commits)),
            "timelines": list(map(self._timeline, self._timelines)),
            "changes": list(map(self._change, folders.place_changes(folder))),
            "marked": list(map(self._marked, folder.marked)),
        }

    def _commit(self, commit: Commit) -> dict[str, Any]:
        fields = {name: getattr(commit, name) for name in ("hash", "date", "subject", "tags")}
        return fields | {"url": commit_url(self._folder.show_commit_url, commit.hash)}

    def _timeline(self, timeline: Timeline) -> dict[str, Any]:
        runners = folders.runner_changes(self._folder, timeline)
        described = self._folder.history.machines.get(timeline.machine, {}) | timeline.params[-1]
        return {
            "label": folders.timeline_label(self._folder, timeline),
            "machine": timeline.machine,
            "env": timeline.env,
            "facts": [("environment", timeline.env), *described.items()],
            "commits": timeline.commits.tolist(),
            "events": [{"commit": self._commits[r.commit], "text": _runner(r)} for r in runners],
            "series": list(map(_series, timeline.series)),
        }

    def _change(self, placed: folders.Placed) -> dict[str, Any]:
        change, figures = placed.change, folders.change_figures(placed.change)
        copied = ("shape", "ratio", "before", "after", "suite_wide")
        percent = units.format_change(change.ratio) or figures.change
        return {name: getattr(change, name) for name in copied} | {
            "verdict": change.verdict if placed.confirmed else "unsure",
            "series": self._series[id(placed.series)],
            "commit": self._commits[change.commit],
            "range": [self._commits[commit] for commit in change.commit_range],
            "span": placed.timeline.commits[list(placed.span)].tolist(),
            "recovered": self._commits.get(change.recovered_at or ""),
            "text": figures._asdict() | {"percent": percent},
        }

    def _marked(self, marked: Marked) -> dict[str, Any]:
        return {
            "series": self._series[id(marked.series)],
            "commit": int(marked.timeline.commits[marked.position]),
            "text": folders.marked_text(marked),
        }


def _series(series: Series) -> dict[str, Any]:
    measured, failed = np.flatnonzero(np.isfinite(series.values)), np.flatnonzero(series.failed)
    last = measured[-1] if len(measured) else -1
    return {
        "id": series.id,
        "name": series.name,
        "params": series.params,
        "unit": series.unit,
        "values": pack_floats(series.values),
        "low": pack_bounds(series.low, series.values),
        "high": pack_bounds(series.high, series.values),
        "latest": float(series.values[last]),
        "failed": failed.tolist(),
        "failing": bool(series.failed[-1]),
        "methods": [{"position": mark.position, "text": _method(mark)} for mark in series.marks],
    }


def _runner(runner: RunnerChange) -> str:
    moved = f" by {units.format_change(runner.ratio)}" if runner.ratio else ""
    cause = "The runner changed" if runner.certain else "The runner may have changed"
    return f"{cause}, and the typical case moved{moved}: {runner.evidence}"


def _method(mark: MethodMark) -> str:
    if mark.cause == "version":
        return "The benchmark's code changed here, so values on the two sides are not compared."
    return f"Calls per sample went from {mark.old} to {mark.new}, so the sides are not compared."
