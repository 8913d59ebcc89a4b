"""`bisect`: the commits between a good and a bad one that made a case worse."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from pairbench.errors import NothingSelected
from pairbench.records.progress import Progress
from pairbench.records.run import Case, Rule, Run, Side
from pairbench.records.settings import Options
from pairbench.records.suite import Environment
from pairbench.render.wording.units import format_count
from pairbench.stats.history.bisect import (
    Answer,
    ConfirmedSpan,
    Search,
    Span,
    Steps,
    Untouched,
    Unusable,
)
from pairbench.workflows.comparison.commits import ComparisonRequest, MeasureCommits, Unbuilt, only

# A span that holds about one threshold is never decided, so one look at it ends after this many
# rounds' time. A clear one takes 5 to 15.
_MOST_ROUNDS = 30
# Seconds that each comparison may take on top, to start and to find its cases.
_START = 2.0
# Confirmations that one case's search is allowed for, in sharing out the false-alarm promise: one
# for each level of halving, for each of two culprits.
_CULPRITS = 2


@dataclass
class Hunt:
    """One case that differs between the ends."""

    case: Case
    search: Search
    findings: list[ConfirmedSpan] = field(default_factory=list)


@dataclass
class Bisection:
    """All that a search found."""

    #: The good commit, and then each up to the bad one.
    commits: Sequence[Side]
    #: The good commit against the bad, in each environment where both build.
    ends: list[Run] = field(default_factory=list)
    hunts: list[Hunt] = field(default_factory=list)
    #: Why an end did not build.
    errors: list[str] = field(default_factory=list)
    #: Why a commit between the ends was stepped around, by its position.
    passed_over: dict[int, str] = field(default_factory=dict)
    interrupted: bool = False


class Bisector:
    """Measures for all cases at once wherever their searches ask for the same span."""

    def __init__(
        self, commits: Sequence[Side], options: Options, measure: MeasureCommits, progress: Progress
    ) -> None:
        self._found = Bisection(commits)
        self._options = options
        self._measure = measure
        self._progress = progress
        self._left = options.budget or math.inf
        self._count = 0
        self._family = 1

    def run(self, environments: Sequence[Environment]) -> Bisection:
        """After Ctrl-C, or when the budget is spent, it gives the ranges that are sure by then."""
        found = self._found
        whole = Span(0, len(found.commits) - 1)
        for environment in environments:
            if found.interrupted:
                break
            # The ends must leave time for the search.
            budget = self._left / 3 if self._options.budget else None
            options = replace(self._options, budget=budget, comparisons=len(environments))
            try:
                ends = self._compare(whole, environment, options)
            except Unbuilt as error:
                found.errors.append(str(error))
                continue
            except KeyboardInterrupt:
                found.interrupted = True
                break
            found.ends.append(ends)
            moved = [case for case in ends.cases if case.verdict in ("worse", "changed")]
            self._family = _CULPRITS * math.ceil(math.log2(whole.new + 1)) * max(len(moved), 1)
            rule = Rule(family=self._family)
            hunts = [Hunt(c, Search(c.rounds, whole.new + 1, c.threshold, rule)) for c in moved]
            found.hunts += hunts
            self._drive(hunts, environment)
        return found

    def _drive(self, hunts: Sequence[Hunt], environment: Environment) -> None:
        waiting: dict[Span, list[tuple[Hunt, Steps]]] = defaultdict(list)

        def advance(hunt: Hunt, steps: Steps, answer: Answer | None) -> None:
            try:
                waiting[next(steps) if answer is None else steps.send(answer)].append((hunt, steps))
            except StopIteration as end:
                hunt.findings = end.value

        for hunt in hunts:
            advance(hunt, hunt.search.steps(), None)
        while waiting:
            # The widest first, so that searches which parted can meet again.
            span = max(waiting, key=lambda span: span.new - span.old)
            askers = waiting.pop(span)
            answers = self._answers(span, [hunt.case for hunt, _ in askers], environment)
            for (hunt, steps), answer in zip(askers, answers, strict=True):
                advance(hunt, steps, answer)

    def _answers(self, span: Span, cases: list[Case], environment: Environment) -> list[Answer]:
        found = self._found
        if found.interrupted or self._left <= 0:
            return [[] for _ in cases]
        round_cost = sum(case.cost.total / len(case.rounds) for case in cases if case.cost)
        budget = min(_START + _MOST_ROUNDS * round_cost, self._left)
        # The search pools the rounds of a span as evidence, which those of a screen are not.
        options = replace(only(self._options, [c.id for c in cases]), budget=budget, screen=False)
        if span.new - span.old == 1:
            options = replace(options, comparisons=math.ceil(self._family / len(cases)))
        try:
            run = self._compare(span, environment, options)
        except KeyboardInterrupt:
            found.interrupted = True
            return [[] for _ in cases]
        except NothingSelected:
            return [self._answer(span, case, None) for case in cases]
        except Unbuilt as error:
            position = span.old if error.commit == found.commits[span.old] else span.new
            self._pass_over(position, str(error).splitlines()[0])
            return [Unusable(position) for _ in cases]
        results = {case.id: case for case in run.cases}
        return [self._answer(span, case, results.get(case.id)) for case in cases]

    def _answer(self, span: Span, case: Case, result: Case | None) -> Answer:
        if result and result.verdict == "untouched":
            return Untouched()
        if result and result.verdict not in ("new", "gone", "failed", "skipped"):
            return [round_ for round_ in result.rounds if round_.base and round_.head]
        position = span.old if result and result.verdict == "new" else span.new
        reason = result.reason if result else "this commit lacks it"
        self._pass_over(position, f"{self._found.commits[position].label}: {case.id}: {reason}")
        return Unusable(position)

    def _pass_over(self, position: int, why: str) -> None:
        if position not in self._found.passed_over:
            self._found.passed_over[position] = why
            self._progress.message(f"Stepping around {self._found.commits[position].label}")

    def _compare(self, span: Span, environment: Environment, options: Options) -> Run:
        base, head = (self._found.commits[position] for position in span)
        between = format_count(span.new - span.old, "commit")
        self._progress.message(f"Measuring {base.label}..{head.label} ({between})")
        self._count += 1
        if options.seed is not None:
            # Rounds of one span are pooled, so no two comparisons may repeat their layouts.
            options = replace(options, seed=(options.seed + self._count) % 2**31)
        run = self._measure(
            ComparisonRequest(
                kind="bisect", base=base, head=head, environment=environment, options=options
            )
        )
        self._left -= run.elapsed
        self._found.interrupted = run.state == "interrupted"
        return run
