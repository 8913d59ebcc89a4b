"""A bisection as the document that `changes` writes too, and its exit code."""

import math
from collections.abc import Iterator, Sequence
from statistics import median

from pairbench.project.git.ranges import parents
from pairbench.project.git.revisions import Repository
from pairbench.records.changes import Change, Changes, Commit
from pairbench.records.run import Case, Rule, Run, Side
from pairbench.records.settings import DEFAULT_THRESHOLD, Options
from pairbench.render.wording import units
from pairbench.stats.history.bisect import ConfirmedSpan
from pairbench.workflows.bisect.command import Bisection, Hunt
from pairbench.workflows.changes.search import ranked
from pairbench.workflows.comparison.exit_codes import exit_code

_WHY_A_RANGE = {
    "blocked": "the commits inside it cannot be measured",
    "spread": "no single commit inside it shows a change that can be told from noise",
    "stopped": "the search ended early; a larger --budget narrows it",
}
# Beyond this many, the cases that do not differ are counted and not listed.
_MOST_LISTED = 10


def as_changes(found: Bisection, repository: Repository, machine: str) -> Changes:
    cases = [case for run in found.ends for case in run.cases]
    changes = [
        _change(hunt.case, finding, found.commits, machine)
        for hunt in found.hunts
        for finding in hunt.findings
    ]
    return Changes(
        kind="bisect",
        changes=ranked(changes),
        commits=[
            Commit(hash=c.commit or "", date=c.date, subject=c.subject) for c in found.commits
        ],
        series=len(cases),
        threshold=min((case.threshold for case in cases), default=DEFAULT_THRESHOLD),
        confidence=Rule().confidence,
        notes=[
            *found.errors,
            *dict.fromkeys(note for run in found.ends for note in run.notes),
            *_ends_alike(cases, found),
            *(f"Stepped around: {why}" for _, why in sorted(found.passed_over.items())),
            *(note for hunt in found.hunts for note in _doubts(hunt, found)),
            *_merges(changes, repository),
        ],
    )


def bisect_exit_code(found: Bisection, options: Options) -> int:
    """A commit that cannot be measured counts only where it stands in the answer's way."""
    ends = Run(
        kind="bisect",
        cases=[case for run in found.ends for case in run.cases],
        state="interrupted" if found.interrupted else "finished",
        errors=found.errors,
        options=options,
    )
    kinds = {finding.kind for hunt in found.hunts for finding in hunt.findings}
    return exit_code(ends, incomplete="blocked" in kinds, doubtful=bool(kinds - {"commit"}))


def _change(case: Case, finding: ConfirmedSpan, commits: Sequence[Side], machine: str) -> Change:
    old, new = finding.span
    found = finding.estimate
    before = median(each.base for each in finding.evidence)
    change = Change(
        id=case.id,
        name=case.name,
        params=case.params,
        env=case.env,
        ratio=None,
        interval=None,
        commit=commits[old + 1 if finding.kind == "spread" else new].commit or "",
        commit_range=(commits[old].commit or "", commits[new].commit or ""),
        suspects=new - old,
        machine=machine,
        verdict="worse" if case.verdict == "worse" else "changed",
        shape="drift" if finding.kind == "spread" else "step",
        unit=case.unit,
        before=before,
    )
    if finding.by_difference:
        change.difference, change.difference_interval = found.center, (found.low, found.high)
        change.after = before + found.center
    else:
        change.ratio = math.exp(found.center)
        change.interval = (math.exp(found.low), math.exp(found.high))
        change.after = before * change.ratio
    return change


def _ends_alike(cases: Sequence[Case], found: Bisection) -> Iterator[str]:
    """Why a case was not searched."""
    left_out = [case for case in cases if case.verdict not in ("worse", "changed")]
    left_out.sort(key=lambda case: case.verdict in ("same", "untouched"))
    good, bad = found.commits[0].label, found.commits[-1].label
    for case in left_out[:_MOST_LISTED]:
        figures = ""
        if case.ratio and case.interval:
            ends = " to ".join(map(units.format_change, case.interval))
            figures = f" ({units.format_change(case.ratio)}, interval {ends})"
        limit = units.format_percent(case.threshold)
        said = {
            "same": f"does not differ by {limit} between {good} and {bad}{figures}",
            "untouched": f"is untouched between {good} and {bad}",
            "better": f"is better at {bad} than at {good}{figures}, not worse",
            "unsure": f"could not be shown to differ between {good} and {bad}{figures}",
        }.get(case.verdict, f"cannot be compared between {good} and {bad}")
        where = f" [{case.env}]" if len(found.ends) > 1 else ""
        yield f"{case.id}{where} {said}{f': {case.reason}' if case.reason else ''}."
    if rest := left_out[_MOST_LISTED:]:
        yield f"{units.format_count(len(rest), 'more case')} showed no slowdown between the ends."


def _doubts(hunt: Hunt, found: Bisection) -> Iterator[str]:
    for finding in hunt.findings:
        if why := _WHY_A_RANGE.get(finding.kind):
            old, new = (found.commits[position].label for position in finding.span)
            why = "the search was interrupted" if found.interrupted else why
            yield f"{hunt.case.id} is narrowed only to {old}..{new}, as {why}."
    if hunt.search.unexplained(hunt.findings):
        yield (
            f"{hunt.case.id} moved further between the ends than these commits explain; "
            "`pairbench history` over the range shows the rest."
        )


def _merges(changes: Sequence[Change], repository: Repository) -> Iterator[str]:
    for commit in dict.fromkeys(c.commit for c in changes if c.shape == "step"):
        first, *others = parents(repository, commit)
        for other in others:
            yield (
                f"{commit[:8]} is a merge. To search what it merged: --bad {other[:8]} "
                f"--good $(git merge-base {first[:8]} {other[:8]})"
            )
