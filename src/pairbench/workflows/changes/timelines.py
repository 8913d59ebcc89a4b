"""One timeline's series into the step search, and its steps back out as changes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pairbench.records.changes import Change, Changes, MethodChange, RunnerChange
from pairbench.records.history import History, Series, Timeline
from pairbench.records.run import Case
from pairbench.records.settings import DEFAULT_THRESHOLD, Options, Settings
from pairbench.stats.steps.events import Event
from pairbench.stats.steps.records import Step
from pairbench.stats.steps.suite import SuiteSteps, search_suite
from pairbench.stats.steps.tracks import Track, track_steps
from pairbench.workflows.comparison.selection import matches, settings_for

#: A stored 99% interval is this many standard errors wide.
_ERRORS_IN_INTERVAL = 2 * 2.576
#: Without trusted errors, a step needs two results on each side.
_FEWEST_RESULTS = 4
#: A field of the machine that differs at more of the commits than this says nothing about one.
_RESTLESS = 0.25
_LARGEST_LOG = 700.0


class _Subject:
    """A series with its settings, on the scale on which it is searched."""

    def __init__(self, series: Series, paired: bool, options: Options, settings: Settings) -> None:
        case = Case(
            id=series.id, name=series.name, params={}, env="", unit=series.unit, type=series.type
        )
        own = settings_for(case, settings, options)
        self.series = series
        self.direction = own.direction
        self.threshold = own.threshold or DEFAULT_THRESHOLD
        self.chosen = (not options.bench or matches(options.bench, case)) and not matches(
            options.exclude, case
        )
        self.results = int(np.isfinite(series.values).sum())
        self.logarithmic = not (series.values <= 0).any()
        self.is_timing = self.logarithmic and series.unit == "seconds" and self.results > 1
        self.steps: list[Step] = []
        self.track = self._track(paired)

    def _track(self, paired: bool) -> Track:
        series = self.series
        values, low, high = series.values, series.low, series.high
        smallest = math.log1p(self.threshold) if self.logarithmic else 0.0
        if self.logarithmic:
            values, low, high = (np.log(np.where(x > 0, x, np.nan)) for x in (values, low, high))
        errors = (high - low) / _ERRORS_IN_INTERVAL
        breaks = [mark.position for mark in series.marks]
        if not paired or not (errors >= 0).any():
            return Track(values, breaks, None, smallest)
        # A value without an interval is taken to be as unsure as the least sure one.
        errors = np.where(errors >= 0, errors, np.nanmax(errors))
        return Track(values, breaks, np.maximum(errors, 1e-9), smallest)

    def matters(self, step: Step) -> bool:
        if self.logarithmic:
            return abs(step.size.estimate) >= self.track.smallest - 1e-9
        return abs(step.size.estimate) > self.threshold * min(abs(step.before), abs(step.after))


class TimelineSearch:
    """Finds the changes of one machine and environment."""

    def __init__(
        self, history: History, timeline: Timeline, options: Options, settings: Settings
    ) -> None:
        self._timeline = timeline
        self._hashes = [history.commits[i].hash for i in timeline.commits]
        self._subjects = [_Subject(s, timeline.paired, options, settings) for s in timeline.series]
        self._chosen = [subject for subject in self._subjects if subject.chosen]
        self._timings = [s for s in self._subjects if s.is_timing and not timeline.paired]
        self._machine_changes = _machine_changes(timeline.params)
        fewest = 2 if timeline.paired else _FEWEST_RESULTS
        self.too_short = sum(subject.results < fewest for subject in self._chosen)

    def add_to(self, found: Changes) -> None:
        if not self._chosen:
            return
        found.series += len(self._chosen)
        if self._timings:
            self._search_timings(found)
        shared = set(self._timings)
        others = [subject for subject in self._chosen if subject not in shared]
        for subject, steps in zip(others, track_steps([s.track for s in others]), strict=True):
            subject.steps = steps
        for subject in self._chosen:
            steps = [step for step in subject.steps if subject.matters(step)]
            for step in steps:
                listing = found.changes if step.confirmed else found.unconfirmed
                listing.append(self._change(subject, step, steps))
            found.method_changes += self._method_changes(subject.series)

    def _search_timings(self, found: Changes) -> None:
        smallest = math.log1p(found.threshold)
        findings = search_suite(
            [subject.track for subject in self._timings],
            len({subject.series.name for subject in self._timings}),
            self._machine_changes,
            smallest,
        )
        for subject, steps in zip(self._timings, findings.steps, strict=True):
            subject.steps = steps
        large = [event for event in findings.events if abs(event.step.size.estimate) >= smallest]
        recurring = [event for event in large if event.cause == "recurring"]
        for event in large:
            if event.cause in ("machine", "everything") or event in recurring[:1]:
                found.runner_changes.append(self._runner_change(event, len(recurring)))
        found.notes += self._notes(findings, smallest)

    def _notes(self, findings: SuiteSteps, smallest: float) -> Iterator[str]:
        where = f"On {self._timeline.machine}, {self._timeline.env}"
        if findings.shared_scatter >= smallest:
            yield (
                f"{where}, the timings move together by {math.expm1(findings.shared_scatter):.0%} "
                "from commit to commit, as when runners differ. That was taken out first."
            )
        if findings.newest is not None and abs(findings.newest) >= smallest:
            yield (
                f"{where}, most timings jumped by {math.expm1(findings.newest):+.0%} in the newest "
                "result. Later results will show whether that lasts."
            )

    def _runner_change(self, event: Event, recurrences: int) -> RunnerChange:
        step = event.step
        if event.cause == "machine":
            evidence = self._machine_changes[step.position]
        elif event.cause == "recurring":
            evidence = "the whole suite switches between levels again and again"
            evidence += f"; this is the first of {recurrences} lasting switches" * (recurrences > 1)
        else:
            evidence = (
                f"every timing {'drifted' if step.shape == 'drift' else 'moved'}, and the results "
                "name no other machine, so a change in code that all cases run would look the same"
            )
        return RunnerChange(
            machine=self._timeline.machine,
            env=self._timeline.env,
            commit=self._hashes[step.position],
            commit_range=(self._hashes[step.last_old], self._hashes[step.first_new]),
            ratio=_exp(step.size.estimate),
            cases=event.cases,
            evidence=evidence,
            certain=event.cause != "everything",
        )

    def _change(self, subject: _Subject, step: Step, steps: Sequence[Step]) -> Change:
        series = subject.series
        change = Change(
            id=series.id,
            name=series.name,
            params=series.params,
            env=self._timeline.env,
            ratio=None,
            interval=None,
            commit=self._hashes[step.position],
            commit_range=(self._hashes[step.last_old], self._hashes[step.first_new]),
            machine=self._timeline.machine,
            paired=self._timeline.paired,
            shape=step.shape,
            unit=series.unit,
            suite_wide=step.suite_wide,
        )
        size, low, high = map(float, step.size)
        if subject.logarithmic:
            change.before, change.after = _exp(step.before), _exp(step.after)
            change.ratio, change.interval = _exp(size), (_exp(low), _exp(high))
        else:
            change.before, change.after = before, after = float(step.before), float(step.after)
            if before > 0 and after > 0:
                change.ratio, change.interval = (
                    after / before,
                    (1 + low / before, 1 + high / before),
                )
            else:
                change.difference, change.difference_interval = size, (low, high)
        if subject.direction:
            change.verdict = "better" if (size < 0) == (subject.direction == "lower") else "worse"
        if (position := _recovery(step, steps, subject.track.breaks)) is not None:
            change.recovered_at = self._hashes[position]
        return change

    def _method_changes(self, series: Series) -> Iterator[MethodChange]:
        for mark in series.marks:
            yield MethodChange(
                id=series.id,
                name=series.name,
                params=series.params,
                env=self._timeline.env,
                machine=self._timeline.machine,
                commit=self._hashes[mark.position],
                cause=mark.cause,
                old=mark.old,
                new=mark.new,
                paired=self._timeline.paired,
            )


def _exp(value: float) -> float:
    """Rounded, so that a count comes back from its logarithm as it went in."""
    return float(f"{math.exp(min(value, _LARGEST_LOG)):.12g}")


def _recovery(step: Step, steps: Sequence[Step], breaks: Sequence[int]) -> int | None:
    """Where later steps first undo three quarters of this one."""
    end = min((at for at in breaks if at > step.position), default=math.inf)
    left = step.size.estimate
    for later in steps:
        if step.position < later.position < end and later.confirmed:
            left += later.size.estimate
            if left / step.size.estimate < 0.25:
                return later.position
    return None


def _machine_changes(params: Sequence[dict[str, str]]) -> dict[int, str]:
    """The positions at which the result files describe another machine, with what differs."""
    by_field = defaultdict(list)
    for position, (old, new) in enumerate(pairwise(params), start=1):
        for key in sorted(old.keys() & new.keys()):
            if old[key] != new[key]:
                by_field[key].append((position, f'{key} went from "{old[key]}" to "{new[key]}"'))
    found = defaultdict(list)
    for differences in by_field.values():
        if len(differences) <= max(2, _RESTLESS * len(params)):
            for position, text in differences:
                found[position].append(text)
    return {position: ", ".join(texts) for position, texts in found.items()}
