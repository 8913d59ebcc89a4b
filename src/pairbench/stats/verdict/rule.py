"""The stopping rule, which may be asked after every round. docs/method.md explains it."""

import itertools
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pairbench.records.run import Rule
from pairbench.stats.verdict.estimate import Estimate, estimate
from pairbench.stats.verdict.evidence import Evidence

Finding = Literal["higher", "lower", "same", "unsure"]

# How the false-alarm rate is split between the three ways to show a change.
_MEDIANS_SHARE = 0.5
_SEPARATION_SHARE = 0.4
_TOTALS_SHARE = 0.1
# Unrelated code can shift a case for good, so a change must be shown to exceed this part of the
# threshold, and not merely zero.
_MARGIN = 1 / 3
# In thresholds. The best scale is the noise's variance over the change, and neither is known.
_BET_SCALES = (0.25, 1.0, 4.0, 16.0)
# The most that one round can cost. With all at stake, one odd process would undo dozens of rounds.
_STAKE = 0.85
# In thresholds: how far the interval of a `same` case may reach. It is short of the promised 5/3.
SAME_REACH = 1.6
# In standard errors. Totals are noisier than medians, and chance alone should seldom hold a case.
_DISAGREEMENT = 2.0
# Fewer values say too little about their own spread, unless they repeat exactly.
LEAST_ROUNDS = 4
_LEAST_EXACT_ROUNDS = 3
# A case stops when its interval is narrow, which it may be by luck. In simulations an interval then
# missed the truth up to this many times as often as its level says, so its level is raised as much.
_LOOKS = 3


class Decision(NamedTuple):
    finding: Finding
    #: Of the log ratio; or of the difference, in the case's unit.
    estimate: Estimate
    #: The totals show a change that the medians do not. For a change, `estimate` is theirs.
    intermittent: bool = False
    #: What `estimate` is divided by to set it against the threshold.
    scale: float = 1.0


def decide(
    rounds: Sequence[Evidence], threshold: float, rule: Rule, by_difference: bool = False
) -> Decision:
    bound = math.log1p(threshold)
    scales = _running_sizes(rounds) if by_difference else [1.0] * len(rounds)
    scale = scales[-1]
    needed = rule.family / rule.false_alarm_rate
    confidence = 1 - (1 - rule.confidence) / _LOOKS
    typical = estimate([each.value for each in rounds], confidence)
    overall = estimate([each.total for each in rounds], confidence)

    def is_shown(found: Estimate, values: list[float], share: float) -> bool:
        signed = [
            math.copysign(1, found.center) * v / s for v, s in zip(values, scales, strict=True)
        ]
        return _log_wealth(signed, bound) >= math.log(needed / share)

    def is_borne_out(found: Estimate) -> bool:
        """The tests can pass before the interval that is shown beside the verdict agrees."""
        return abs(found.center) - found.reach > _MARGIN * bound * scale

    if abs(typical.center) > bound * scale:
        shown = is_shown(typical, [each.value for each in rounds], _MEDIANS_SHARE)
        shown = shown or (len(rounds) >= _rounds_apart(needed) and _are_apart(rounds, bound))
        if shown and is_borne_out(typical):
            return Decision(_direction(typical), typical, scale=scale)
        return Decision("unsure", typical, scale=scale)
    if abs(overall.center) > bound * scale and _totals_disagree(rounds, rule):
        totals = [each.total for each in rounds]
        if is_shown(overall, totals, _TOTALS_SHARE) and is_borne_out(overall):
            return Decision(_direction(overall), overall, intermittent=True, scale=scale)
        return Decision("unsure", typical, intermittent=True, scale=scale)
    enough = len(rounds) >= (LEAST_ROUNDS if typical.reach else _LEAST_EXACT_ROUNDS)
    narrow = abs(typical.center) + typical.reach <= SAME_REACH * bound * scale
    return Decision("same" if enough and narrow else "unsure", typical, scale=scale)


