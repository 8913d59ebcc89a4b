"""Which of a report's runs a profile explains, and why it explains no other."""

from pairbench.records.profile import Explanation, Explanations
from pairbench.records.report import Report
from pairbench.records.run import Run, Side
from pairbench.render.wording.summary import side_name


def explained_runs(case: Explanation, found: Explanations, report: Report) -> list[int]:
    """A profile of other code must not pass for the reason behind a run's verdict."""
    return [index for index, run in enumerate(report.runs) if not _mismatch(case, found, run)]


def why_unmatched(case: Explanation, found: Explanations, report: Report) -> str:
    """Empty where the profile has its place beside a case, or the report has no run."""
    if not report.runs or explained_runs(case, found, report):
        return ""
    nearest = max(report.runs, key=lambda run: any(each.id == case.id for each in run.cases))
    return f"The profile of {case.id} is shown on its own: {_mismatch(case, found, nearest)}."


def unmatched_profiles(report: Report) -> list[str]:
    every = ((case, found) for found in report.explanations for case in found.cases)
    return list(filter(None, (why_unmatched(case, found, report) for case, found in every)))


def _mismatch(case: Explanation, found: Explanations, run: Run) -> str | None:
    environments = [each.env for each in run.cases if each.id == case.id]
    if not environments:
        return "the run has no such case"
    if case.env not in environments:
        return f"it was taken in {case.env}, and the run in {', '.join(environments)}"
    if found.axis or run.options.axis:
        return None if found.axis == run.options.axis else "it compares other sides than the run"
    for name, own, other in (("base", found.base, run.base), ("head", found.head, run.head)):
        if _code(own) != _code(other):
            return (
                f"its {name}, {side_name(own)}, held other code than the run's, "
                f"{side_name(other)}. Run `explain` again on the same code"
            )
    return None


def _code(side: Side) -> str:
    return side.tree or side.commit or side.label
