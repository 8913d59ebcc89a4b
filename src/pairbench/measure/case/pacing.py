"""How many calls make a sample, and how many pairs make a round."""

from collections.abc import Mapping, Sequence
from statistics import median

from pairbench.measure.case.samples import Limits, Samples, call_time, median_error, setup_time
from pairbench.measure.engine import SideName

#: Seconds for which one side runs before the other does. Shorter turns share more of the machine's
#: noise, but each costs about 40 µs: with 0.1 ms, a slowdown of 12% read as 8%.
TURN = 0.0004
#: A sample in lockstep. No cache stays cold for more than a small part of one this long.
LONG_SAMPLE = 10 * TURN
#: Each side runs alone for so long in a round, to warm up and for the control.
ALONE_TIME = 0.02
#: Both sides' samples together. A cost that comes less often than this may not show.
ROUND_TIME = 0.1
# Both sides make the same number of calls, unless the slower one would then take longer than this.
_LONGEST_SAMPLE = 0.02
# The screen judges a round by its pairs' scatter, of which two say too little.
_LEAST_PAIRS = 3
_MOST_PAIRS = 100
# In thresholds. Processes differ by about this much, so beyond it only a new round helps.
_ROUND_ERROR = 0.25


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


def most_samples(limits: Limits) -> int:
    return min(_MOST_PAIRS, limits.most_samples or _MOST_PAIRS) if limits.timed else 1


def wants_pair(
    logs: Sequence[float], threshold: float, spent: float, overhead: float, screening: bool
) -> bool:
    """Whether a further pair is worth its time, given the log ratios of the pairs so far.

    `overhead` is what a new round would cost before its first sample. Nothing here depends on which
    side is slower, so stopping favours neither.
    """
    if len(logs) < _LEAST_PAIRS:
        return screening or spent < max(ROUND_TIME, overhead)
    error = median_error(logs)
    # Only the number of rounds stands between such a change and its verdict.
    if abs(median(logs)) > 3 * threshold + 5 * error:
        return False
    return spent < (ROUND_TIME if error <= _ROUND_ERROR * threshold else max(ROUND_TIME, overhead))
