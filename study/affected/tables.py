"""The study's tables, in Markdown."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from study.affected.records import Findings


def tables(projects: Sequence[Findings]) -> str:
    commits = (
        "Project|Cases|Commits|With the same builds|With a touched case|Cases measured|Traced again"
    )
    edits = "Project|Edits|Edits that moved a case|Cases moved|Cases measured|Moved but untouched"
    times = (
        "Project|Commits|asv continuous|--affected, traces kept|--affected, none kept"
        "|Plain gate, none kept|Confirmed but untouched"
    )
    return "\n\n".join(
        [
            _table(commits, (_commits(each) for each in projects if each.commits)),
            _table(edits, (_edits(each) for each in projects if each.edits)),
            _table(times, (_times(each) for each in projects if each.clocked and each.asv_seconds)),
        ]
    )


def _commits(found: Findings) -> list[object]:
    rows = found.commits
    total = sum(row.cases for row in rows)
    # The first commit that differs finds no trace at all.
    again = [row.traced for row in rows if not row.same_builds][1:]
    return [
        *(found.project, rows[-1].cases, len(rows)),
        sum(row.same_builds for row in rows),
        sum(row.measured > 0 for row in rows),
        f"{sum(row.measured for row in rows) / total:.1%}",
        f"{sum(again) / total:.1%}",
    ]


def _edits(found: Findings) -> list[object]:
    rows = found.edits
    total = sum(row.cases for row in rows)
    return [
        *(found.project, len(rows)),
        sum(row.moved > 0 for row in rows),
        f"{sum(row.moved for row in rows):,} of {total:,}",
        f"{sum(row.measured for row in rows):,}",
        sum(len(row.missed) for row in rows),
    ]


def _times(found: Findings) -> list[object]:
    rows, asv = found.clocked, fmean(found.asv_seconds)
    means = (fmean(getattr(row, gate) for row in rows) for gate in ("kept", "unkept", "plain"))
    return [
        *(found.project, len(rows), f"{asv:.0f} s"),
        *(f"{mean:.1f} s ({mean / asv:.2f})" for mean in means),
        sum(len(row.missed) for row in rows),
    ]


def _table(header: str, rows: Iterable[list[object]]) -> str:
    names = header.split("|")
    lines: list[Sequence[object]] = [names, ["---"] * len(names), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