def _totals_disagree(rounds: Sequence[Evidence], rule: Rule) -> bool:
    gap = estimate([each.total - each.value for each in rounds], rule.confidence)
    return abs(gap.center) > _DISAGREEMENT * gap.error


def _direction(found: Estimate) -> Finding:
    return "higher" if found.center > 0 else "lower"


def _running_sizes(rounds: Sequence[Evidence]) -> list[float]:
    """The values' mean size up to each round. It does not tell the sides apart, so dividing by it
    leaves noise symmetric."""
    sums = itertools.accumulate(abs(each.base) + abs(each.head) for each in rounds)
    return [total / (2 * count) or 1.0 for count, total in enumerate(sums, 1)]


def _log_wealth(values: Sequence[float], bound: float) -> float:
    """What a gambler who bets on a rise in every round makes of a stake of 1.

    Unless the noise is centred above the margin the game is at best fair, so by Ville's inequality
    the wealth ever reaches w with a chance of at most 1/w.
    """
    logs = [
        sum(_log_payoff((value - _MARGIN * bound) / (scale * bound)) for value in values)
        for scale in _BET_SCALES
    ]
    best = max(logs)
    return best + math.log(sum(math.exp(each - best) for each in logs) / len(logs))


def _log_payoff(x: float) -> float:
    return math.log1p(_STAKE * math.tanh(x))


def _are_apart(rounds: Sequence[Evidence], bound: float) -> bool:
    """Whether every process of one side is beyond every process of the other, by the threshold.

    Both orders must have been seen, so that an effect of going first cannot pass for it.
    """
    if len({each.head_first for each in rounds}) < 2:
        return False
    base, head = [each.base for each in rounds], [each.head for each in rounds]
    lower, upper = (base, head) if base[0] < head[0] else (head, base)
    top, bottom = max(lower), min(upper)
    return bottom - top > math.expm1(bound) * min(abs(top), abs(bottom))


def _rounds_apart(needed: float) -> int:
    """Like processes are apart in n rounds with a chance of 1 in C(2n, n): nearly 4^-n, where a
    bet gives at most 2^-n."""
    return next(n for n in itertools.count(1) if math.comb(2 * n, n) >= needed / _SEPARATION_SHARE)


def rounds_to_show(rule: Rule, plain: bool) -> int:
    """The fewest that a change needs: by separation if it is `plain`, and else by betting."""
    needed = rule.family / rule.false_alarm_rate
    wealth = len(_BET_SCALES) * needed / _MEDIANS_SHARE
    return _rounds_apart(needed) if plain else math.ceil(math.log(wealth) / math.log1p(_STAKE))


class Outlook(NamedTuple):
    """What would decide a case that is still unsure, if its noise and its ratio stay as seen."""

    rounds: int
    #: The threshold at which it would be `same` now; None where it looks like a change.
    threshold: float | None


def outlook(
    decision: Decision, rounds: Sequence[Evidence], threshold: float, rule: Rule
) -> Outlook | None:
    """None with too few rounds to tell."""
    count = len(rounds)
    if count < LEAST_ROUNDS:
        return None
    bound = math.log1p(threshold)
    needed = rule.family / rule.false_alarm_rate
    center, error, reach = (abs(figure) / decision.scale for figure in decision.estimate)
    if center <= bound:
        ahead = count * (reach / (SAME_REACH * bound - center)) ** 2
    elif _are_apart(rounds, bound):
        ahead = max(_rounds_apart(needed), count * (reach / (center - _MARGIN * bound)) ** 2)
    else:
        # The best bet's wealth grows by half the squared signal-to-noise ratio a round, and by
        # no more than its stake.
        signal = (center - _MARGIN * bound) ** 2 / max(count * error**2, 1e-12)
        wealth = len(_BET_SCALES) * needed / _MEDIANS_SHARE
        ahead = math.log(wealth) / min(signal / 2, math.log1p(_STAKE))
    holds = max(center, (center + reach) / SAME_REACH)
    plausible = center - reach <= bound and holds < math.log(2) and not decision.intermittent
    return Outlook(max(math.ceil(ahead), count + 1), math.expm1(holds) if plausible else None)
