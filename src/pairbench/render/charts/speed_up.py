"""A pair's speed-up against size, with a panel for each benchmark that has a size."""

import math

from matplotlib.axes import Axes

from pairbench.records.run import Run
from pairbench.render import summary, units
from pairbench.render.charts import style
from pairbench.render.digest.pairs import Pair
from pairbench.render.digest.runs import side_labels
from pairbench.render.digest.scaling import Line, Scaling

_PANEL_HEIGHT = 2.5
_MOST_PANELS = 12


@style.styled()
def draw_speed_ups(run: Run, pair: Pair) -> str:
    scalings = pair.speed_ups[:_MOST_PANELS]
    columns = {1: 1, 2: 2, 4: 2}.get(len(scalings), 3)
    guide = (
        f"Each mark is {side_labels(run, pair.cases).base} over the other side, with its "
        f"{units.format_percent(run.rule.confidence)} interval. "
        "Above the grey band, which is the threshold, is a gain; below it is a loss."
    )
    height = _PANEL_HEIGHT * math.ceil(len(scalings) / columns) + 0.3
    figure = style.new_figure(f"{pair.name}: speed-up against size", guide, height)
    several = len(summary.environments(run)) > 1
    for axes, scaling in zip(style.panels(figure, len(scalings), columns), scalings, strict=True):
        name = scaling.name.removeprefix(f"{pair.name}.") + f" [{scaling.env}]" * several
        axes.set_title(style.label(name, 108 // columns))
        _panel(axes, scaling, room=96 // columns)
    return style.to_svg(figure)


def _panel(axes: Axes, scaling: Scaling, room: int) -> None:
    band = 1 + next(filter(None, scaling.lines[0].cases)).threshold
    axes.set_yscale("log")
    axes.axhspan(1 / band, band, color=style.BAND, linewidth=0, zorder=0)
    axes.axhline(1, color=style.MUTED, linewidth=0.7)
    for index, line in enumerate(scaling.lines):
        _line(axes, scaling, line, style.line_look(index))
    ticks = [style.label(text, max(6, room // len(scaling.labels))) for text in scaling.labels]
    axes.set_xticks(scaling.places, ticks)
    axes.set_xlabel(style.label(scaling.parameter, room))
    axes.margins(x=0.08 if scaling.numeric else 0.3, y=0.1)
    style.ratio_ticks(axes.yaxis, "\N{MULTIPLICATION SIGN}")
    axes.grid(axis="y")
    # Given explicitly, as matplotlib would leave out a label that starts with an underscore.
    names = [style.label(line.label, room + 8) for line in scaling.lines]
    below = {"loc": "upper left", "bbox_to_anchor": (0, -0.2), "ncols": 1 + (room > 40)}
    axes.legend(axes.lines[1:], names, borderaxespad=0, **below)


def _line(axes: Axes, scaling: Scaling, line: Line, look: style.Look) -> None:
    points = [(x, case) for x, case in zip(scaling.places, line.cases, strict=True) if case]
    gains = [1 / (case.ratio or math.nan) for _, case in points]
    stroke = "-" if scaling.numeric else ""
    places = [x for x, _ in points]
    axes.plot(places, gains, look.marker + stroke, color=look.colour, markersize=4, linewidth=1.3)
    for x, case in points:
        if case.interval and case.interval[0] > 0:
            axes.vlines(x, 1 / case.interval[1], 1 / case.interval[0], look.colour, linewidth=1.1)
