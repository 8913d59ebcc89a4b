"""What a case's verdict means for its run. The exit code and every output take it from here."""

from typing import Literal, NamedTuple

from pairbench.records.run import Case, Run

#: `broken` has no verdict on its speed; `doubtful` fails the run only under --strict.
Standing = Literal["broken", "blocking", "doubtful", "fine"]


class Conclusion(NamedTuple):
    """How a command ends."""

    code: int
    #: One line, as in "2 cases are worse".
    reason: str


def standing(case: Case, run: Run) -> Standing:
    if case.verdict in ("failed", "unmeasured"):
        return "fine" if was_broken_before(case) and ignores_broken(run) else "broken"
    if case.verdict == "skipped" and _measured_nothing(run):
        return "doubtful" if run.options.strict and is_lost_on_head(case, run) else "broken"
    if case.blocking:
        return "blocking"
    return "doubtful" if is_undecided(case, run) and not case.advisory else "fine"


def _measured_nothing(run: Run) -> bool:
    """A gate that skips all it has guards nothing. For a shard, the merged run tells."""
    whole = run.kind == "gate" and run.options.shard is None
    return whole and all(case.verdict in ("skipped", "failed", "gone") for case in run.cases)


def is_undecided(case: Case, run: Run) -> bool:
    """A slowdown could hide behind its verdict."""
    if case.verdict == "unsure":
        return not run.options.quick
    return case.verdict in ("changed", "gone") or is_lost_on_head(case, run)


def is_lost_on_head(case: Case, run: Run) -> bool:
    """Base gave a value, and head skips it. One variant of a pair may well need other hardware."""
    return case.verdict == "skipped" and case.base is not None and run.options.axis is None


def was_broken_before(case: Case) -> bool:
    return case.verdict == "failed" and "base" in case.failures


def can_ignore_broken(run: Run) -> bool:
    return run.kind in ("gate", "pairs")


def ignores_broken(run: Run) -> bool:
    flag = run.options.ignore_broken
    return can_ignore_broken(run) and (run.settings.ignore_broken if flag is None else flag)
