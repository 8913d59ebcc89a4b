"""Series across commits, with their steps and those steps' intervals."""

import math
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from pairbench.records.changes import Commit
from pairbench.records.history import Series, Timeline
from pairbench.records.report import Folder, Marked
from pairbench.render.charts import style
from pairbench.render.wording import folders, units
from pairbench.render.wording.history import blame

_PANELS = 8
_PANEL_HEIGHT = 2.2
_STEPS_IN_WORDS = 2
#: With no more commits than this, each is named on the axis.
_FEW_COMMITS = 14
_GUIDE = (
    "Each dot is one commit's result, with its stored interval. Dark lines are the levels around a "
    "step; the box around the new level is the step's 95% interval. "
    "A dashed line is a marked commit. Crosses are results with the runner's noise taken out."
)


class Panel(NamedTuple):
    timeline: Timeline
    series: Series
    steps: list[folders.Placed]
    marked: list[Marked]


def choose_panels(folder: Folder) -> list[Panel]:
    """The marked series if there are any, or else standing regressions and large changes."""
    placed = [each for each in folders.place_changes(folder) if each.confirmed]
    largest = sorted(
        placed, key=lambda each: (not each.change.standing, -abs(math.log(each.change.ratio or 1)))
    )
    ranked = [(marked.timeline, marked.series) for marked in folder.marked]
    ranked += [(step.timeline, step.series) for step in largest]
    ranked += [(line, series) for line in folder.history.timelines for series in line.series]
    unique = {id(s): (line, s) for line, s in ranked if np.isfinite(s.values).any()}
    count = len({id(marked.series) for marked in folder.marked}) or _PANELS
    return [
        Panel(
            timeline,
            series,
            steps=[each for each in largest if each.series is series],
            marked=[marked for marked in folder.marked if marked.series is series],
        )
        for timeline, series in list(unique.values())[: min(count, 3 * _PANELS)]
    ]


@style.styled()
def draw_history(title: str, folder: Folder, panels: Sequence[Panel]) -> str:
    columns = min(2, len(panels))
    figure = style.new_figure(title, _GUIDE, _PANEL_HEIGHT * math.ceil(len(panels) / columns))
    for axes, panel in zip(style.panels(figure, len(panels), columns), panels, strict=True):
        commits = [folder.history.commits[order] for order in panel.timeline.commits]
        scale = units.scale_for(panel.series.unit, float(np.nanmedian(panel.series.values)))
        _results(axes, panel.series, scale.size)
        for step in panel.steps:
            _step(axes, step, scale.size)
        for marked in panel.marked:
            _marked(axes, marked, panel.steps, scale.size)
        axes.set_ylabel(style.label(scale.symbol, 20))
        _commit_axis(axes, commits)
        _caption(axes, folder, panel)
    return style.to_svg(figure)


def _results(axes: Axes, series: Series, size: float) -> None:
    places, colour = np.arange(len(series.values)), style.line_look(0).colour
    few = len(places) <= 40
    axes.plot(
        places, series.values / size, "o", color=colour, ms=4 if few else 2.2, mew=0, zorder=3
    )
    # One line with gaps, which is a twentieth of the SVG that a line for each result would be.
    bars = np.column_stack([series.low, series.high, np.full(len(places), np.nan)]) / size
    axes.margins(y=0.12)
    if not few:
        # Fixed now, as a few wide intervals would otherwise set the scale.
        axes.set_ylim(axes.get_ylim())
    axes.plot(places.repeat(3), bars.ravel(), color=colour, alpha=0.3, lw=1.5 if few else 0.6)
    axes.grid(axis="y")
    axes.ticklabel_format(axis="y", useOffset=False)


def _step(axes: Axes, step: folders.Placed, size: float) -> None:
    change = step.change
    if change.before is None or change.after is None:
        return
    colour, marker = style.verdict_look(change.verdict)
    if step.corrected is not None:
        axes.plot(step.corrected / size, "+", color=style.line_look(1).colour, ms=3, mew=0.7)
    before, after = change.before / size, change.after / size
    leaves, arrives = step.doubt if change.shape == "drift" else (step.position - 0.5,) * 2
    axes.hlines([before, after], [step.span[0], arrives], [leaves, step.span[1]], style.TEXT, lw=1)
    axes.plot([leaves, arrives], [before, after], color=colour, linewidth=1.6)
    axes.plot((leaves + arrives) / 2, (before + after) / 2, marker, color=colour, markersize=6)
    if change.interval:
        low, high = (before * bound for bound in change.interval)
        axes.fill_between([arrives, step.span[1]], low, high, color=colour, alpha=0.18, lw=0)


def _marked(axes: Axes, marked: Marked, steps: list[folders.Placed], size: float) -> None:
    at = marked.position
    axes.axvline(at, color=style.MUTED, linewidth=0.9, linestyle="--")
    if all(step.position != at for step in steps):
        before = marked.before / size
        levels = [before, before * marked.ratio]
        axes.hlines(levels, [at - 1.5, at - 0.5], [at - 0.5, at + 0.5], style.TEXT, lw=1)
        low, high = (before * bound for bound in marked.interval)
        axes.fill_between([at - 0.5, at + 0.5], low, high, color=style.MUTED, alpha=0.18, lw=0)


def _commit_axis(axes: Axes, commits: Sequence[Commit]) -> None:
    if len(commits) <= _FEW_COMMITS:
        names = [commit.hash[:7] for commit in commits]
        axes.set_xticks(range(len(commits)), names, rotation=40, ha="right", fontsize=7)
        axes.set_xlim(-0.6, len(commits) - 0.4)
        return
    places = np.linspace(0, len(commits) - 1, 9).round().astype(int)[1::2]
    chosen = [commits[place] for place in places]
    dates = [f"{datetime.fromtimestamp((c.date or 0) / 1000, UTC):%Y-%m-%d}" for c in chosen]
    axes.set_xticks(places, dates if len(set(dates)) > 1 else [c.hash[:8] for c in chosen])


def _caption(axes: Axes, folder: Folder, panel: Panel) -> None:
    """Beneath the name: where it was measured, and what was found."""
    said = [folders.marked_text(marked) for marked in panel.marked]
    for step in () if said else panel.steps[:_STEPS_IN_WORDS]:
        said.append(f"{blame(step.change)}: {folders.step_text(step.change)}")
    said = said or ["No step larger than the noise between results."]
    several = len(folder.history.timelines) > 1
    lines = [style.label(folders.timeline_label(folder, panel.timeline), 68)] * several
    lines += [style.label(line, 70) for text in said for line in textwrap.wrap(text, 68)]
    axes.set_title(
        style.label(panel.series.id, 54), pad=8 + 9.6 * len(lines), fontweight="bold", size=8.5
    )
    axes.text(
        0,
        1.03,
        "\n".join(lines),
        transform=axes.transAxes,
        va="bottom",
        size=7.5,
        color=style.MUTED,
    )
