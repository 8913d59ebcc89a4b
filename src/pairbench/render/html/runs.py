"""A run and its pairs, as the page's data."""

from collections import Counter
from typing import Any

from pairbench.records.run import VERDICTS, Case, Run, Side
from pairbench.render.html.code import describe_benchmarks, diff_lines
from pairbench.render.html.prose import render_prose
from pairbench.render.html.samples import describe_histogram, describe_rounds
from pairbench.render.wording import pairs, summary, units
from pairbench.render.wording.runs import (
    Facts,
    commit_url,
    headline,
    run_facts,
    run_label,
    side_labels,
)
from pairbench.render.wording.scaling import Scaling, scalings
from pairbench.render.wording.text import visible_lines

#: The fields of a case that the page takes as they are.
_COPIED = (
    *(
        "id",
        "name",
        "params",
        "env",
        "verdict",
        "type",
        "unit",
        "threshold",
        "direction",
        "reproduce",
    ),
    *("ratio", "interval", "difference", "difference_interval", "base", "head"),
)


class RunData:
    """Cases go in order of attention, and all else refers to them by position."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._cases = summary.by_attention(run.cases)
        self._positions = {id(case): position for position, case in enumerate(self._cases)}
        self._remarks = summary.Remarks(run)

    def describe(self) -> dict[str, Any]:
        run = self._run
        labels = side_labels(run, run.cases)
        counts = Counter(case.verdict for case in run.cases)
        return {
            "label": run_label(run),
            "headline": headline(run),
            "paired": run.paired,
            "base": self._side(run.base, labels.base),
            "head": self._side(run.head, labels.head),
            "facts": run_facts(run),
            "notes": summary.run_notes(run),
            "errors": list(map(_output, run.errors)),
            "sinks": summary.time_sinks(run),
            "confidence": units.format_percent(run.rule.confidence),
            "environments": summary.environments(run),
            "counts": {verdict: counts[verdict] for verdict in VERDICTS},
            "benchmarks": describe_benchmarks(run.benchmarks),
            "cases": list(map(self._case, self._cases)),
            "scalings": list(map(self._scaling, scalings(run.cases, run.options.axis))),
        }

    def describe_pair(self, pair: pairs.Pair) -> dict[str, Any]:
        page = pair.page
        verdicts = summary.by_verdict(pair.judged)
        return {
            "name": pair.name,
            "prefix": pair.source.prefix,
            "lead": render_prose(page.lead),
            "why": {"title": page.why_title, "text": render_prose(page.why)},
            "rest": render_prose(page.rest),
            "diff": diff_lines(pair.source.before.rstrip("\n"), pair.source.after.rstrip("\n")),
            "cases": [self._positions[id(case)] for case in pair.cases],
            "judged": [self._positions[id(case)] for case in pair.judged],
            "variant": pair.variants[0],
            "counts": {verdict: len(cases) for verdict, cases in verdicts.items()},
            "gains": pairs.gain_range(pair.judged),
            "findings": [_findings(pair, variant) for variant in pair.variants],
            "scalings": list(map(self._scaling, pair.speed_ups)),
        }

    def _side(self, side: Side, label: str) -> dict[str, Any]:
        commit = side.commit and {
            "hash": side.commit,
            "subject": side.subject,
            "date": side.date,
            "url": commit_url(self._run.show_commit_url, side.commit),
        }
        return {"label": label, "commit": commit}

    def _case(self, case: Case) -> dict[str, Any]:
        remarks = [*self._remarks.texts(case), summary.own_share(case)]
        return {field: getattr(case, field) for field in _COPIED} | {
            "text": summary.figures(case)._asdict() | {"percent": units.format_change(case.ratio)},
            "sides": side_labels(self._run, [case])._asdict(),
            "remarks": list(filter(None, remarks)),
            "facts": _facts(case, self._run.paired),
            "failures": [(each.side, _output(each.output)) for each in summary.failures([case])],
            "rounds": describe_rounds(case, self._run.paired),
            "histogram": describe_histogram(case),
        }

    def _scaling(self, scaling: Scaling) -> dict[str, Any]:
        lines = [
            {"label": line.label, "cases": [self._positions.get(id(case)) for case in line.cases]}
            for line in scaling.lines
        ]
        return scaling._asdict() | {"lines": lines}


def _facts(case: Case, paired: bool) -> Facts:
    return [
        ("Threshold", units.format_percent(case.threshold)),
        ("Rounds" if paired else "Processes", f"{len(case.rounds)}" if case.rounds else ""),
        ("Measured in", units.format_duration(case.cost.total) if case.cost else ""),
    ]


def _findings(pair: pairs.Pair, variant: str) -> str:
    sentences = (
        f"{text} {pair.short_name(case)}." if case else text
        for text, case in pairs.variant_sentences(pair, variant)
    )
    return f"{variant}: {' '.join(sentences)}"


def _output(text: str) -> str:
    return "\n".join(visible_lines(text))
