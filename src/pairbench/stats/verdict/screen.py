"""The screen's rule, which can only clear a case or pass it on. docs/method.md explains it."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, median

from pairbench.records.run import Rule
from pairbench.stats.verdict.estimate import Estimate, t_quantile
from pairbench.stats.verdict.evidence import Evidence
from pairbench.stats.verdict.rule import LEAST_ROUNDS, SAME_REACH, Decision, decide

# All three were chosen with `python -m study.screen`, on recorded rounds of real suites.
#: The log ratio by which like processes are taken to differ, until a suite has shown its own.
#: Most suites show less, but a rare process is far luckier than the rest.
USUAL_SCATTER = 0.015
# How many cases that assumption counts for; and the pairs that a round is credited with on top.
_USUAL_CASES, _SPARE_PAIRS = 10, 3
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
    own = decide(rounds, threshold, rule, by_difference)
    own = own if own.finding == "same" else own._replace(finding="unsure")
    if scatter is None or by_difference or any(each.pairs < 3 for each in rounds):
        return own
    bound = math.log1p(threshold)
    found = _borrowing(rounds, scatter, rule.confidence)
    if len(rounds) >= LEAST_ROUNDS and own.estimate.reach < found.reach:
        return own
    # A cost that only some calls pay leaves the medians alone.
    intermittent = abs(median(each.total - each.value for each in rounds)) > bound
    narrow = abs(found.center) <= bound and abs(found.center) + found.reach <= SAME_REACH * bound
    return Decision("same" if narrow and not intermittent else "unsure", found, intermittent)


def needs_closer_look(decision: Decision, count: int, threshold: float) -> bool:
    """Whether more rounds of the screen would probably not clear it, after `count` of them."""
    center, _, reach = (abs(figure) / decision.scale for figure in decision.estimate)
    if decision.finding == "same":
        return False
    if decision.intermittent:
        return count >= 3
    # A further screen costs less than a needless confirmation, unless the change is plain.
    return center > PLAIN or (count > 1 and center > max(math.log1p(threshold), reach))


def _borrowing(rounds: Sequence[Evidence], scatter: float, confidence: float) -> Estimate:
    """A mean in which a round from a noisy spell counts for less."""
    normal = NormalDist().inv_cdf((1 + confidence) / 2)
    # The error of a round with few pairs is itself unsure.
    errors = (
        each.error * t_quantile(each.pairs + _SPARE_PAIRS, confidence) / normal for each in rounds
    )
    weights = [1 / (scatter**2 + error**2) for error in errors]
    values = [each.value for each in rounds]
    center = fmean(values, weights)
    # A case whose rounds differ by more than that is wilder than its suite.
    wildness = sum(w * (value - center) ** 2 for w, value in zip(weights, values, strict=True))
    error = math.sqrt(max(1.0, wildness / max(1, len(rounds) - 1)) / sum(weights))
    return Estimate(center, error, error * normal)
