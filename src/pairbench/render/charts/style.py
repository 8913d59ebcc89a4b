"""What all the charts share: type, colours, axes, and the frame with its line on how to read it."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from pairbench.render.wording.text import visible

#: In each chart's metadata, so that a later report knows which files are its own.
CREATOR = "pairbench report"
#: Inches. At this width GitHub shows the text at about its own size.
WIDTH = 9.0

# The light colours of the page's theme.css.
TEXT, MUTED, GRID, BAND = "#171a21", "#5f6775", "#eceef2", "#e6e8ec"
_LINE_COLOURS = ("#3b5bdb", "#d9680b", "#0c8f8f", "#c2308a", "#6b7a12", "#7a4fd6", "#8a5a3c")


class Look(NamedTuple):
    """A colour always comes with a shape."""

    colour: str
    marker: str


_VERDICTS = {
    "worse": Look("#c92f2f", "^"),
    "better": Look("#087a55", "v"),
    "unsure": Look("#946200", "D"),
    "changed": Look("#1769b5", "s"),
}
_SETTINGS = {
    # Users' names are never TeX.
    "text.parse_math": False,
    "svg.fonttype": "none",
    # The same input gives the same file, so a committed chart changes only with its data.
    "svg.hashsalt": CREATOR,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 8.5,
    "text.color": TEXT,
    "axes.edgecolor": "#c9cdd6",
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
}


def verdict_look(verdict: str) -> Look:
    return _VERDICTS.get(verdict, Look("#667085", "o"))


def line_look(index: int) -> Look:
    return Look(_LINE_COLOURS[index % len(_LINE_COLOURS)], "os^Dv"[index % 5])


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save inside this. It works as a decorator too, and ignores any matplotlibrc."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The text stays text, so the viewer's fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def new_figure(title: str, guide: str, height: float) -> Figure:
    """`height` is that of the axes, in inches; the title and the guide get room of their own."""
    lines = textwrap.wrap(visible(guide), 140)
    figure = Figure(figsize=(WIDTH, height + 0.5 + 0.16 * len(lines)), layout="constrained")
    figure.suptitle(label(title, 90), x=0.012, ha="left", fontsize=11.5, fontweight="bold")
    figure.supxlabel("\n".join(lines), x=0.012, ha="left", fontsize=8, color=MUTED)
    return figure


def panels(figure: Figure, count: int, columns: int) -> list[Axes]:
    rows = math.ceil(count / columns)
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def to_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Creator": CREATOR, "Date": None})
    return text.getvalue()


def label(text: str, room: int) -> str:
    """One line of at most `room` characters. The end of a name says the most, so it stays."""
    text = visible(text)
    return text if len(text) <= room else "\N{HORIZONTAL ELLIPSIS}" + text[1 - room :]


def ratio_ticks(axis: Axis, suffix: str = "") -> None:
    """Round ratios on a logarithmic axis whose limits are set."""
    low, high = axis.get_view_interval()
    if high / low < 5:
        ticks = list(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    else:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        factors = (1, 2, 5) if high / low < 1000 else (1,)
        ticks = [f * 10.0**p for p in powers[:: 1 + len(powers) // 10] for f in factors]
    axis.set_major_locator(FixedLocator([tick for tick in ticks if low <= tick <= high]))
    axis.set_major_formatter(FuncFormatter(lambda tick, _: f"{tick:g}{suffix}"))
    axis.set_minor_locator(NullLocator())
