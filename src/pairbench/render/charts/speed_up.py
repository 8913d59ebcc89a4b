"""A pair's speed-up against size, with a panel for each benchmark that has a size."""

import math

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from pairbench.records.run import Run
from pairbench.render.charts import style
from pairbench.render.wording import summary, units
from pairbench.render.wording.pairs import Pair, gain
from pairbench.render.wording.runs import side_labels
from pairbench.render.wording.scaling import Line, Scaling

_PANEL_HEIGHT = 2.5
_MOST_PANELS = 12


@style.styled()
def draw_speed_ups(run: Run, pair: Pair) -> str:
    scalings = pair.speed_ups[:_MOST_PANELS]
    columns = {1: 1, 2: 2, 4: 2}.get(len(scalings), 3)
    guide = (
        f"Each mark is the speed-up over “{side_labels(run, pair.cases).base}”, with its "
        f"{units.format_percent(run.rule.confidence)} interval. "
        "Above the grey band, which is the threshold, is a gain; below it is a loss."
    )
    height = _PANEL_HEIGHT * math.ceil(len(scalings) / columns) + 0.3
    figure = style.new_figure(f"{pair.name}: speed-up against size", guide, height)
    several = len(summary.environments(run)) > 1
    for axes, scaling in zip(style.panels(figure, len(scalings), columns), scalings, strict=True):
        name = scaling.name.removeprefix(pair.source.prefix) + f" [{scaling.env}]" * several
        axes.set_title(style.label(name, 108 // columns))
        _panel(axes, scaling, room=96 // columns)
    return style.to_svg(figure)


def _panel(axes: Axes, scaling: Scaling, room: int) -> None:
    band = 1 + next(filter(None, scaling.lines[0].cases)).threshold
    axes.set_yscale("log")
    axes.axhspan(1 / band, band, color=style.BAND, linewidth=0, zorder=0)
    axes.axhline(1, color=style.MUTED, linewidth=0.7)
    drawn = [_line(axes, scaling, line, style.line_look(i)) for i, line in enumerate(scaling.lines)]
    ticks = [style.label(text, max(6, room // len(scaling.labels))) for text in scaling.labels]
    axes.set_xticks(scaling.places, ticks)
    axes.set_xlabel(style.label(scaling.parameter, room))
    axes.margins(x=0.08 if scaling.numeric else 0.3, y=0.1)
    style.ratio_ticks(axes.yaxis, "\N{MULTIPLICATION SIGN}")
    axes.grid(axis="y")
    # Given explicitly, as matplotlib would leave out a label that starts with an underscore.
    names = [style.label(line.label, room + 8) for line in scaling.lines]
    columns = 2 if 2 * max(map(len, names)) <= room else 1
    axes.legend(
        drawn, names, loc="upper left", bbox_to_anchor=(0, -0.2), ncols=columns, borderaxespad=0
    )


def _line(axes: Axes, scaling: Scaling, line: Line, look: style.Look) -> Line2D:
    points = [(x, case) for x, case in zip(scaling.places, line.cases, strict=True) if case]
    gains = [gain(case) or math.nan for _, case in points]
    stroke = "-" if scaling.numeric else ""
    places = [x for x, _ in points]
    for (x, case), middle in zip(points, gains, strict=True):
        if case.interval and case.interval[0] > 0:
            low, high = sorted(
                bound if case.direction == "higher" else 1 / bound for bound in case.interval
            )
            # An artist does not set the limits, so a very wide interval runs off the chart.
            axes.add_artist(Line2D([x, x], [low, high], color=look.colour, linewidth=1.1))
            axes.update_datalim([(x, max(low, middle / 2)), (x, min(high, middle * 2))])
    return axes.plot(places, gains, look.marker + stroke, color=look.colour, ms=4, lw=1.3)[0]
