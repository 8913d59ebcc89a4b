"""The study in one picture."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.verdicts.figures import Figures, Observed
from study.verdicts.subject import SIZES
from study.verdicts.tables import condition

# Okabe and Ito's colours, with a marker each so that colour is not the only signal.
_STYLES = {
    "pairbench": ("#0072B2", "o"),
    "asv": ("#D55E00", "s"),
    "asv -f 1.03": ("#E69F00", "^"),
    "pyperf": ("#009E73", "D"),
}


def draw(found: Figures, path: Path) -> None:
    figure = Figure(figsize=(11, 6.4), layout="constrained")
    grid = figure.add_gridspec(2, 1)
    for neighbour in (False, True):
        row = figure.add_subfigure(grid[int(neighbour)])
        tools = [each for each in found.observed if each.neighbour == neighbour]
        row.suptitle(condition(neighbour).capitalize(), x=0.005, ha="left", fontweight="bold")
        caught, alarms, seconds = row.subplots(1, 3, width_ratios=[2.1, 1, 1])
        _caught(caught, tools)
        clean = [each for each in tools if each.seconds]
        _bars(
            alarms,
            clean,
            "Clean runs that fail (%)",
            [100 * t.false_alarms.hits / t.false_alarms.total for t in clean],
            [f"{t.false_alarms.hits} of {t.false_alarms.total}" for t in clean],
        )
        alarms.set(xlim=(0, 135), xticks=[0, 50, 100])
        medians = [median(each.seconds) for each in clean]
        _bars(seconds, clean, "Time of a clean run (s)", medians, [f"{m:.1f}" for m in medians])
        seconds.set_xlim(0, 1.3 * max(medians))
        for axes in (caught, alarms, seconds):
            axes.spines[["top", "right"]].set_visible(False)
    entries = caught.get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=len(_STYLES), frameon=False)
    figure.savefig(path, dpi=130)


def _caught(axes: Axes, tools: Sequence[Observed]) -> None:
    sizes = (0, *SIZES)
    axes.axvspan(-0.5, sizes.index(3), color="0.93", linewidth=0)
    axes.text(-0.4, 104, "below the 3% threshold", fontsize=8, color="0.35")
    for number, tool in enumerate(tools):
        colour, marker = _STYLES[tool.tool]
        offset = 0.09 * (number - (len(tools) - 1) / 2)
        shown = {n + offset: s for n, size in enumerate(sizes) if (s := tool.caught[size]).total}
        rates = [100 * each.hits / each.total for each in shown.values()]
        lows, highs = ([100 * getattr(s, end) for s in shown.values()] for end in ("low", "high"))
        axes.vlines(list(shown), lows, highs, color=colour, alpha=0.3)
        width = 2.5 if tool.tool == "pairbench" else 1.0
        axes.plot(list(shown), rates, marker=marker, color=colour, linewidth=width, label=tool.tool)
    axes.set_xticks(range(len(sizes)), [f"{size}%" for size in sizes])
    axes.set(xlim=(-0.5, len(sizes) - 0.5), ylim=(-4, 112), xlabel="Planted slowdown")
    axes.set_title("Cases called worse (%), with 95% intervals", loc="left", fontsize=10)


def _bars(
    axes: Axes, tools: Sequence[Observed], title: str, values: list[float], labels: list[str]
) -> None:
    names = [each.tool for each in tools]
    bars = axes.barh(names, values, color=[_STYLES[name][0] for name in names], height=0.6)
    axes.bar_label(bars, labels, padding=3, fontsize=9)
    axes.invert_yaxis()
    axes.set_title(title, loc="left", fontsize=10)
