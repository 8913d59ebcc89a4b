"""A run in a few words, and where it was measured."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pairbench.records.run import Case, Run
from pairbench.records.standing import Conclusion, is_lost_on_head
from pairbench.render.wording import summary, units
from pairbench.render.wording.alerts import decided_nothing
from pairbench.render.wording.scaling import bare_label

Facts = list[tuple[str, str]]

_LOST = "lost"
_PHRASES = {
    "worse": "got worse",
    "failed": "failed",
    "unmeasured": "went unmeasured",
    _LOST: "had no value on head",
    "better": "got better",
    "unsure": "stayed unsure",
    "changed": "changed",
    "gone": "went missing",
}
_MOST_PHRASES = 4
_KINDS = {"pyperf": "Two pyperf files, not paired"}


class SideLabels(NamedTuple):
    base: str
    head: str


def run_label(run: Run) -> str:
    kind = _KINDS.get(run.kind, f"pairbench {run.kind}")
    return f"{kind} · {run.started[:16].replace('T', ' ')} UTC" if run.started else kind


def conclusion_text(conclusion: Conclusion) -> str:
    """As in "Did not pass (exit code 1): 2 cases are worse."."""
    ending = f"Did not pass (exit code {conclusion.code:d})" if conclusion.code else "Passed"
    return f"{ending}: {conclusion.reason}."


def headline(run: Run) -> str:
    """As in "2 cases got worse, 1 failed, 3 got better"."""
    counts = Counter(_LOST if is_lost_on_head(c, run) else summary.label(c, run) for c in run.cases)
    found = [(counts[label], phrase) for label, phrase in _PHRASES.items() if counts[label]]
    if not found:
        return "A build failed" if run.errors else _quiet_headline(counts)
    if run.kind == "pairs":
        # The gain is the point there, and some losses are expected.
        found.sort(key=lambda entry: entry[1] != _PHRASES["better"])
    text = count_cases(found[:_MOST_PHRASES])
    text = f"Nothing was decided: {text}" if decided_nothing(run) else text
    return text if run.paired else f"{text} (not paired)"


def _quiet_headline(counts: Counter[str]) -> str:
    untouched = f", {counts['untouched']:,} untouched" if counts["untouched"] else ""
    if counts["ran"]:
        ran = units.format_count(counts["ran"] + counts["same"], "case")
        return f"{ran} ran without error{untouched}"
    if counts["same"]:
        return f"No change in {units.format_count(counts['same'], 'case')}{untouched}"
    if untouched:
        return f"{units.format_count(counts['untouched'], 'case')} untouched by the change"
    return f"{units.format_count(counts.total(), 'case')}, none compared"


def count_cases(counts: Sequence[tuple[int, str]]) -> str:
    """Only the first count gets the noun, as in "2 cases got worse, 1 failed"."""
    (first, phrase), *rest = counts
    parts = [f"{units.format_count(first, 'case')} {phrase}", *(f"{n:,} {p}" for n, p in rest)]
    return ", ".join(parts)


def run_facts(run: Run) -> Facts:
    usual = [summary.usual_threshold(run)] if run.cases else []
    thresholds = sorted({*usual, *(case.threshold for case in run.cases if not case.least_change)})
    return [
        ("Machine", describe_machine(run.machine) or str(run.metadata.get("hostname", ""))),
        ("Environment", ", ".join(summary.environments(run))),
        ("Threshold", ", ".join(map(units.format_percent, thresholds))),
        ("Measured in", units.format_duration(run.elapsed) if run.elapsed else ""),
        ("Shard", f"{shard.index}/{shard.count}" if (shard := run.options.shard) else ""),
    ]


def describe_machine(fields: Mapping[str, str]) -> str:
    """From asv's machine fields."""
    cpus = f"{fields['num_cpu']} CPUs" if fields.get("num_cpu") else None
    return ", ".join(filter(None, [fields.get("machine"), fields.get("cpu"), cpus]))


def side_labels(run: Run, cases: Sequence[Case]) -> SideLabels:
    """In a `pairs` run, the values of the axis that `cases` compare, as "before" and "after"."""
    axis = run.options.axis
    firsts, others = [], []
    for case in cases:
        entry = run.benchmarks.get(case.name, {})
        values = dict(zip(entry.get("param_names", ()), entry.get("params", ()), strict=False))
        if axis and axis in case.params and values.get(axis):
            firsts.append(bare_label(str(values[axis][0])))
            others.append(bare_label(case.params[axis]))
    base, head = (" or ".join(dict.fromkeys(labels)) for labels in (firsts, others))
    return SideLabels(base or run.base.label, head or run.head.label)


def commit_url(prefix: str | None, commit: str) -> str | None:
    """asv's `show_commit_url` plus the hash, if that is a web address."""
    return prefix + commit if prefix and is_web_address(prefix) else None


def is_web_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))
