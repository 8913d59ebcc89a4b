"""The requests that trace a case.

A process that has served these requests never gives a sample that counts.
"""

from __future__ import annotations

import os
import resource
import sys
from typing import TYPE_CHECKING, Any

from ..process import folders, randomness
from ..sampling.clocks import Clock
from ..sampling.timing import Taken, TimeSampler
from .recorder import CHILD, Recorder, Watched, line_of

if TYPE_CHECKING:
    from ..serve import Worker

# Traced calls go on for up to as long as one process of a round makes calls.
_TRACED_SECONDS = 0.1
# After a first call this long, a second one would cost more than a round does.
_LONG_CALL = 2.0
_TIMED_SECONDS = 0.01
# Ends the doubling for a case whose own clock says that it takes no time.
_MOST_SAMPLES = 12
_recorder: Recorder


class _Variables(type(os.environ)):  # type: ignore[misc]
    """`os.environ`, noting which variables are asked for by name."""

    #: `dict()` and `**` ask for the keys and then for every value, all in one instruction.
    _copier: object = None

    def keys(self) -> Any:
        caller = sys._getframe(1)
        self._copier = caller.f_code, caller.f_lasti
        return super().keys()

    def __getitem__(self, name: str) -> Any:
        caller = sys._getframe(1)
        is_copy = self._copier == (caller.f_code, caller.f_lasti)
        if isinstance(name, str) and not is_copy and caller.f_code.co_name != "__iter__":
            _recorder.variables.add(name)
        return super().__getitem__(name)


def begin(worker: Worker, traced: bool, own: list[str], build: str, suite: list[str]) -> None:
    """An untraced process gets the hooks too, so that its calls take as long as a traced one's."""
    global _recorder
    _recorder = Recorder(Watched(own, build, suite))
    os.environ.__class__ = _Variables
    sys.addaudithook(_recorder.on_audit)
    _recorder.switch(traced)


def take(worker: Worker) -> dict[str, Any]:
    """What was noted since the last time."""
    return _recorder.take()


def call(worker: Worker, seed: int, timed: bool) -> float:
    """Call the open case, and end the tracing. Gives its value; if `timed`, from untraced calls."""
    # A script holds its case open from its top level, whose line then is part of the case.
    _recorder.direct.update(map(line_of, _recorder.bodies))
    _recorder.bodies = []
    _recorder.trace_imports(False)
    repeats, children = isinstance(worker.sampler, TimeSampler), _children_time()
    _recorder.measures_imports = not repeats
    began = Clock.wall()
    value = _sample(worker, 1, seed).value
    _recorder.measures_imports = True
    if repeats and _recorder.active and Clock.wall() - began < _LONG_CALL:
        began, number = Clock.wall(), 1
        while number == 1 or Clock.wall() - began < _TRACED_SECONDS / 2:
            _sample(worker, number, seed + number)
            number *= 2
    if _children_time() != children:
        _recorder.doubt = CHILD  # Compiled code started it, and waited for it.
    _recorder.switch(False)
    if repeats and timed:
        value = _least_time(worker, seed)
    return float(value)


def prepare(worker: Worker, address: Any, cwd: str, seed: int) -> None:
    """A server that a group starts could outlive this process, and keep its port from the rounds.

    So none is started: that there would be one already decides that the cases are measured.
    """
    _recorder.refuses_children = True
    folders.move_to(cwd)
    worker.prepare(address, seed)


def _least_time(worker: Worker, seed: int) -> float:
    """Samples double in length, since one call may be shorter than reading the clock."""
    samples = [_sample(worker, 1, seed)]
    while sum(each.wall + each.hooks for each in samples) < _TIMED_SECONDS:
        if len(samples) == _MOST_SAMPLES:
            break
        samples.append(_sample(worker, 2 ** len(samples), seed))
    calm = [each.value for each in samples if not each.disturbed]
    return min(calm) if calm else samples[-1].value - samples[-1].lost


def _sample(worker: Worker, number: int, seed: int) -> Taken:
    randomness.seed(seed)
    return worker.sampler.sample(number)


def _children_time() -> tuple[float, float]:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime, usage.ru_stime
