"""A run on a terminal, or in a CI log."""

import os
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from pairbench.records.run import Case, Run, Verdict
from pairbench.records.standing import is_lost_on_head
from pairbench.render.wording import findings, summary
from pairbench.render.wording.alerts import alerts
from pairbench.render.wording.text import log_line, visible, visible_lines

STYLES: dict[Verdict, str] = {
    "worse": "bold red",
    "failed": "bold red",
    "unmeasured": "yellow",
    "unsure": "yellow",
    "changed": "yellow",
    "gone": "yellow",
    "better": "bold green",
    "new": "cyan",
    "skipped": "dim",
    "same": "dim",
    "untouched": "dim",
}
#: About a screenful. Cases that are `worse` or `failed` are listed however many they are.
MAX_ROWS = 60
MAX_TRACEBACKS = 10
_UNLIMITED = 10_000


class View(NamedTuple):
    """What to show, for callers that follow another tool's flags."""

    #: Whether to list `same` and `skipped` cases. None lists them while they are few.
    unchanged: bool | None = None
    #: Keep the run's order within each verdict, rather than the largest change first.
    in_order: bool = False


def open_console() -> Console:
    """Standard output. A log has no right margin, so there each case keeps to one line."""
    console = Console()
    if not console.file.isatty() and "COLUMNS" not in os.environ:
        console.width = _UNLIMITED
    return console


def print_run(run: Run, console: Console | None = None, view: View | None = None) -> None:
    """The table leads with what needs attention, and the tally comes last, where the eye lands."""
    _RunPrinter(run, console or open_console(), view or View()).print()


