"""The screen's rule, which can only clear a case or pass it on. docs/method.md explains it."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, median

from pairbench.records.run import Rule
from pairbench.stats.verdict.estimate import Estimate
from pairbench.stats.verdict.evidence import Evidence
from pairbench.stats.verdict.rule import LEAST_ROUNDS, SAME_REACH, Decision, decide

# These three were chosen with `python -m study.screen`, on recorded rounds of real suites.
#: The log ratio by which like processes are taken to differ, until a suite has shown its own.
#: Most suites show less, but a rare process is far luckier than the rest.
USUAL_SCATTER = 0.015
# How many cases that assumption counts for.
_USUAL_CASES = 10
# In thresholds. Rounds from one kept interpreter share some luck, which hid half of a slowdown
# of 5% in the synthetic study. So a ratio near the threshold is for new interpreters to judge.
_CLEARS = 2 / 3
#: A change is plain beyond this log ratio. No round of unchanged code in those suites reached it.
PLAIN = math.log(1.5)


def suite_scatter(firsts: Sequence[Evidence]) -> float:
    """How far like processes differ, from the first rounds of cases that were measured alike.

    Most cases did not change, so their values are noise. Where many did, this is too large, and
    each case goes by its own rounds.
    """
    # The square of normal noise has a median of 0.455 variances.
    squares = [each.value**2 / 0.455 - each.error**2 for each in firsts]
    seen = max(0.0, median(squares)) if squares else 0.0
    pooled = (_USUAL_CASES * USUAL_SCATTER**2 + len(firsts) * seen) / (_USUAL_CASES + len(firsts))
    # A suite that is large enough to tell is believed where it is the noisier.
    return math.sqrt(max(pooled, seen) if len(firsts) >= _USUAL_CASES else pooled)


def screen(
    rounds: Sequence[Evidence],
    threshold: float,
    rule: Rule,
    scatter: float | None,
    by_difference: bool = False,
) -> Decision:
    """`same` or `unsure`. Without the suite's `scatter`, a case goes by its own rounds alone."""
    decision = decide(rounds, threshold, rule, by_difference)
    bound = math.log1p(threshold) * decision.scale
    if scatter is not None and not by_difference and all(each.pairs > 2 for each in rounds):
        found = _borrowing(rounds, scatter, rule.confidence)
        if len(rounds) < LEAST_ROUNDS or found.reach < decision.estimate.reach:
            # A cost that only some calls pay leaves the medians alone.
            intermittent = abs(median(each.total - each.value for each in rounds)) > bound
            narrow = abs(found.center) + found.reach <= SAME_REACH * bound and not intermittent
            decision = Decision("same" if narrow else "unsure", found, intermittent)
    cleared = decision.finding == "same" and abs(decision.estimate.center) <= _CLEARS * bound
    return decision._replace(finding="same" if cleared else "unsure")


def needs_closer_look(decision: Decision, rounds: Sequence[Evidence], threshold: float) -> bool:
    """A further round of the screen costs less than a needless confirmation, so it takes a few."""
    center, error, _ = (abs(figure) / decision.scale for figure in decision.estimate)
    if decision.finding == "same":
        return False
    if decision.intermittent:
        # The machine's own spikes fall on either side.
        gaps = [each.total - each.value for each in rounds]
        return len(rounds) >= (3 if min(gaps) > 0 or max(gaps) < 0 else 2 * 3)
    bound = _CLEARS * math.log1p(threshold)
    # Where much of a suite has changed, the borrowed error is too large to show that.
    values = [each.value / decision.scale for each in rounds]
    own_error = math.hypot(*(each.error for each in rounds)) / len(rounds)
    steady = len(rounds) >= 3 and max(min(values), -max(values)) > bound and center > 3 * own_error
    return center > PLAIN or steady or (len(rounds) > 1 and center > max(bound, 3 * error))


def _borrowing(rounds: Sequence[Evidence], scatter: float, confidence: float) -> Estimate:
    """A mean in which a round from a noisy spell counts for less."""
    normal = NormalDist().inv_cdf((1 + confidence) / 2)
    weights = [1 / (scatter**2 + each.error**2) for each in rounds]
    values = [each.value for each in rounds]
    center = fmean(values, weights)
    # A case whose rounds differ by more than that is wilder than its suite.
    wildness = sum(w * (value - center) ** 2 for w, value in zip(weights, values, strict=True))
    error = math.sqrt(max(1.0, wildness / max(1, len(rounds) - 1)) / sum(weights))
    return Estimate(center, error, error * normal)
