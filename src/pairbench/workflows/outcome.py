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
    doubts = {"changed", "gone"} if run.options.quick else {"unsure", "changed", "gone"}
    if run.options.strict and any(c.verdict in doubts and not c.advisory for c in run.cases):
        return 4
    return 0
