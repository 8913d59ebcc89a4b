"""Step 4: check that the pairing has not changed the answer. No I/O."""

import math
from collections.abc import Sequence
from statistics import fmean, median, pstdev, stdev
from typing import NamedTuple

from msgspec.structs import replace

from pairbench.measure.case.pacing import alternates
from pairbench.measure.case.samples import Estimate, Samples, Taken, level, log_ratio
from pairbench.records.protocol import Pairing, Protocol

# A call that waits for a deadline needs half its CPU time when it gets half a CPU. The machine's
# own drift stays above this.
_LEAST_SHARED_CPU = 0.62
# A large change is never exact, so the control may miss it by this part of its size.
_RELATIVE_TOLERANCE = 0.2
# In standard errors, and in controls. The machine's drift has heavy tails, and a switch is final.
_DOUBT, _PROOF = 3, 4


class Keep(NamedTuple):
    """The rounds so far are evidence."""


class Doubt(NamedTuple):
    """They may not be, and the case needs another round with a control."""


class Switch(NamedTuple):
    """They are not, and the case starts over with this protocol."""

    protocol: Protocol


def review(protocol: Protocol, rounds: Sequence[Taken], threshold: float) -> Keep | Doubt | Switch:
    if protocol.pairing == "apart":
        return Keep()
    if protocol.pairing == "lockstep" and _often_waits(rounds, threshold):
        return Switch(_step_down(protocol, "some of its calls wait, or use other threads"))
    controlled = [each for each in rounds if each.control]
    if not controlled:
        return Doubt() if protocol.reaches_outside else Keep()
    interrupted = protocol.pairing == "lockstep" or protocol.sliced
    if interrupted and max(map(inflation, controlled)) < _LEAST_SHARED_CPU:
        # One control may have met a slow spell.
        once = len(controlled) == 1
        return Doubt() if once else Switch(_step_down(protocol, "its calls wait for a deadline"))
    paired = [Estimate.of(each.pairs, alternates(protocol)).value for each in controlled]
    alone = [log_ratio(level(c.control["base"]), level(c.control["head"])) for c in controlled]
    gaps = [a - b for a, b in zip(alone, paired, strict=True)]
    noise = max(fmean(map(_drift, controlled)), stdev(gaps) if len(gaps) > 1 else 0.0)
    gap, error = abs(fmean(gaps)), noise / math.sqrt(len(gaps))
    if gap <= max(math.log1p(threshold), _RELATIVE_TOLERANCE * abs(fmean(paired)), _DOUBT * error):
        return Keep()
    if len(gaps) < _PROOF or gap <= _PROOF * error:
        return Doubt()
    together = "in lockstep" if protocol.pairing == "lockstep" else "in turn"
    why = (
        f"its ratio was {math.exp(median(paired)):.2f} with the sides {together}, "
        f"and {math.exp(median(alone)):.2f} with each alone"
    )
    return Switch(_step_down(protocol, why))


def after_trouble(protocol: Protocol | None, why: str, shortcuts: bool, hopeless: bool) -> Protocol:
    """What to try where a side gave no value, which may be our doing until the sides are apart.

    It is `hopeless` to try them together where each try would take a timeout, or only one runs.
    """
    protocol = protocol or Protocol(pairing="lockstep", why=why)
    if hopeless:
        return _step_down(replace(protocol, pairing="turns", sliced=False), why)
    if shortcuts and protocol.pairing == "turns":
        return replace(protocol, sliced=False, setup_once=False)
    return _step_down(protocol, why)


def _step_down(protocol: Protocol, why: str) -> Protocol:
    """The next more careful pairing, and no shortcut of the screen's."""
    pairing: Pairing = "turns" if protocol.pairing == "lockstep" or protocol.sliced else "apart"
    return replace(protocol, pairing=pairing, why=why, sliced=False, setup_once=False)


def inflation(taken: Taken) -> float:
    """How much longer the calls took in their pairs than alone."""
    paired, alone = (sum(map(level, samples.values())) for samples in taken)
    return paired / alone if paired > 0 and alone > 0 else 1.0


def _often_waits(rounds: Sequence[Taken], threshold: float) -> bool:
    """A rare wait counts in its sample. It may be the kernel's doing, and must not end lockstep."""
    samples = [sample for each in rounds for own in each.pairs.values() for sample in own]
    unseen = [each.unseen for each in samples if each.unseen]
    often = len(unseen) > 1 + len(samples) / 10
    return often and sum(unseen) > threshold / 3 * sum(each.wall for each in samples)


def _drift(taken: Taken) -> float:
    """The noise in the log ratio of two levels that were not taken together."""

    def scatter(samples: Samples) -> float:
        logs = ([log_ratio(level(own), each.net) for each in own] for own in samples.values())
        return math.hypot(*map(pstdev, logs))

    return max(map(scatter, taken))
