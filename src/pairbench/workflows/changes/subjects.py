"""A series with its settings, on the scale on which it is searched."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from pairbench.records.history import Series
from pairbench.records.run import Case
from pairbench.records.settings import DEFAULT_THRESHOLD, Options, Settings
from pairbench.stats.history.direct import settled
from pairbench.stats.steps.creep import added_up
from pairbench.stats.steps.records import STORED_Z, Step, Track
from pairbench.workflows.changes.limits import Limits
from pairbench.workflows.comparison.case_settings import settings_for
from pairbench.workflows.comparison.patterns import matches


class Subject:
    def __init__(
        self, series: Series, paired: bool, options: Options, settings: Settings, limits: Limits
    ) -> None:
        case = Case(
            id=series.id, name=series.name, params={}, env="", unit=series.unit, type=series.type
        )
        if (threshold := limits.threshold(series.id)) is not None:
            settings = replace(settings, threshold=threshold)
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
        self._smallest = math.log1p(self.threshold) if self.logarithmic else 0.0
        self._least_change = case.least_change
        self.steps: list[Step] = []
        #: Steps that a direct comparison of their two commits did not find.
        self.refuted = 0
        self.track = self._track(paired)

    def _track(self, paired: bool) -> Track:
        series = self.series
        values, low, high = series.values.copy(), series.low, series.high
        # A repeated value is no further evidence.
        values[series.carried] = np.nan
        if self.logarithmic:
            values, low, high = (np.log(np.where(x > 0, x, np.nan)) for x in (values, low, high))
        errors = (high - low) / (2 * STORED_Z)
        breaks = [mark.position for mark in series.marks]
        if not paired or not (errors >= 0).any():
            return Track(values, breaks, countable=series.unit != "seconds")
        # A value without an interval is taken to be as unsure as the least sure one.
        errors = np.where(errors >= 0, errors, np.nanmax(errors))
        return Track(values, breaks, np.maximum(errors, 1e-9))

    def take(self, steps: Sequence[Step]) -> None:
        self.steps = added_up(steps, self.track.breaks, self._smallest)
        if (direct := self.series.direct) is not None:
            checked = [
                settled(step, direct.get((self.last_old(step), step.first_new)), self.logarithmic)
                if self.matters(step)
                else step
                for step in self.steps
            ]
            self.steps = [step for step in checked if step]
            self.refuted = len(checked) - len(self.steps)

    def matters(self, step: Step) -> bool:
        size = abs(step.size.estimate)
        if not self.logarithmic:
            smaller = min(abs(step.before), abs(step.after))
            return size > self.threshold * smaller and size >= self._least_change
        moved = abs(np.exp(step.after) - np.exp(step.before))
        return size >= self._smallest - 1e-9 and moved >= self._least_change

    def last_old(self, step: Step) -> int:
        """A commit that could not reach the case is surely at the level before it."""
        position = step.last_old
        for carried in self.series.carried:
            if position < carried < step.position:
                if np.isfinite(self.series.values[position + 1 : carried]).any():
                    break
                position = carried
        return position
