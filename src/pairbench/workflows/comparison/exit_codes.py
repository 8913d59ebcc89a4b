"""The exit code that a command earns by what it measured."""

from collections import Counter
from collections.abc import Sequence

from pairbench.errors import ExitCode
from pairbench.records.run import Case, Run
from pairbench.records.standing import Conclusion, Standing, standing
from pairbench.render.wording.units import format_count

# The other commands look for slowdowns, so to find one is no failure.
_GATING_KINDS = ("gate", "pairs", "continuous")


def exit_code(run: Run, *, incomplete: bool = False, doubtful: bool = False) -> int:
    return conclude(run, incomplete=incomplete, doubtful=doubtful).code


def conclude(run: Run, *, incomplete: bool = False, doubtful: bool = False) -> Conclusion:
    """The first that applies, in the order of docs/reference.md.

    `incomplete` and `doubtful` are for what a command knows beyond the cases of `run`.
    """

    def having(wanted: Standing) -> list[Case]:
        return [case for case in run.cases if standing(case, run) == wanted]

    if run.state == "interrupted":
        return Conclusion(ExitCode.INTERRUPTED, "the run was interrupted")
    if run.errors:
        return Conclusion(ExitCode.BROKEN, "a build failed")
    if run.state == "running":
        return Conclusion(ExitCode.BROKEN, "the run never finished")
    if (broken := having("broken")) or incomplete:
        return Conclusion(ExitCode.BROKEN, _counted(broken) or "not everything was measured")
    if run.kind in _GATING_KINDS and (blocking := having("blocking")):
        return Conclusion(ExitCode.WORSE, _counted(blocking))
    undecided = having("doubtful")
    if run.options.strict and (undecided or (doubtful and not run.options.quick)):
        reason = _counted(undecided) or "the answer is not certain"
        return Conclusion(ExitCode.DOUBTFUL, f"{reason}, which --strict does not allow")
    if left := [c for c in run.cases if c.verdict in ("worse", "failed")] + undecided:
        return Conclusion(ExitCode.PASSED, f"{_counted(left)}, which does not fail the run")
    return Conclusion(
        ExitCode.PASSED, "no case failed" if run.options.quick else "no case is worse"
    )


def _counted(cases: Sequence[Case]) -> str:
    counts = Counter(case.verdict for case in cases)
    return " and ".join(
        f"{format_count(count, 'case')} {_verb(verdict, count)}"
        for verdict, count in counts.items()
    )


def _verb(verdict: str, count: int) -> str:
    if verdict in ("failed", "changed"):
        return verdict
    return f"{'is' if count == 1 else 'are'} {verdict}"
