"""The page of the four studies, from whatever records exist."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median

from pairbench.files import write_atomically
from study.evidence import chart, findings
from study.evidence.findings import TOLERANCE, Pair, Tried
from study.evidence.listing import Listing
from study.evidence.plan import CACHES, LOADS, STUDIES
from study.trials import records
from study.trials.figures import Share, percent, provenance, share, table, typical, undecided, where
from study.trials.records import Outcome, Result, Trial
from study.trials.rivals import CHECK

# The targets were set before any measurement.
_OF_ASV = 0.05
_TARGETS = {
    "clean": "at most 2 in 100",
    "changes": "18 in 20",
    "alone": "95%",
    "affected": f"{_OF_ASV}",
}
_PAGE = """\
# The evidence

`python -m study.evidence` writes this page. `study/evidence/example.toml` gives the method.
pairbench ran with its defaults. Square brackets hold 95% intervals, which treat
runs and cases as independent.

{summary}

## Clean runs

A run fails if it calls a case `worse` or `failed`, or gives no result. Builds are cached. Times are
medians, without asv's installs. The tools ask different questions: pytest-benchmark checks
`{check}`, asv looks for a change of 10%, and pyperf for any significant one.

{clean}

## Published changes

A gate finds a change if it gives the right verdict on a case that the authors' figure covers and
that the long run confirms. The ratios are those of the covered case that moved most.

{changes}

## Paired against alone

Each case of those commits gives a ratio in each of its two gates. It changed if the long run moved
by the gate's threshold, with a 99% interval that excludes 1. A wide interval holds almost any
ratio, so agreement means little where the last column is large.

{alone}

## `--affected` over consecutive commits

A gate's time includes its builds and traces. asv measures the same cases, on a few of the commits.
A commit changes the package if it changes a file in the package's folder. The figure at the top is
a ratio of sums, so the longest suite decides most of it.

{affected}

