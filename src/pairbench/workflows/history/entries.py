"""What the history keeps of one comparison."""

import math

from msgspec.structs import replace

from pairbench.records.anchored import Entry, Level, Shift
from pairbench.records.run import Case, Run

# With fewer, a 99% interval reaches 10 standard errors or more.
_LEAST_ROUNDS = 4


def entry_of(case: Case, version: str | None, run: Run) -> Entry | None:
    """None where the run says nothing sure about the case at its head commit."""
    if case.verdict == "failed":
        return Entry(id=case.id, version=version, state="failed", reason=case.reason)
    if case.verdict in ("skipped", "gone"):
        return Entry(id=case.id, version=version, state="skipped", reason=case.reason)
    shift = _shift(case)
    if shift is None or case.head is None or not _is_finished(case, shift, run):
        return None
    return Entry(
        id=case.id,
        version=version,
        state="measured",
        value=case.head,
        shift=None if run.base.commit == run.head.commit else shift,
        drifts=case.type == "time" or shift.reach > 0,
        rounds=len(case.rounds),
        number=case.rounds[-1].number[1],
    )


def absent(case: Case, version: str | None) -> Entry:
    """For a case that neither of the two commits has."""
    return Entry(id=case.id, version=version, state="skipped", reason="this commit lacks it")


def unchecked(case: Case, version: str | None, reason: str | None) -> Entry:
    """For a case whose step could not be measured directly."""
    return Entry(id=case.id, version=version, state="skipped", reason=reason)


def carried(case: Case, version: str | None, level: Level) -> Entry:
    """For a case that is at its anchor's `level` for sure, as nothing that it reaches differs."""
    still = Shift(center=0.0, reach=0.0)
    entry = Entry(
        id=case.id,
        version=version,
        state="measured",
        value=level.value,
        shift=still,
        untouched=True,
    )
    return described(entry, case)


def described(entry: Entry, case: Case) -> Entry:
    """With all that a chart needs to know of `case`, so that the links alone are a history."""
    return replace(
        entry, id=case.id, name=case.name, params=case.params, unit=case.unit, type=case.type
    )


def _shift(case: Case) -> Shift | None:
    if case.ratio and case.interval:
        low, high = map(math.log, case.interval)
        return Shift(center=math.log(case.ratio), reach=(high - low) / 2)
    if case.difference is not None and case.difference_interval:
        low, high = case.difference_interval
        return Shift(center=case.difference, reach=(high - low) / 2, by_difference=True)
    return None


def _is_finished(case: Case, shift: Shift, run: Run) -> bool:
    """A stored level is final, so one that was cut short is left to be measured again."""
    if case.verdict == "unsure" and len(case.rounds) < _LEAST_ROUNDS:
        return False
    if run.state == "finished":
        return True
    precise = run.options.precision is None or shift.reach <= math.log1p(run.options.precision)
    return case.verdict != "unsure" and precise
