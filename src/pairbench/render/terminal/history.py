"""What one call of `history` found, commit by commit."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from pairbench.records.anchored import CommitPoints, HistoryRun
from pairbench.render.terminal.run import MAX_ROWS
from pairbench.render.wording.text import log_line, visible_lines
from pairbench.render.wording.units import format_count, format_duration

_STATES = ("measured", "untouched", "skipped", "failed", "unbuilt", "unmeasured")


def print_history(run: HistoryRun, console: Console) -> None:
    def line(text: str, style: str = "") -> None:
        console.print(Text(log_line(text), style), soft_wrap=True)

    new = [commit for commit in run.commits if commit.new] + run.refined
    tallies = [_tally(commit) for commit in new]
    width = max(map(len, tallies), default=0)
    for commit, tally in zip(new, tallies, strict=True):
        troubled = any(point.state in ("failed", "unbuilt", "unmeasured") for point in commit.cases)
        row = f"{commit.commit.label}  {tally:{width}}  {commit.commit.subject or ''}"
        line(row, "red" if troubled else "")
    failures = [(c.commit, point) for c in new for point in c.cases if point.state == "failed"]
    for side, point in failures[:MAX_ROWS]:
        line(f"{point.id} failed at {side.label}: {point.reason}", "red")
    if rest := failures[MAX_ROWS:]:
        line(f"{len(rest):,} more failures are in the run file (--json).")
    for error in run.errors:
        first, *output = visible_lines(error) or [""]
        line(first, "bold")
        for text in output:
            line(f"  {text}")
    for note in (*run.notes, _closing(run, len({each.commit.commit for each in new}))):
        line(note)


def _tally(commit: CommitPoints) -> str:
    counts: Counter[str] = Counter(point.state for point in commit.cases)
    if counts.keys() <= {"unbuilt"}:
        return "did not build"
    return ", ".join(f"{counts[state]:,} {state}" for state in _STATES if state in counts)


def _closing(run: HistoryRun, new: int) -> str:
    states = [(each.new, {point.state for point in each.cases}) for each in run.commits]
    stored = [found for is_new, found in states if not is_new and found - {"unmeasured"}]
    parts = [f"{format_count(new, 'new commit')} in {format_duration(run.elapsed)} of measuring"]
    if stored:
        parts.append(f"{len(stored):,} stored before")
    if broken := sum(bool(found & {"failed", "unbuilt"}) for _, found in states):
        parts.append(f"{broken:,} with failures, which --retry tries again")
    if left := sum("unmeasured" in found for _, found in states):
        parts.append(f"{left:,} left for the next call")
    return "; ".join(parts) + "."
