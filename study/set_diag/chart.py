"""GB/s against the matrices' size, with the threaded copy as the limit."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.set_diag.measure import CopyResult

# Okabe and Ito's colours, which stay distinct under colour blindness.
STYLES: dict[str, dict[str, Any]] = {
    "limit": {"color": "black", "linestyle": "--", "label": "threaded copy (the limit)"},
    "tuned": {"color": "#0072B2", "marker": "o", "linewidth": 2.5},
    "after": {"color": "#56B4E9", "marker": "s"},
    "NumPy": {"color": "#009E73", "marker": "^", "label": "NumPy (one thread)"},
    "torch": {"color": "#D55E00", "marker": "v"},
    "TensorFlow": {"color": "#E69F00", "marker": "D"},
}


def draw(results: list[CopyResult], sizes: tuple[int, ...], threads: int, path: Path) -> None:
    """One panel for each element type and each of the sizes, in MiB."""
    dtypes = sorted({result.batch.dtype for result in results})
    figure = Figure(figsize=(10, 7), layout="constrained")
    panels = figure.subplots(len(sizes), len(dtypes), sharey=True, squeeze=False)
    for row, size in zip(panels, sizes, strict=True):
        row[0].set_ylabel("GB/s of output (higher is better)")
        for axes, dtype in zip(row, dtypes, strict=True):
            shown = [r for r in results if (r.batch.dtype, r.batch.mebibytes) == (dtype, size)]
            _draw_panel(axes, shown)
            axes.set_title(f"{size} MiB of {dtype}")
    panels[0][0].set_ylim(bottom=0)
    figure.suptitle(f"set_diag into a new buffer, on {threads} threads")
    figure.legend(*panels[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(path, dpi=110)


def _draw_panel(axes: Axes, results: list[CopyResult]) -> None:
    sides = [result.batch.side for result in results]
    for name, style in STYLES.items():
        speeds = [result.gigabytes_per_second[name] for result in results]
        axes.plot(sides, speeds, **{"label": name, **style})
    axes.set_xscale("log")
    axes.set_xticks(sides, [str(side) for side in sides])
    axes.minorticks_off()
    axes.set_xlabel("side of each matrix")
    axes.grid(alpha=0.3)
