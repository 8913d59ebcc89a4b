"""A run as GitHub-flavoured Markdown, for a job summary or a comment."""

import re
from collections.abc import Iterator
from itertools import accumulate

from pairbench.records.run import Case, Run
from pairbench.records.standing import standing
from pairbench.render.wording import findings, summary
from pairbench.render.wording.alerts import alerts
from pairbench.render.wording.text import visible, visible_lines

#: GitHub refuses a comment of more than 65,536 characters. This leaves room for a bot's header.
MAX_BYTES = 64_000
_MAX_CELL = 500
_MAX_OUTPUT = 2_000
#: Notes, build errors, commands and tracebacks each get this at most, so the table has room.
_SHARE = MAX_BYTES // 6
#: Words and figures that mean nothing to Markdown, nor to GitHub's links, mentions and emoji.
_HARMLESS = re.compile(r"[(+-]?[^\W_]+(?:(?:['/-]|[.,](?=\d))[^\W_]+)*%?[).,;:]*|")


def render_markdown(run: Run) -> str:
    """Verdicts first and unchanged cases folded. To fit a comment, the latter are cut first."""
    cases = summary.by_attention(run.cases)
    quiet = [case for case in cases if summary.is_quiet(case, run)]
    notable = [case for case in cases if not summary.is_quiet(case, run)]
    for notable_rows, quiet_rows in _row_limits(len(notable), len(quiet)):
        page = _Page(run, notable_rows)
        text = "\n\n".join(page.blocks(notable, quiet, quiet_rows)) + "\n"
        if len(text.encode()) <= MAX_BYTES:
            break
    return text


def _row_limits(notable: int, quiet: int) -> Iterator[tuple[int, int]]:
    # No row is shorter than 32 bytes.
    most = MAX_BYTES // 32
    notable, quiet = min(notable, most), min(quiet, most)
    while notable or quiet:
        yield notable, quiet
        notable, quiet = (notable, quiet * 3 // 4) if quiet else (notable * 3 // 4, 0)
    yield 0, 0


class _Page:
    def __init__(self, run: Run, limit: int) -> None:
        self._run = run
        self._limit = limit
        self._environments = summary.environments(run)
        self._remarks = summary.Remarks(run)

    def blocks(self, notable: list[Case], quiet: list[Case], quiet_rows: int) -> Iterator[str]:
        run = self._run
        yield f"### pairbench: {summary.tally(run)}"
        yield from _within_share([f"> {prose(alert)}" for alert in alerts(run)])
        base, head = (code(summary.side_name(side)) for side in (run.base, run.head))
        only = self._environments[0] if len(self._environments) == 1 else ""
        where = f" in {code(only)}" if only else ""
        yield f"Base {base}, head {head}{where}. {summary.method(run)}."
        yield from _within_share([f"> {prose(note)}" for note in run.notes])
        yield from _within_share([_build_error(error) for error in run.errors])
        if found := findings.findings(run):
            lines = [f"- **{f.verdict}**: {code(f.place)}, {prose(f.text)}" for f in found]
            yield from (f"{findings.TITLE}:", "\n".join(_within_share(lines, "- ")))
        yield from self._table(notable, self._limit)
        yield from _details(notable[: self._limit])
        yield from (prose(line, _MAX_OUTPUT) for line in summary.on_the_change(run))
        if quiet:
            groups = summary.by_verdict(quiet).values()
            title = ", ".join(f"{len(each):,} {summary.label(each[0], run)}" for each in groups)
            measured = [case for case in quiet if case.verdict != "untouched"]
            yield _folded(title, *self._table(measured, quiet_rows)) if measured else f"{title}."
        if sinks := summary.time_sinks(run):
            yield _folded("Where the time went", "\n".join(f"- {prose(s)}" for s in sinks))

    def _table(self, cases: list[Case], limit: int) -> Iterator[str]:
        if shown := cases[:limit]:
            known = len(self._remarks.numbers)
            title = summary.change_title(shown).capitalize()
            header = f"| Verdict | Case | {title} | Interval | Base | Head |"
            yield "\n".join([header, "|---|---|--:|--:|--:|--:|", *map(self._row, shown)])
            # A remark that an earlier table met is already above.
            if remarks := list(self._remarks.numbers.items())[known:]:
                yield "\n".join(f"- \\[{number}\\] {prose(text)}" for text, number in remarks)
        if rest := len(cases) - len(shown):
            yield _left_out(rest)

    def _row(self, case: Case) -> str:
        verdict = summary.label(case, self._run)
        if standing(case, self._run) in ("blocking", "broken"):
            verdict = f"**{verdict}**"
        name = code(summary.case_name(case, with_env=len(self._environments) > 1))
        if marks := self._remarks.marks(case):
            name += " " + marks.replace("[", "\\[").replace("]", "\\]")
        if share := summary.own_share(case):
            name += f"<br>{prose(share)}"
        cells = [verdict, name, *map(prose, summary.figures(case))]
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _details(cases: list[Case]) -> Iterator[str]:
    if commands := summary.reproductions(cases):
        yield "To measure again:"
        yield _fenced("\n".join(_within_share(list(map(visible, commands)), "# ")), "sh")
    yield from _within_share([_traceback(failure) for failure in summary.failures(cases)])


def _traceback(failure: summary.Failure) -> str:
    first, *others = failure.cases
    more = f" and {len(others):,} more" if others else ""
    title = f"{code(first.id)}{more}, on {prose(failure.side)}:"
    return f"{title}\n\n{_output(visible_lines(failure.output))}"


def _build_error(error: str) -> str:
    first, *rest = visible_lines(error) or [""]
    return f"{prose(first)}\n\n{_output(rest)}" if rest else prose(first)


def _within_share(blocks: list[str], comment: str = "") -> list[str]:
    """As many as fit in one part's share of the page, and a line for the rest."""
    sizes = accumulate(len(block.encode()) + 2 for block in blocks)
    kept = [block for block, size in zip(blocks, sizes, strict=True) if size <= _SHARE]
    rest = len(blocks) - len(kept)
    return [*kept, comment + _left_out(rest)] if rest else kept


def _left_out(count: int) -> str:
    return f"{count:,} more did not fit in a comment; the run file has them all."


def _folded(title: str, *blocks: str) -> str:
    return "\n\n".join([f"<details><summary>{title}</summary>", *blocks, "</details>"])


def prose(text: str, limit: int = _MAX_CELL) -> str:
    """Any other word becomes code: a backslash would not stop GitHub from acting on @name or #1."""
    words = _clip(visible(text), limit).split(" ")
    return " ".join(word if _HARMLESS.fullmatch(word) else code(word) for word in words)


def code(text: str) -> str:
    text = _clip(visible(text)) or " "
    ticks = "`" * (_longest_ticks(text) + 1)
    padding = " " if len(ticks) > 1 else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def _output(lines: list[str]) -> str:
    text = "\n".join(lines)
    return _fenced(text if len(text) <= _MAX_OUTPUT else "..." + text[-_MAX_OUTPUT:], "text")


def _fenced(text: str, language: str) -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _clip(text: str, limit: int = _MAX_CELL) -> str:
    return text if len(text) <= limit else text[:limit] + "..."
