"""What `bisect` found, on a terminal."""

from rich.console import Console
from rich.text import Text

from pairbench.records.changes import Changes
from pairbench.render.terminal.changes import print_changes
from pairbench.render.wording.text import log_text


def print_bisection(changes: Changes, console: Console) -> None:
    """Without a change the notes are the answer, and no commit between the ends was looked at."""
    if changes.changes:
        print_changes(changes, console)
        return
    for note in changes.notes:
        console.print(Text(log_text(note)), soft_wrap=True)
    console.print(
        "No slowdown was shown between the two ends, so nothing was searched.", style="bold"
    )
