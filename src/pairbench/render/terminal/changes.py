"""The changes in a history on a terminal: by commit, the largest first."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from pairbench.records.changes import Change, Changes, MethodChange, RunnerChange
from pairbench.render.terminal.run import STYLES, open_console
from pairbench.render.wording import units
from pairbench.render.wording.text import log_line

#: Enough to see what a commit did; --json and the report have every row.
MAX_ROWS_OF_A_COMMIT = 12
MAX_COMMITS = 40
_METHOD_NAMES = 3
#: The year 9999 in milliseconds, beyond which Python has no dates.
_LAST_DATE = 253_402_300_799_000


def print_changes(changes: Changes, console: Console | None = None) -> None:
    """Changes of the whole suite lead, and the tally comes last, where the eye lands."""
    _Printer(changes, console or open_console()).print()


class _Printer:
    def __init__(self, changes: Changes, console: Console) -> None:
        self._found = changes
        self._console = console
        self._commits = {commit.hash: commit for commit in changes.commits}
        self._positions = {commit.hash: i for i, commit in enumerate(changes.commits)}
        listed = [*changes.changes, *changes.unconfirmed]
        places: list[Change | RunnerChange | MethodChange] = [
            *listed,
            *changes.runner_changes,
            *changes.method_changes,
        ]
        self._machines = {each.machine for each in places}
        self._environments = {each.env for each in places}
        columns = zip(*map(_cells, listed), strict=True)
        self._widths = [max(map(cell_len, column)) for column in columns]

    def print(self) -> None:
        found = self._found
        for runner in found.runner_changes:
            self._runner(runner)
        self._groups(found.changes)
        if found.unconfirmed:
            self._line("Only the newest result shows these, so they may be outliers:", "bold")
            self._groups(found.unconfirmed)
        self._methods(found.method_changes)
        for note in found.notes:
            self._line(note, "dim", wrap=True)
        self._line(self._tally(), "bold", wrap=True)

    def _runner(self, runner: RunnerChange) -> None:
        what = "The runner changed" if runner.certain else "The whole suite moved"
        moved = f"{units.format_change(runner.ratio)} in {units.format_count(runner.cases, 'case')}"
        self._line(self._heading(runner.commit), "bold")
        style = (
            "cyan" if runner.certain else STYLES["worse" if (runner.ratio or 1) > 1 else "better"]
        )
        self._line(f"  {what}: {moved}{self._where(runner)}", style)
        self._line(f"  {runner.evidence[:1].upper()}{runner.evidence[1:]}.", wrap=True)
        if not runner.certain:
            base, head = (commit[:8] for commit in runner.commit_range)
            self._line(f"  To find out: pairbench gate --base {base} --head {head}")
        self._console.print()

    def _groups(self, changes: Sequence[Change]) -> None:
        groups = [list(group) for _, group in groupby(changes, lambda change: change.commit)]
        for group in groups[:MAX_COMMITS]:
            wide = "  (most of the suite)" if any(change.suite_wide for change in group) else ""
            self._line(self._heading(group[0].commit) + wide, "bold")
            for change in group[:MAX_ROWS_OF_A_COMMIT]:
                self._row(change)
            if rest := group[MAX_ROWS_OF_A_COMMIT:]:
                self._line(f"  and {len(rest):,} more: {_verdicts(rest)}", "dim")
            self._console.print()
        if rest := [change for group in groups[MAX_COMMITS:] for change in group]:
            more = units.format_count(len(rest), "smaller change")
            self._line(f"Not listed: {more}. --json has them all.", "dim")
            self._console.print()

    def _row(self, change: Change) -> None:
        """Ids are never cut: where one does not fit beside its figures, it goes above them."""
        verdict, size, interval, levels = (
            " " * (width - cell_len(cell)) + cell if i else cell.ljust(width)
            for i, (cell, width) in enumerate(zip(_cells(change), self._widths, strict=True))
        )
        name = Text(log_line(change.id + self._where(change)))
        remarks = Text("".join(f"; {remark}" for remark in self._remarks(change))[2:], "dim")
        lead = Text.assemble("  ", (f"{verdict}  {size}", STYLES[change.verdict]), "  ")
        figures = Text.assemble((interval, "dim"), "  ", levels)
        lines = [Text.assemble(lead, figures, "  ", name, "  ", remarks)]
        if lines[0].cell_len > self._console.width:
            lines = [lead + name, Text.assemble(" " * lead.cell_len, figures, "  ", remarks)]
        for line in lines:
            line.rstrip()
            self._console.print(line, soft_wrap=True)

    def _remarks(self, change: Change) -> list[str]:
        old, new = change.commit_range
        span = f"{old[:8]}..{new[:8]}"
        apart = self._positions.get(new, 0) - self._positions.get(old, 0)
        remarks = []
        if change.shape == "drift":
            remarks.append(f"drift over {span}")
        elif apart > 1:
            remarks.append(f"one of {apart} in {span}")
        if change.recovered_at:
            remarks.append(f"undone at {change.recovered_at[:8]}")
        return [log_line(remark) for remark in remarks]

    def _methods(self, changes: Sequence[MethodChange]) -> None:
        if not changes:
            return
        groups: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for change in sorted(changes, key=lambda change: self._positions.get(change.commit, 0)):
            groups[change.commit, change.cause][change.name] = None
        self._line("Changes of method, across which nothing is compared:", "bold")
        for (commit, cause), names in list(groups.items())[-MAX_COMMITS:]:
            shown = ", ".join(list(names)[:_METHOD_NAMES])
            more = f" and {len(names) - _METHOD_NAMES:,} more" if len(names) > _METHOD_NAMES else ""
            self._line(f"  {commit[:8]}  new {cause}: {shown}{more}")
        if len(groups) > MAX_COMMITS:
            self._line(f"  and {len(groups) - MAX_COMMITS:,} earlier ones", "dim")
        self._console.print()

    def _heading(self, commit: str) -> str:
        words = [commit[:8]]
        if known := self._commits.get(commit):
            if known.date is not None and 0 <= known.date <= _LAST_DATE:
                words.append(f"{datetime.fromtimestamp(known.date / 1000, UTC):%Y-%m-%d}")
            words += [f"({', '.join(known.tags)})"] if known.tags else []
            words += [known.subject] if known.subject else []
        return "  ".join(words)

    def _where(self, change: Change | RunnerChange) -> str:
        words = [change.machine] * (len(self._machines) > 1)
        words += [change.env] * (len(self._environments) > 1)
        return f" [{', '.join(words)}]" if words else ""

    def _tally(self) -> str:
        found = self._found
        limit = units.format_percent(found.threshold)
        searched = (
            f"{found.series:,} series over {units.format_count(len(found.commits), 'commit')}"
        )
        if found.changes:
            tally = (
                f"{units.format_count(len(found.changes), 'change')} of {limit} or more in "
                f"{searched}: {_verdicts(found.changes)}. "
                f"Intervals and ranges are at {found.confidence:.0%}."
            )
        else:
            other = " in single cases" if found.runner_changes else ""
            tally = f"No change of {limit} or more{other} was found in {searched}."
        if doubtful := sum(not runner.certain for runner in found.runner_changes):
            tally += (
                f" The whole suite moved at {units.format_count(doubtful, 'commit')}; see above."
            )
        return tally

    def _line(self, text: str, style: str = "", wrap: bool = False) -> None:
        self._console.print(Text(log_line(text), style), soft_wrap=not wrap)


def _cells(change: Change) -> list[str]:
    """The verdict, the size, its interval and the two levels."""
    if change.ratio is not None:
        size = units.format_change(change.ratio)
        ends = [units.format_change(end) for end in change.interval or ()]
    else:
        size = units.format_difference(change.difference, change.unit)
        ends = [
            units.format_difference(end, change.unit) for end in change.difference_interval or ()
        ]
    before, after = units.format_values(change.before, change.after, change.unit)
    cells = [change.verdict, size, f"[{', '.join(ends)}]" if ends else "", f"{before} -> {after}"]
    return [log_line(cell) for cell in cells]


def _verdicts(changes: Sequence[Change]) -> str:
    counts: Counter[str] = Counter(change.verdict for change in changes)
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in STYLES if verdict in counts)
