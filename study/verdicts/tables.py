"""The figures as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import median

from study.verdicts.figures import Figures, Observed, Share
from study.verdicts.subject import SIZES

_SUITES = {"many": "quick cases", "slow": "cases whose call takes about 1 s"}


def condition(neighbour: bool) -> str:
    return "with a bursty neighbour" if neighbour else "the machine as it is"


def render(found: Figures, machine: str) -> str:
    fine = found.fine
    blocks = [
        "# pairbench, asv and pyperf on commits with known effects",
        f"Written by `make study` on {machine}. [docs/study.md](../../docs/study.md) has the "
        "method. Brackets hold 95% intervals.",
        "![Slowdowns caught, false alarms and wall time of each tool](verdicts.png)",
    ]
    for neighbour in (False, True):
        tools = [each for each in found.observed if each.neighbour == neighbour]
        blocks += [f"## Observed: {condition(neighbour)}", _observed(tools)]
    blocks += [
        "## Observed: a 1% slowdown in one case of ten, at `--threshold 0.5%`",
        f"Caught: {_share(fine.caught)}. Missed: {', '.join(fine.missed) or 'none'}. "
        f"Unchanged cases called `worse`: {_share(fine.others_flagged)}. "
        f"A run took {fine.median_seconds:.0f} s, and at most {fine.most_seconds:.0f} s.",
        "## Observed: large suites and long calls, on a clean commit",
        _table(
            ["Suite", "Tool", "Wall time", "Own memory", "Worse", "Unsure"],
            (
                [
                    f"{each.cases:,} {_SUITES[each.suite]}",
                    each.tool,
                    f"{each.seconds:.0f} s",
                    f"{each.memory / 1e6:.0f} MB" if each.memory else "",
                    str(each.worse),
                    str(each.unsure) if each.tool == "pairbench" else "",
                ]
                for each in found.timings
            ),
        ),
        "## Resampled: pairbench's rule on the rounds of its clean runs",
        _table(
            ["Rounds from", "Cases", "Added to each", "Runs with any `worse`", "Cases `worse`"],
            (
                [
                    condition(each.neighbour),
                    f"{each.cases:,}",
                    f"{each.shift}%",
                    _share(each.runs),
                    _share(each.flagged),
                ]
                for each in found.resampled
            ),
        ),
    ]
    return "\n\n".join(blocks) + "\n"


def _observed(tools: Sequence[Observed]) -> str:
    rows = [["Clean runs with any `worse`", *(_share(each.false_alarms) for each in tools)]]
    rows += [["Unchanged cases called `worse`", *(_share(each.caught[0]) for each in tools)]]
    rows += [
        [f"{size}% called `worse`", *(_share(t.caught[size]) for t in tools)] for size in SIZES
    ]
    rows += [
        [
            "Clean cases left `unsure`",
            *(_share(t.unsure) if t.covered.total else "" for t in tools),
        ],
        ["Intervals that hold the planted ratio", *(_share(each.covered) for each in tools)],
        ["Clean run: median (range)", *(_seconds(each.seconds) for each in tools)],
    ]
    return _table(["", *(each.tool for each in tools)], rows)


def _share(share: Share) -> str:
    if not share.total:
        return ""
    return f"{share.hits:,}/{share.total:,} [{_percent(share.low)}, {_percent(share.high)}]"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.3g}%" if fraction >= 0.1 else f"{100 * fraction:.2g}%"


def _seconds(seconds: Sequence[float]) -> str:
    return f"{median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})" if seconds else ""


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
