"""The page's pictures."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from study.evidence.findings import TOLERANCE, Pair, Tried, asv_seconds
from study.evidence.plan import CACHES
from study.trials.figures import where
from study.trials.records import Result

# Okabe and Ito's colours, with a marker each so that colour is not the only signal.
_BLUE, _ORANGE, _GREY = "#0072B2", "#D55E00", "0.45"


def changes(tried: Sequence[Tried], path: Path) -> None:
    rows = [(each, case) for each in tried if (case := each.lead)]
    figure, axes = _figure(1.3 + 0.27 * len(rows))
    axes.axvline(1, color=_GREY, linewidth=0.8)
    for row, (each, case) in enumerate(rows):
        if interval := each.alone[case].interval:
            label = "each side alone, 99% interval"
            axes.plot(interval, [row, row], "|-", color=_GREY, markersize=9, label=label)
        for gate, power, marker, colour, label in (
            (each.forward, 1, "o", _BLUE, "gate"),
            (each.reversed, -1, "x", _ORANGE, "reversed gate, inverted"),
        ):
            if case in gate and (ratio := gate[case].ratio):
                axes.plot(ratio**power, row + 0.12 * power, marker, ms=5, color=colour, label=label)
    names = [f"{each.change.project} {each.change.commit[:8]}" for each, _ in rows]
    axes.set_yticks(range(len(rows)), names, fontsize=9)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    _ratio_axis(axes, "Time after the commit over time before, in the covered case that moved most")
    _save(figure, axes, path)


def agreement(pairs: Sequence[Pair], path: Path) -> None:
    figure, axes = _figure(3.6)
    band = f"within {TOLERANCE:.0%}"
    axes.axhspan(-TOLERANCE, TOLERANCE, color="0.9", linewidth=0, label=band)
    for agrees, marker, colour, label in (
        (True, "o", _BLUE, f"{band}, or inside the long run's interval"),
        (False, "x", _ORANGE, "neither"),
    ):
        own = [pair for pair in pairs if pair.agrees == agrees]
        points = [pair.alone for pair in own], [pair.difference for pair in own]
        axes.plot(*points, marker, ms=4, alpha=0.7, color=colour, label=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("The gate's ratio differs by")
    _ratio_axis(axes, "A case's ratio with each side alone")
    _save(figure, axes, path)


def affected(results: Sequence[Result], suites: Sequence[str], target: float, path: Path) -> None:
    timed = {suite: theirs for suite in suites if (theirs := asv_seconds(results, suite))}
    rows = [(suite, caches) for suite in timed for caches in CACHES]
    figure, axes = _figure(1.3 + 0.4 * len(rows))
    axes.axvline(target, color=_GREY, linestyle="--", label="target with caches kept")
    for row, (suite, caches) in enumerate(rows):
        gates = [gate for gate in where(results, suite=suite, part=caches) if not gate.broke]
        for changed, offset, marker, colour, label in (
            (True, -0.13, "o", _BLUE, "a commit that changes the package"),
            (False, 0.13, "x", _ORANGE, "one that does not"),
        ):
            own = [g.seconds / timed[suite] for g in gates if g.changes_package == changed]
            axes.plot(own, [row + offset] * len(own), marker, ms=5, color=colour, label=label)
    axes.set_yticks(range(len(rows)), [", ".join(row) for row in rows], fontsize=9)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    _ratio_axis(axes, "A gate's time over asv's, without asv's installs")
    _save(figure, axes, path)


def _figure(inches: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8.5, inches), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _ratio_axis(axes: Axes, label: str) -> None:
    axes.set(xscale="log", xlabel=label)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _save(figure: Figure, axes: Axes, path: Path) -> None:
    handles, labels = axes.get_legend_handles_labels()
    once = dict(zip(labels, handles, strict=True))
    figure.legend(once.values(), once, loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
