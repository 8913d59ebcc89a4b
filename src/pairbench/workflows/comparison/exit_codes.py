"""The exit code that a run earns."""

from pairbench.records.run import Run

_GATING_KINDS = ("gate", "pairs", "continuous")


def exit_code(run: Run) -> int:
    """The first that applies, in the order of docs/reference.md."""
    verdicts = {case.verdict for case in run.cases}
    if run.state == "interrupted":
        return 130
    if run.errors or run.state == "running" or verdicts & {"failed", "unmeasured"}:
        return 3
    if run.kind in _GATING_KINDS and any(case.blocking for case in run.cases):
        return 1
    return strict_code(run)


def strict_code(run: Run) -> int:
    """For a run in which nothing failed."""
    doubts = {"changed", "gone"} if run.options.quick else {"unsure", "changed", "gone"}
    doubtful = any(case.verdict in doubts and not case.advisory for case in run.cases)
    return 4 if run.options.strict and doubtful else 0
