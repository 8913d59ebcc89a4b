"""The optimizations of a `pairs` run: one for each benchmark module."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt

from pairbench.records.report import PairSource
from pairbench.records.run import Case, Run
from pairbench.records.settings import DEFAULT_AXIS
from pairbench.render.wording import summary
from pairbench.render.wording.scaling import Scaling, bare_label, scalings


class PairProse(NamedTuple):
    """An optimization's Markdown page, in three parts."""

    #: The first paragraph, which says what it does.
    lead: str
    #: The first section whose heading has the word "why", and that heading.
    why: str
    why_title: str
    rest: str


class Pair(NamedTuple):
    """One optimization's cases in one run."""

    source: PairSource
    axis: str
    #: In the suite's order.
    cases: list[Case]

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def variants(self) -> list[str]:
        """The judged values of the axis. The first is the optimization itself."""
        return list(dict.fromkeys(map(self.variant, self.cases)))

    @property
    def speed_ups(self) -> list[Scaling]:
        """Each benchmark along the parameter that is most like a size."""
        found: dict[tuple[str, str], Scaling] = {}
        for scaling in scalings((case for case in self.cases if case.ratio), self.axis):
            found.setdefault((scaling.name, scaling.env), scaling)
        return list(found.values())

    @property
    def page(self) -> PairProse:
        return split_page(self.source.page)

    def variant(self, case: Case) -> str:
        return bare_label(case.params.get(self.axis, "head"))

    def cases_of(self, variant: str) -> list[Case]:
        return [c for c in self.cases if self.variant(c) == variant]

    def short_name(self, case: Case) -> str:
        """Without the module and the axis, as in "Loop.time_run(size=64)"."""
        others = [f"{k}={bare_label(v)}" for k, v in case.params.items() if k != self.axis]
        name = case.name.removeprefix(self.source.prefix)
        return f"{name}({', '.join(others)})" if others else name


class VariantSentence(NamedTuple):
    """A sentence about one variant, and the case that it ends by naming."""

    text: str
    case: Case | None = None


def pairs_of(run: Run, sources: Sequence[PairSource]) -> list[Pair]:
    axis = run.options.axis or DEFAULT_AXIS
    found = (
        Pair(source, axis, [case for case in run.cases if case.name.startswith(source.prefix)])
        for source in (sources if run.kind == "pairs" else ())
    )
    return [pair for pair in found if pair.cases]


def gain(case: Case) -> float | None:
    """How many times better the case got."""
    if not case.ratio or case.ratio < 0:
        return None
    return case.ratio if case.direction == "higher" else 1 / case.ratio


def format_gain(factor: float) -> str:
    return f"{factor:,.{2 if factor < 10 else 1}f}\N{MULTIPLICATION SIGN}"


def gain_range(cases: list[Case]) -> str:
    """The least and the greatest speed-up among the timed cases that were decided."""
    decided = (case for case in cases if case.type == "time" and case.verdict != "unsure")
    gains = sorted(filter(None, map(gain, decided)))
    return " to ".join(dict.fromkeys(map(format_gain, gains[:1] + gains[-1:])))


def tally(cases: list[Case]) -> str:
    """The gains first, as in "3 better, 1 worse, 2 same"."""
    groups = sorted(summary.by_verdict(cases).items(), key=lambda group: group[0] != "better")
    return ", ".join(f"{len(group)} {verdict}" for verdict, group in groups)


def variant_sentences(pair: Pair, variant: str) -> list[VariantSentence]:
    """What `variant` gained, where it gained nothing, and where it lost."""
    cases = pair.cases_of(variant)
    groups = summary.by_verdict(cases)
    found = [VariantSentence(f"{tally(cases)}.")]
    better, worse = ([c for c in groups.get(v, []) if gain(c)] for v in ("better", "worse"))
    if better:
        best = next((case for case in better if case.type == "time"), better[0])
        word = "faster" if best.type == "time" else "better"
        found.append(VariantSentence(f"At best {format_gain(gain(best) or 1)} {word}, in", best))
    if worse:
        worst = min(worse, key=lambda case: gain(case) or 1)
        word = "slower" if worst.type == "time" else "worse"
        found.append(
            VariantSentence(f"At worst {format_gain(1 / (gain(worst) or 1))} {word}, in", worst)
        )
    return found


def format_with_interval(case: Case) -> str:
    change, interval, _, _ = summary.figures(case)
    return f"{change} ({interval})" if interval else change


def split_page(markdown: str) -> PairProse:
    lines = markdown.splitlines()
    blocks = [t for t in MarkdownIt().parse(markdown) if t.level == 0 and t.map]
    spans = [(token.tag, range(*token.map or ())) for token in blocks]
    lead = next((span for tag, span in spans if tag == "p"), range(0))
    title = spans[0][1] if spans and spans[0][0] == "h1" else range(0)
    headings = [(tag, span) for tag, span in spans if re.fullmatch("h[1-6]", tag) and span != title]
    why_title = why = range(0)
    for index, (tag, span) in enumerate(headings):
        if re.search(r"\bwhy\b", lines[span.start], re.IGNORECASE):
            ends = (other.start for level, other in headings[index + 1 :] if level <= tag)
            why_title, why = span, range(span.stop, next(ends, len(lines)))
            break
    taken = {*title, *lead, *why_title, *why}

    def text(numbers: range | list[int]) -> str:
        return "\n".join(lines[number] for number in numbers).strip()

    rest = [number for number in range(len(lines)) if number not in taken]
    return PairProse(text(lead), text(why), text(why_title[:1]).strip("# "), text(rest))
