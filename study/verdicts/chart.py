"""The study in one picture."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.trials.figures import any_worse, called_worse, typical, where
from study.trials.records import Result
from study.verdicts.subject import SIZES

# Okabe and Ito's colours, with a marker each so that colour is not the only signal.
_STYLES = {
    "pairbench": ("#0072B2", "o"),
    "asv": ("#D55E00", "s"),
    "asv -f 1.03": ("#E69F00", "^"),
}


def draw(compared: dict[str, dict[str, list[Result]]], path: Path) -> None:
    """A row for each load, from each tool's runs of the same commits."""
    figure = Figure(figsize=(11, 0.4 + 3 * len(compared)), layout="constrained")
    grid = figure.add_gridspec(len(compared), 1)
    for number, (beside, tools) in enumerate(compared.items()):
        row = figure.add_subfigure(grid[number])
        title = f"The synthetic project, beside {beside}"
        row.suptitle(title, x=0.005, ha="left", fontweight="bold")
        caught, alarms, seconds = row.subplots(1, 3, width_ratios=[2.1, 1, 1])
        _caught(caught, tools)
        clean = {tool: runs for tool, own in tools.items() if (runs := where(own, part="clean"))}
        failing = {tool: any_worse(own) for tool, own in clean.items()}
        _bars(
            alarms,
            "Clean runs that fail (%)",
            {tool: 100 * each.hits / each.total for tool, each in failing.items()},
            [f"{each.hits} of {each.total}" for each in failing.values()],
        )
        alarms.set(xlim=(0, 135), xticks=[0, 50, 100])
        medians = {tool: typical(own) for tool, own in clean.items()}
        _bars(seconds, "Time of a clean run (s)", medians, [f"{m:.1f}" for m in medians.values()])
        seconds.set_xlim(0, 1.3 * max(medians.values(), default=1))
        for axes in (caught, alarms, seconds):
            axes.spines[["top", "right"]].set_visible(False)
    entries = caught.get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=len(_STYLES), frameon=False)
    figure.savefig(path, dpi=130)


def _caught(axes: Axes, tools: dict[str, list[Result]]) -> None:
    sizes = (0, *SIZES)
    axes.axvspan(-0.5, sizes.index(3), color="0.93", linewidth=0)
    axes.text(-0.4, 104, "below the 3% threshold", fontsize=8, color="0.35")
    for number, (tool, own) in enumerate(tools.items()):
        colour, marker = _STYLES[tool]
        offset = 0.09 * (number - (len(tools) - 1) / 2)
        shares = {n + offset: called_worse(own, size) for n, size in enumerate(sizes)}
        shown = {place: each for place, each in shares.items() if each.total}
        rates = [100 * each.hits / each.total for each in shown.values()]
        lows, highs = ([100 * each.interval[end] for each in shown.values()] for end in (0, 1))
        axes.vlines(list(shown), lows, highs, color=colour, alpha=0.3)
        width = 2.5 if tool == "pairbench" else 1.0
        axes.plot(list(shown), rates, marker=marker, color=colour, linewidth=width, label=tool)
    axes.set_xticks(range(len(sizes)), [f"{size}%" for size in sizes])
    axes.set(xlim=(-0.5, len(sizes) - 0.5), ylim=(-4, 112), xlabel="Planted slowdown")
    axes.set_title("Cases called worse (%), with 95% intervals", loc="left", fontsize=10)


def _bars(axes: Axes, title: str, values: dict[str, float], labels: list[str]) -> None:
    colours = [_STYLES[tool][0] for tool in values]
    bars = axes.barh(list(values), list(values.values()), color=colours, height=0.6)
    axes.bar_label(bars, labels, padding=3, fontsize=9)
    axes.invert_yaxis()
    axes.set_title(title, loc="left", fontsize=10)
