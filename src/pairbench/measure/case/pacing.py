"""How many calls make a sample, and how many pairs make a round."""

from collections.abc import Mapping

from pairbench.measure.case.samples import Estimate, Limits, Samples, call_time, setup_time
from pairbench.measure.engine import SideName
from pairbench.records.protocol import Protocol

#: Seconds for which one side runs before the other does. Shorter turns share more of the machine's
#: noise, but each costs about 40 µs: with 0.1 ms, a slowdown of 12% read as 8%.
TURN = 0.0004
#: A sample in lockstep. No cache stays cold for more than a small part of one this long.
LONG_SAMPLE = 10 * TURN
#: A turn within a long call of several threads, which can only be stopped from outside.
SLICE = 0.01
#: Each side runs alone for so long in a round, to warm up and for the control.
ALONE_TIME = 0.02
#: Both sides' samples together. A cost that comes less often than this may not show.
ROUND_TIME = 0.1
# Both sides make the same number of calls, unless the slower one would then take longer than this.
_LONGEST_SAMPLE = 0.02
# The screen judges a round by its pairs' scatter, of which fewer say too little.
_LEAST_PAIRS = 4
_MOST_PAIRS = 300
# In thresholds. Processes differ by about this much, so beyond it only a new round helps.
_ROUND_ERROR = 0.5
# A round's samples may take this many times as long as all that came before them.
_MOST_OVERHEADS = 3


def numbers(
    alone: Samples, limits: Mapping[SideName, Limits], length: float
) -> dict[SideName, int]:
    """The first call of a sample is slower than the rest, so unequal numbers favour one side."""
    if not alone:
        return {side: own.step for side, own in limits.items()}
    seconds = {side: max(call_time(own) + setup_time(own), 1e-9) for side, own in alone.items()}
    common = length / min(seconds.values())
    return {
        side: own.step * max(1, round(min(common, _LONGEST_SAMPLE / seconds[side]) / own.step))
        for side, own in limits.items()
    }


def needs_lead(alone: Samples) -> bool:
    """A side that has waited finds the caches cold, so a short sample follows calls that warm them.

    Without those, a brief call that became four times as fast read as three times.
    """
    return bool(alone) and all(
        call_time(own) + setup_time(own) < LONG_SAMPLE for own in alone.values()
    )


def turn_for_single_calls(alone: Samples) -> float:
    """A call of about one turn is left whole, or it would pay for the baton only now and then."""
    return LONG_SAMPLE if max(map(call_time, alone.values())) < 2 * TURN else TURN


def alternates(protocol: Protocol) -> bool:
    """Plain turns keep one order, since a side that went twice would find the caches warm."""
    return protocol.pairing == "lockstep" or (
        protocol.pairing == "turns" and sets_up_at_once(protocol)
    )


def sets_up_at_once(protocol: Protocol) -> bool:
    return protocol.setups_at_once and not protocol.setup_once


def most_samples(limits: Limits) -> int:
    return min(_MOST_PAIRS, limits.most_samples or _MOST_PAIRS) if limits.timed else 1


def wants_pair(
    found: Estimate,
    threshold: float,
    spent: float,
    overhead: float,
    screening: bool,
    cold: bool = False,
) -> bool:
    """Whether a further pair is worth its time.

    `overhead` is what a new round would cost before its first sample. `cold` calls need no warm-up.
    Nothing here depends on which side is slower, so stopping favours neither.
    """
    # Only the number of rounds stands between a large change and its verdict.
    if found.pairs < _LEAST_PAIRS:
        large = abs(found.value) > (2 if cold else 10) * threshold
        return screening or spent < max(ROUND_TIME, overhead * (1 if large else _MOST_OVERHEADS))
    if abs(found.value) > 3 * threshold + 5 * found.error:
        return False
    # The screen hopes to need one round, and a confirmation needs many.
    enough = _ROUND_ERROR * threshold / (2 if screening else 1)
    if found.error <= enough:
        return spent < ROUND_TIME
    # So few pairs cannot tell one slow call from noise in all.
    if found.error > threshold and found.pairs < 2 * _LEAST_PAIRS:
        return True
    # The least error for the time: pairs and overhead share it as their variances do.
    worth = min((found.error / enough) ** 2, _MOST_OVERHEADS)
    return spent < max(ROUND_TIME, overhead * worth)