class _RunPrinter:
    def __init__(self, run: Run, console: Console, view: View) -> None:
        self._run = run
        self._console = console
        self._view = view
        self._environments = summary.environments(run)
        self._remarks = summary.Remarks(run)

    def print(self) -> None:
        run = self._run
        listed, left_out = self._choose()
        for alert in alerts(run):
            self._line(alert, "bold yellow", wrap=True)
        self._heading()
        self._findings()
        self._table(listed)
        for line in left_out:
            self._line(line, "dim")
        self._section(None, [f"[{n}] {text}" for text, n in self._remarks.numbers.items()])
        self._tracebacks(listed)
        for error in run.errors:
            first, *rest = visible_lines(error) or [""]
            self._output(first, rest)
        self._section("To measure again:", summary.reproductions(listed), wrap=False)
        self._section("Where the time went:", summary.time_sinks(run))
        self._section(None, [*run.notes, *summary.on_the_change(run)])
        self._console.print()
        self._line(summary.method(run), "dim", wrap=True)
        self._line(summary.tally(run), self._style(listed[0]) if listed else "", wrap=True)

    def _choose(self) -> tuple[list[Case], list[str]]:
        """The cases that get a row, and a line for each verdict that has more."""
        listed: list[Case] = []
        left_out = []
        groups = summary.by_verdict(self._run.cases)
        for verdict, cases in sorted(groups.items(), key=lambda group: self._is_ran(group[1][0])):
            if self._view.in_order:
                cases = [case for case in self._run.cases if case.verdict == verdict]
            label = summary.label(cases[0], self._run)
            if verdict in ("worse", "failed") or self._view.unchanged:
                shown = cases
            elif label not in summary.QUIET:
                shown = cases[:MAX_ROWS]
            elif self._view.unchanged is None and label != "untouched" and len(cases) <= MAX_ROWS:
                shown = cases
            else:
                shown = [c for c in cases if c.notes or not summary.is_quiet(c, self._run)]
                shown = shown[:MAX_ROWS]
            listed += shown
            if rest := len(cases) - len(shown):
                left_out.append(f"Not listed: {rest:,} {'more ' if shown else ''}{label}")
        return listed, left_out

    def _is_ran(self, case: Case) -> bool:
        return summary.label(case, self._run) == "ran"

    def _style(self, case: Case) -> str:
        if is_lost_on_head(case, self._run):
            return STYLES["gone"]
        return "green" if self._is_ran(case) else STYLES[case.verdict]

    def _heading(self) -> None:
        run = self._run
        self._line(f"base: {summary.side_name(run.base)}", "bold")
        self._line(f"head: {summary.side_name(run.head)}", "bold")
        if len(self._environments) == 1 and self._environments[0]:
            self._line(f"env:  {self._environments[0]}", "dim")
        if run.cases:
            self._console.print()

    def _findings(self) -> None:
        if found := findings.findings(self._run):
            self._line(f"{findings.TITLE}:", "bold")
            for verdict, place, text in found[:MAX_ROWS]:
                self._line(f"  {verdict:<6} {place}, {text}", STYLES[verdict])
            self._console.print()

    def _table(self, cases: list[Case]) -> None:
        """Ids are never cut: where they do not fit beside the figures, they go above them."""
        if not cases:
            return
        header, *rows = self._figure_lines(cases)
        names = [self._name(case, self._remarks.marks(case)) for case in cases]
        margin = max(len("verdict"), *(len(case.verdict) for case in cases)) + 2
        figures_width = Segment.get_line_length(header)
        beside = margin + figures_width + 2 + max(map(cell_len, names)) <= self._console.width
        self._row(Text("verdict".ljust(margin), "bold"), header, "  case" if beside else "", "bold")
        for case, name, figures in zip(cases, names, rows, strict=True):
            verdict = Text(summary.label(case, self._run).ljust(margin), self._style(case))
            if beside:
                self._row(verdict, figures, f"  {name}")
            else:
                self._row(verdict, [], name)
                if any(segment.text.strip() for segment in figures):
                    self._row(Text(" " * margin), figures, "")
            if share := summary.own_share(case):
                self._line(" " * margin + share, "dim")

    def _figure_lines(self, cases: list[Case]) -> list[list[Segment]]:
        table = Table(box=None, pad_edge=False, header_style="bold")
        for title in (summary.change_title(cases), "interval", "base", "head"):
            table.add_column(title, justify="right", no_wrap=True)
        for case in cases:
            change, interval, base, head = map(log_line, summary.figures(case))
            stress = STYLES[case.verdict] if case.verdict in ("worse", "better") else ""
            table.add_row(Text(change, stress), Text(interval, "dim"), Text(base), Text(head))
        options = self._console.options.update_width(_UNLIMITED)
        return self._console.render_lines(table, options, pad=False)

    def _row(self, start: Text, figures: list[Segment], end: str, style: str = "") -> None:
        console = self._console
        last = Segment(end, console.get_style(style) if style else None)
        label = Segment(start.plain, console.get_style(start.style or "none"))
        console.print(Segments([label, *figures, last, Segment.line()]), crop=False)

    def _name(self, case: Case, marks: str = "") -> str:
        name = summary.case_name(case, with_env=len(self._environments) > 1)
        return log_line(f"{name} {marks}" if marks else name)

    def _tracebacks(self, cases: list[Case]) -> None:
        failures = summary.failures(cases)
        for side, output, (first, *others) in failures[:MAX_TRACEBACKS]:
            more = f" and {len(others):,} more" if others else ""
            self._output(f"{self._name(first)}{more}, on {side}:", visible_lines(output))
        if rest := failures[MAX_TRACEBACKS:]:
            self._section(None, [f"{len(rest):,} more tracebacks are in the run file (--json)."])

    def _output(self, title: str, lines: list[str]) -> None:
        self._console.print()
        self._line(title, "bold")
        for line in lines:
            self._line(f"  {line}")

    def _section(self, title: str | None, lines: list[str], wrap: bool = True) -> None:
        if not lines:
            return
        self._console.print()
        if title:
            self._line(title, "bold")
        for line in lines:
            self._line(f"  {line}" if title else line, wrap=wrap)

    def _line(self, text: str, style: str = "", wrap: bool = False) -> None:
        # Wrapped before it is made safe, as a break could bring `::` to the start of a line.
        lines = Text(visible(text)).wrap(self._console, self._console.width) if wrap else None
        for line in [text] if lines is None else [piece.plain.rstrip() for piece in lines]:
            self._console.print(Text(log_line(line), style), soft_wrap=True)