{provenance}
"""


def publish(listing: Listing, file: Path) -> Path:
    """Beside the records, and under their name. Only the trials that the list plans count."""
    planned = {name: {trial for trial, _ in plan(listing)} for name, plan in STUDIES.items()}
    known = set().union(*planned.values())
    results = [result for result in records.read(file) if result.trial in known]
    tried = findings.tried(listing.changes, results)
    pairs = list(findings.pairs(tried))
    suites = [entry.project for entry in listing.affected]
    timed = findings.over_asv(results, where(results, part=CACHES), installs=False)
    page = file.with_name(f"{file.name.partition('.')[0]}.md")

    def picture(study: str, alt: str, shown: object, draw: Callable[[Path], None]) -> str:
        path = page.with_name(f"{page.stem}-{study}.png")
        path.unlink(missing_ok=True)
        if not shown:
            return ""
        draw(path)
        return f"![{alt}]({path.name})\n\n"

    changes = partial(chart.changes, tried)
    alone = partial(chart.agreement, pairs)
    affected = partial(chart.affected, results, suites, _OF_ASV)
    text = _PAGE.format(
        summary=_summary(planned, results, tried, pairs),
        check=CHECK,
        clean=_clean(listing, where(results, part="clean")),
        changes=picture("changes", "Each change", pairs, changes) + _changes(listing, tried),
        alone=picture("alone", "Each case", pairs, alone) + _agreement(tried, pairs),
        affected=picture("affected", "Each commit", timed, affected) + _affected(listing, results),
        provenance=provenance(results) if results else "",
    )
    write_atomically(page, text.rstrip() + "\n")
    return page


def _summary(
    planned: dict[str, set[Trial]], results: list[Result], tried: list[Tried], pairs: list[Pair]
) -> str:
    kept = where(results, part="kept")
    changing = [gate for gate in kept if gate.changes_package]
    whole, apart = (_over_asv(results, gates) for gates in (kept, changing))
    unconfirmed = sum(not each.confirmed for each in tried)
    found = str(share(all(each.found) for each in tried))
    if unconfirmed:
        found += f"; the long run does not confirm {unconfirmed}"
        found += f"; the gates agree with the authors on {sum(each.as_stated for each in tried)}"
    # A noisy long run has an interval that holds any ratio, so the strict count stands beside it.
    agreeing, close = share(pair.agrees for pair in pairs), sum(pair.close for pair in pairs)
    rows = {
        "clean": (
            "Clean gates that fail, half beside busy processes",
            findings.failed(where(results, part="clean", tool="pairbench")),
        ),
        "changes": ("Published changes found, both forward and reversed", found),
        "alone": (
            f"Ratios within {TOLERANCE:.0%} of the long run, or inside its interval",
            f"{agreeing}; {close} within {TOLERANCE:.0%}; its median interval is {_width(pairs)}"
            if pairs
            else "",
        ),
        "affected": (
            "Time of `--affected` with caches kept, over asv's without its installs",
            f"{whole}; {apart} where the package changed" if apart else whole,
        ),
    }

    def progress(study: str) -> str:
        own = [result for result in results if result.trial in planned[study]]
        broke = sum(result.broke for result in own)
        return f"{len(own) - broke} of {len(planned[study])}" + f"; {broke} broke" * bool(broke)

    return table(
        ["Study", "Figure", "Result", "Target", "Runs that exist"],
        ([f"`{name}`", *row, _TARGETS[name], progress(name)] for name, row in rows.items()),
    )


def _clean(listing: Listing, results: list[Result]) -> str:
    def cells(runs: list[Result]) -> list[str]:
        ours = where(runs, tool="pairbench")
        theirs = [run for run in runs if run.trial.tool != "pairbench" and not run.broke]
        failing = [_count(findings.failed(own)) for own in (ours, theirs)]
        return [failing[0], _count(undecided(ours)), _time(ours), failing[1], _time(theirs)]

    rows = [
        [f"{entry.project} ({project.known})", project.tool, load, *cells(runs)]
        for entry in listing.clean
        for project in [listing.projects[entry.project]]
        for load in LOADS
        if (runs := where(results, suite=entry.project, load=load))
    ]
    header = ["Suite", "Own tool", "Machine", "Gates that fail", "Cases undecided", "A gate's time"]
    total = [["all", "", "", *cells(results)]] if rows else []
    return table([*header, "Own tool's runs that fail", "Its time"], rows + total)


def _changes(listing: Listing, tried: list[Tried]) -> str:
    def said(outcome: Outcome | None) -> str:
        if not outcome:
            return "no result"
        return f"`{outcome.verdict}`" + (f" {outcome.ratio:.3g}" if outcome.ratio else "")

    def row(each: Tried) -> list[str]:
        change, project = each.change, listing.projects[each.change.project]
        commit = f"[{change.commit[:8]}]({project.url}/commit/{change.commit})"
        linked = change.source.startswith("https://")
        forward, back = each.found
        shown = each.seen_in([each.lead or ""])
        hit = "yes" if all(shown) else "yes, in another case"
        missed = "only forward" if forward else "only reversed" if back else "no"
        return [
            f"{change.project} ({project.known}) {commit}",
            f"[{change.stated}]({change.source})" if linked else change.stated,
            *(said(run.get(each.lead or "")) for run in (each.alone, each.forward, each.reversed)),
            hit if forward and back else missed if each.confirmed else "not confirmed",
        ]

    header = ["Commit", "The authors state", "Alone", "Gate", "Reversed", "Found"]
    return table(header, map(row, tried))


def _agreement(tried: list[Tried], pairs: list[Pair]) -> str:
    def row(label: str, changed: bool) -> list[object]:
        own = [pair for pair in pairs if pair.changed == changed]
        cases = sum((o.verdict != "same") == changed for e in tried for o in e.alone.values())
        return [
            f"{cases} {label}",
            share(pair.close for pair in own),
            share(pair.agrees for pair in own),
            share(pair.holds_truth for pair in own),
            _width(own) if own else "",
        ]

    header = ["Cases", f"Ratios within {TOLERANCE:.0%}", "or inside the long run's interval"]
    header += ["or with the long run inside their own", "The long run's median interval"]
    return table(header, [row("changed", True), row("did not", False)] if pairs else [])


def _width(pairs: list[Pair]) -> str:
    intervals = (pair.alone_interval for pair in pairs)
    return f"±{percent(median((high / low) ** 0.5 - 1 for low, high in intervals))}"


def _affected(listing: Listing, results: list[Result]) -> str:
    def row(suite: str, changed: bool, gates: list[Result]) -> list[str]:
        theirs = findings.asv_seconds(results, suite)
        cells = [
            f"{suite} ({listing.projects[suite].known})",
            "change the package" if changed else "do not",
            f"{theirs:.0f} s" if theirs else "",
        ]
        for caches in CACHES:
            own = where(gates, part=caches)
            both = f"{_over_asv(results, own)} ({_over_asv(results, own, installs=True)})"
            mean = f"{fmean(gate.seconds for gate in own):.1f} s ({len(own)})" if own else ""
            builds = f"{fmean(gate.cost.get('building', 0) for gate in own):.1f} s" if own else ""
            cells += [mean, builds, both if own and theirs else ""]
        return cells

    whole = [gate for gate in where(results, part=CACHES) if not gate.broke]
    parts = ["Of that, building", "Over asv's (with its installs)"]
    return table(
        ["Project", "Commits that", "asv", "Kept: mean (commits)", *parts, "Cold", *parts],
        (
            row(entry.project, changed, gates)
            for entry in listing.affected
            for own in [where(whole, suite=entry.project)]
            for changed in (True, False)
            if (gates := [gate for gate in own if gate.changes_package == changed])
        ),
    )


def _over_asv(results: list[Result], gates: list[Result], installs: bool = False) -> str:
    ratio = findings.over_asv(results, gates, installs)
    return f"{ratio:.2g}" if ratio else ""


def _count(part: Share) -> str:
    return f"{part.hits}/{part.total}" if part.total else ""


def _time(runs: Sequence[Result]) -> str:
    whole = [run for run in runs if not run.broke]
    return f"{typical(whole):.0f} s" if whole else ""
