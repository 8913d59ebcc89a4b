"""The study's tables, in Markdown."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from pairbench.records.settings import DEFAULT_THRESHOLD
from study.affected.records import MOST_BYTE_CODES, Clocked, Findings

_PAGE = """# What `--affected` saves and misses

`python -m study.affected tables` writes this page from the records in `affected/`. The
consecutive commits of packaging and rich were replayed with the present analysis. All other figures
are from eb0bb81, which ran nothing where only files outside the build differed.

## The projects

Each project is measured with the listed modules of its own asv suite, as they stand at the newest
commit. Its config is replaced by one that names a single Python, uses `virtualenv`, builds only the
wheel, and has a `build_cache_size` of 100. To save time, networkx's modules are copied to a folder
of their own, which both tools run, and NumPy, SciPy and pandas are not installed for it.

{projects}

## Consecutive commits

`python -m study.affected commits CONFIG -b PATTERN` compares each of the last commits on the
first-parent line with its parent, and keeps the traces from one to the next. "Traced again" leaves
out the first tracing.

{commits}

## Seeded edits

`python -m study.affected edits CONFIG -b PATTERN --edits N --seed S` makes one random edit at a
time to the newest build. Three in four go to files that the benchmarks run. A case has moved if one
call executes {threshold:.0%} more or fewer byte codes, or begins to fail. The counter shares no
code with the tracer, and only the analysis decides: no case is promoted for its time.
Of the selected cases, those whose call executes over {most:,} byte codes are left out.

{edits}

## Times

`python -m study.affected times CONFIG -b PATTERN --every N --plain-every M` times `gate --affected`
on every commit, with the builds cached and the traces kept. The figures are means, with their share
of asv's time in brackets. asv is run once, on the newest commit, and its installing of the project
is not counted.

Of the commits whose builds differ, every Nth from a random start is timed again with no trace kept,
and the mean extra time is added to each of them. Every Mth also gets the plain gate. The last
column counts the cases that it twice calls `worse` or `better`, but that are `untouched` with the
flag. N was 7 and M was 19 for networkx, and they were 5 and 13 for the others.

{times}
"""


def tables(projects: Sequence[Findings]) -> str:
    return _PAGE.format(
        most=MOST_BYTE_CODES,
        threshold=DEFAULT_THRESHOLD,
        projects=_table(
            "Project|Newest commit|Python|Modules of the suite", map(_project, projects)
        ),
        commits=_part(
            "commits",
            "Cases|Commits|With the same builds|With a touched case|Cases measured|Traced again",
            [(each, _commits(each)) for each in projects if each.commits],
        ),
        edits=_part(
            "edits",
            "Cases|Seed|Edits|Edits that moved a case|Cases moved|Cases measured"
            "|Moved but untouched",
            [(each, _edits(each)) for each in projects if each.edits],
        ),
        times=_part(
            "times",
            "Cases|Commits|`asv continuous`|Traces kept|No trace kept|Plain gates|Plain gate"
            "|Confirmed but untouched",
            [(each, _times(each)) for each in projects if each.clocked],
        ),
    )


def _part(name: str, header: str, rows: list[tuple[Findings, list[object]]]) -> str:
    """The patterns stand under the table, since they may hold its separator."""
    if not rows:
        return "This part has not been recorded."
    table = _table(f"Project|{header}", ([found.project, *row] for found, row in rows))
    chosen = (f"- {found.project} runs {_selected(found.patterns[name])}." for found, _ in rows)
    return "\n".join([table, "", *chosen])


def _selected(patterns: list[str]) -> str:
    flags = " ".join(f"-b '{pattern}'" for pattern in patterns)
    return f"the cases that `{flags}` selects" if patterns else "all cases of those modules"


def _project(found: Findings) -> list[object]:
    modules = ", ".join(f"`{module}`" for module in found.modules)
    return [found.project, found.head, found.python, modules]


def _commits(found: Findings) -> list[object]:
    rows = found.commits
    total = sum(row.cases for row in rows)
    # The first commit that differs finds no trace at all.
    again = [row.traced for row in rows if not row.same_builds][1:]
    return [
        *(rows[-1].cases, len(rows)),
        sum(row.same_builds for row in rows),
        sum(row.measured > 0 for row in rows),
        f"{sum(row.measured for row in rows) / total:.1%}",
        f"{sum(again) / total:.1%}",
    ]


def _edits(found: Findings) -> list[object]:
    rows = found.edits
    total = sum(row.cases for row in rows)
    return [
        *(rows[-1].cases, found.edits_seed, len(rows)),
        sum(row.moved > 0 for row in rows),
        f"{sum(row.moved for row in rows):,} of {total:,}",
        f"{sum(row.measured for row in rows):,}",
        sum(len(row.missed) for row in rows),
    ]


def _times(found: Findings) -> list[object]:
    rows, asv = found.clocked, fmean(found.asv_seconds)
    plain = [row.plain for row in rows if row.plain is not None]

    def mean(seconds: list[float]) -> str:
        return f"{fmean(seconds):.1f} s ({fmean(seconds) / asv:.3f})" if seconds else "not run"

    return [
        *(rows[-1].cases, len(rows), f"{asv:.0f} s"),
        *(mean([row.kept for row in rows]), mean(_unkept(rows))),
        *(len(plain), mean(plain)),
        sum(len(row.missed) for row in rows),
    ]


def _unkept(rows: list[Clocked]) -> list[float]:
    """Each commit's time with traces, plus what their loss cost the sample on average."""
    extra = [row.unkept - row.kept for row in rows if row.unkept is not None]
    # A gate whose builds are the same reads no trace.
    return [row.kept + (0 if row.same_builds else fmean(extra)) for row in rows] if extra else []


def _table(header: str, rows: Iterable[list[object]]) -> str:
    names = header.split("|")
    lines: list[Sequence[object]] = [names, ["---"] * len(names), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
