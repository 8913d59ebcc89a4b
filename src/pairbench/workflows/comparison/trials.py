"""A case being judged: once, or once for each copy of the suite that could tell."""

from msgspec.structs import replace

from pairbench.measure.engine import Outcome
from pairbench.records.run import Case, Round, Run, SuiteCopy
from pairbench.workflows.comparison.cases import Candidate
from pairbench.workflows.comparison.judging import Judge

#: By id, environment and copy of the suite.
Earlier = dict[tuple[str, str, SuiteCopy], Case]


class Trial:
    """One case with one copy of the suite. Only its judge changes its `Case`."""

    def __init__(self, candidate: Candidate, run: Run, earlier: Earlier) -> None:
        self.candidate = candidate
        case = replace(candidate.case, notes=list(candidate.case.notes), rounds=[])
        before = earlier.get((case.id, case.env, case.suite_copy))
        if before and before.verdict not in ("unmeasured", "untouched"):
            case = replace(before, touched=case.touched)
        flag = run.options.fail_above
        fail_above = run.settings.fail_above if flag is None else flag
        self.judge = Judge(case, run.rule, run.options, fail_above)
        if not candidate.targets:
            self.judge.conclude(candidate.troubles, Round(base=[], head=[]))

    @property
    def case(self) -> Case:
        return self.judge.case

    @property
    def settled(self) -> bool:
        return self.case.verdict == "untouched" or self.judge.settled

    @property
    def has_both_sides(self) -> bool:
        return self.case.base is not None and self.case.head is not None


class CaseTrials:
    """All trials of one case, of which one stands for it in the run."""

    def __init__(self, candidate: Candidate, run: Run, earlier: Earlier) -> None:
        self._head = Trial(candidate, run, earlier)
        self._others = {c.case.suite_copy: Trial(c, run, earlier) for c in candidate.others}
        self.trials = [self._head, *self._others.values()]

    def take(self, trial: Trial, outcome: Outcome) -> bool:
        """Add a round to one trial, and say whether that needs no more."""
        trial.judge.take(outcome, trial.candidate.troubles)
        return not self.needs(trial)

    def needs(self, trial: Trial) -> bool:
        return not trial.settled and (trial.case.suite_copy != "own" or self._only_own_can_tell)

    @property
    def _only_own_can_tell(self) -> bool:
        """Two copies may time different work, so they are the last resort."""
        old = self._others.get("base")
        if self._head.case.verdict == "new":
            return not (old and old.has_both_sides)
        return self._head.case.verdict in ("skipped", "unmeasured")

    @property
    def case(self) -> Case:
        """That of head's copy, unless another copy shows what it would hide."""
        case = self._head.case
        if case.verdict == "failed":
            return self._failure(case)
        old, own = self._others.get("base"), self._others.get("own")
        if old and old.has_both_sides and _says_more(old.case, case):
            return old.case
        if case.verdict == "untouched" and old and old.case.verdict == "unmeasured":
            return old.case
        if own and own.case.base is not None and self._only_own_can_tell:
            return own.case
        return case

    @property
    def planned(self) -> Case:
        """Before any round: untouched only if it is so with every copy."""
        cases = (trial.case for trial in self.trials)
        return next((case for case in cases if case.verdict != "untouched"), self._head.case)

    def _failure(self, case: Case) -> Case:
        """Where base's own copy runs on base, the case was not broken before."""
        if all(trial.case.base is None for trial in self._others.values()):
            return case
        failures = {side: text for side, text in case.failures.items() if side != "base"}
        reason = case.reason and case.reason.removesuffix(" (base fails too)")
        return replace(case, failures=failures, reason=reason)


def _says_more(old: Case, new: Case) -> bool:
    if new.verdict in ("new", "unmeasured", "untouched"):
        return True
    if old.verdict == "worse":
        return not (new.verdict == "worse" and new.blocking >= old.blocking)
    return new.verdict == "same" and old.verdict in ("unsure", "changed")
