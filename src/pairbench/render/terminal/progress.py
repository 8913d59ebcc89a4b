"""Progress on standard error. Nothing draws in the background, where it would disturb samples."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pairbench.records.progress import Progress, Status
from pairbench.render.wording.text import log_text
from pairbench.render.wording.units import format_count, format_duration

#: Seconds between updates: often enough to look alive, and few enough lines for an hour's log.
REDRAW_EVERY = 0.25
LOG_EVERY = 15.0


@contextmanager
def open_progress(console: Console | None = None) -> Iterator[Progress]:
    """A bar on a terminal, and plain lines anywhere else."""
    console = console or Console(stderr=True)
    # FORCE_COLOR makes Rich take a CI log for a terminal, but a log cannot redraw a line.
    if not (console.is_interactive and console.file.isatty()):
        yield _Lines(console)
        return
    live = Live(
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with live:
        yield _LiveBar(live)


class _Lines:
    _every = LOG_EVERY

    def __init__(self, console: Console) -> None:
        self._console = console
        self._shown: Status | None = None

    def message(self, text: str) -> None:
        self._console.print(Text(log_text(text)), soft_wrap=True)

    def status(self, status: Status) -> None:
        # Time that runs backwards is the next comparison starting.
        if self._shown is None or not 0 <= status.elapsed - self._shown.elapsed < self._every:
            self._shown = status
            self._show(status)

    def _show(self, status: Status) -> None:
        self.message(_describe(status))


class _LiveBar(_Lines):
    _every = REDRAW_EVERY

    def __init__(self, live: Live) -> None:
        super().__init__(live.console)
        self._live = live

    def _show(self, status: Status) -> None:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(total=max(status.total, 1), completed=status.decided or 0, width=16)
        row.add_row(bar, Text(_describe(status)))
        self._live.update(row, refresh=True)


def _describe(status: Status) -> str:
    spent = format_duration(status.elapsed)
    if status.budget is not None:
        spent += f" of at most {format_duration(status.budget)}"
    cases = format_count(status.total, "case")
    if status.decided is not None:
        cases = f"{status.decided:,} of {cases} decided"
    return f"round {status.round}: {cases}, {spent}"
