"""Two processes on one CPU that pass a baton in the middle of their calls. Only its holder runs."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import struct
from collections.abc import Callable, Iterator

from .clocks import Stopwatch

_GO, _DONE = b".", b"d"


class _Alarm:
    """A POSIX timer on a real-time signal, as benchmarks use SIGALRM and `setitimer` themselves."""

    def __init__(self, seconds: float, handler: Callable[..., None]) -> None:
        # From the top, where libraries seldom look. valgrind keeps the last one.
        numbers = range(signal.SIGRTMAX - 1, signal.SIGRTMIN, -1)
        number = next(each for each in numbers if signal.getsignal(each) == signal.SIG_DFL)
        signal.signal(number, handler)
        signal.siginterrupt(number, False)
        # glibc before 2.34 has the timers only in librt; later ones and musl accept the name.
        library = ctypes.PyDLL("librt.so.1", use_errno=True)
        self._set, self._id = library.timer_settime, ctypes.c_void_p()
        # timer_create(2): CLOCK_MONOTONIC is 1, and a sigevent is 64 bytes with SIGEV_SIGNAL as 0.
        event = struct.pack("Pii", 0, number, 0).ljust(64, b"\0")
        if library.timer_create(1, event, ctypes.byref(self._id)):
            raise OSError(ctypes.get_errno(), "cannot make a timer")
        self._once, self._never = (struct.pack("4l", 0, 0, 0, int(s * 1e9)) for s in (seconds, 0))

    def switch(self, on: bool) -> None:
        self._set(self._id, 0, self._once if on else self._never, None)


class Baton:
    def __init__(self, inbox: int, outbox: int, turn: float) -> None:
        self._inbox, self._outbox = inbox, outbox
        self._alarm = _Alarm(turn, self._interrupt)
        self._armed = self._timing = self._partner_done = False
        self._held = self._unseen = 0.0

    @contextlib.contextmanager
    def shared(self, first: bool) -> Iterator[None]:
        """For one sample on each side, and the calls that lead up to it."""
        self._partner_done = False
        if not first:
            self._wait()
        try:
            yield
        finally:
            # The quicker side goes on passing it back, or the other's last turns would be cheaper.
            self._give(_DONE)
            while not self._partner_done and self._wait():
                self._give(_DONE)

    def time(self, work: Callable[[], float]) -> tuple[float, float, float]:
        """What `work` returns; the seconds that it took; and those that were no CPU time of its."""
        self._held = self._unseen = 0.0
        self._armed = True
        self._begin_turn()
        try:
            value = work()
        finally:
            self._timing = self._armed = False
            self._end_turn()
            self._alarm.switch(False)
        return value, self._held, self._unseen

    def _interrupt(self, *_: object) -> None:
        """Python runs this between two byte codes, so a long call into C makes one long turn."""
        if self._timing:
            self._timing = False
            # A sleep must not pass while the other side has the baton.
            if not self._end_turn():
                self._give(_GO)
                self._wait()
            self._begin_turn()
        elif self._armed:
            self._alarm.switch(True)

    def _begin_turn(self) -> None:
        self._alarm.switch(True)
        self._watch = Stopwatch()
        self._timing = True

    def _end_turn(self) -> bool:
        """Whether it waited in this turn, which then counts by the wall clock."""
        spent = self._watch.stop()
        self._held += spent.wall if spent.waits else spent.cpu
        self._unseen += spent.unseen
        return bool(spent.waits)

    def _give(self, word: bytes) -> None:
        # A partner that has died is the engine's to report.
        with contextlib.suppress(BrokenPipeError):
            os.write(self._outbox, word)

    def _wait(self) -> bool:
        """Whether the partner still has work to do."""
        self._partner_done = os.read(self._inbox, 1) != _GO
        return not self._partner_done
