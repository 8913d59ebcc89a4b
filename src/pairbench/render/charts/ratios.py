"""Every ratio of a run, with its interval, against the threshold."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from pairbench.records.run import Case, Run
from pairbench.render.charts import style
from pairbench.render.wording import summary, units
from pairbench.render.wording.pairs import format_with_interval
from pairbench.render.wording.runs import side_labels

#: More rows than this make a picture too long to read, so the rest go without their names.
_MOST_ROWS = 120
_NAMED_OF_MANY = 30
_ROW_HEIGHT = 0.2
_ALL_HEIGHT = 2.6


def has_ratios(cases: Sequence[Case]) -> bool:
    return any(map(_drawable, cases))


@style.styled()
def draw_ratios(title: str, run: Run, cases: Sequence[Case], name: Callable[[Case], str]) -> str:
    """A row for each case that has a ratio, in the order given."""
    drawn = list(filter(_drawable, cases))
    many = len(drawn) > _MOST_ROWS
    named = summary.by_attention(drawn)[:_NAMED_OF_MANY] if many else drawn
    heights = [0.6 + _ROW_HEIGHT * len(named), *[_ALL_HEIGHT] * many]
    figure = style.new_figure(title, _guide(run, drawn, len(cases) - len(drawn)), sum(heights))
    grid = figure.add_gridspec(len(heights), height_ratios=heights)
    _named_rows(figure.add_subplot(grid[0]), named, name)
    if many:
        axes = figure.add_subplot(grid[1], title=f"All {len(drawn):,} ratios, in order", yticks=[])
        _rows(axes, sorted(drawn, key=lambda case: -(case.ratio or 1)), size=2, width=0.4)
    return style.to_svg(figure)


def _drawable(case: Case) -> bool:
    return case.ratio is not None and case.ratio > 0


def _guide(run: Run, cases: Sequence[Case], missing: int) -> str:
    base, head = side_labels(run, cases)
    guide = (
        f"Each mark is the ratio of “{head}” to “{base}”, and its line is the "
        f"{units.format_percent(run.rule.confidence)} interval. The grey band is the threshold."
    )
    if missing:
        guide += f" Not drawn, for want of a ratio: {units.format_count(missing, 'case')}."
    return guide if run.paired else f"{guide} The two sides were not paired."


def _named_rows(axes: Axes, cases: Sequence[Case], name: Callable[[Case], str]) -> None:
    _rows(axes, cases, size=5, width=1.4)
    axes.set_yticks(range(len(cases)), [style.label(name(case), 58) for case in cases])
    axes.tick_params(axis="y", labelcolor=style.TEXT, labelsize=8)
    figures = axes.secondary_yaxis("right")
    figures.spines["right"].set_visible(False)
    texts = [f"{format_with_interval(case)}  {case.verdict}" for case in cases]
    figures.set_yticks(range(len(cases)), texts, fontsize=8)
    for text, case in zip(figures.get_yticklabels(), cases, strict=True):
        text.set_color(style.verdict_look(case.verdict).colour)


def _rows(axes: Axes, cases: Sequence[Case], size: float, width: float) -> None:
    axes.set_xscale("log")
    bands = [1 + case.threshold for case in cases]
    lows = [1 / band for band in bands]
    edges = [row + half for row in range(len(cases)) for half in (-0.5, 0.5)]
    axes.fill_betweenx(edges, np.repeat(lows, 2), np.repeat(bands, 2), color=style.BAND, lw=0)
    axes.axvline(1, color=style.MUTED, linewidth=0.7)
    seen = [*bands, *lows]
    for verdict in summary.by_verdict(cases):
        rows = [row for row, case in enumerate(cases) if case.verdict == verdict]
        ratios = [cases[row].ratio or 1 for row in rows]
        ends = [cases[row].interval or (at, at) for row, at in zip(rows, ratios, strict=True)]
        colour, marker = style.verdict_look(verdict)
        axes.hlines(rows, [low for low, _ in ends], [high for _, high in ends], colour, lw=width)
        axes.plot(ratios, rows, marker, color=colour, markersize=size, markeredgewidth=0)
        # A very wide interval runs off the chart rather than squeezing all the others.
        for ratio, (low, high) in zip(ratios, ends, strict=True):
            seen += [max(low, ratio / 2), min(high, ratio * 2)]
    room = (max(seen) / min(seen)) ** 0.05
    axes.set(xlim=(min(seen) / room, max(seen) * room), ylim=(len(cases) - 0.5, -0.5))
    style.ratio_ticks(axes.xaxis)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
