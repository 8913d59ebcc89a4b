"""What a reader must know before the table. Every output says it first."""

import re
from collections.abc import Iterable, Iterator

from pairbench.records import standing
from pairbench.records.run import Run
from pairbench.render.wording.units import format_count, format_duration

_DECIDED = ("worse", "better", "same", "changed")
_MISSING = re.compile(r"No module named '(\w+)'")
#: Ids in one sentence. The table has the rest.
_MOST_NAMED = 3


def alerts(run: Run) -> list[str]:
    parts = (unfinished, _nothing_decided, _lost, _missing_modules, _broken_before)
    return [alert for part in parts for alert in part(run)]


def unfinished(run: Run) -> Iterator[str]:
    if run.state != "finished":
        how = "was interrupted" if run.state == "interrupted" else "never finished"
        yield f"This run {how}; --resume continues it."


def decided_nothing(run: Run) -> bool:
    verdicts = {case.verdict for case in run.cases}
    undecided = {"unmeasured"} if run.options.quick else {"unsure", "unmeasured"}
    decided = {*_DECIDED, "unsure"} - undecided
    return bool(verdicts & undecided) and not verdicts & decided


def _nothing_decided(run: Run) -> Iterator[str]:
    if run.state != "finished" or not decided_nothing(run):
        return
    left = sum(case.verdict in ("unsure", "unmeasured") for case in run.cases)
    said = f"Nothing was decided: {format_count(left, 'case')} had too few"
    if not run.paired:
        yield f"{said} processes. Run pyperf with more of them (--processes)."
        return
    had = f" (this run took {format_duration(run.elapsed)})" if run.elapsed else ""
    resume = ", and add --resume to keep these rounds" if run.kind in ("gate", "pairs") else ""
    yield f"{said} rounds. Raise --budget{had}{resume}, or select fewer cases with -b."


def _lost(run: Run) -> Iterator[str]:
    if lost := [case for case in run.cases if standing.is_lost_on_head(case, run)]:
        advice = "" if run.options.strict else " With --strict, this fails the run."
        yield (
            f"Warning: base has a value for {named(case.id for case in lost)} and head has none, "
            f"so a slowdown there would go unseen.{advice}"
        )


def _missing_modules(run: Run) -> Iterator[str]:
    reasons = (case.reason or "" for case in run.cases if standing.was_broken_before(case))
    found = (_MISSING.search(reason) for reason in reasons if "--with" not in reason)
    names = dict.fromkeys(each[1] for each in found if each and each[1] != run.project)
    # Nothing is installed into the user's own interpreters.
    if names and not run.head.fingerprint:
        flags = " ".join(f"--with {name}" for name in names)
        yield f"The suite imports {named(names)}, which neither side has; add {flags}."


def _broken_before(run: Run) -> Iterator[str]:
    broken = list(filter(standing.was_broken_before, run.cases))
    if broken and standing.can_ignore_broken(run):
        said = f"Broken on both sides: {named(case.id for case in broken)}."
        if standing.ignores_broken(run):
            yield f"{said} With --ignore-broken, this does not fail the run."
        else:
            yield f"{said} Add --ignore-broken to report such cases without failing the run."


def named(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
