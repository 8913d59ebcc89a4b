"""What a call costs depends on the calls before it."""

import itertools
import time
from functools import lru_cache

import subject

from . import work

_counter = itertools.count(1)


class RateLimit:
    """Head allows one call of 5 ms in 9 ms."""

    calls = 10
    allowed = 0.0

    def time_it(self) -> None:
        if subject.HEAD:
            time.sleep(max(0, RateLimit.allowed - time.perf_counter()))
            RateLimit.allowed = time.perf_counter() + 0.009
        work(5)


def _look_up(key: int) -> None:
    work(0.9)


_cached = _look_up if subject.HEAD else lru_cache(_look_up)


class LostCache:
    """Head loses an `lru_cache`, and the calls cycle through 100 keys."""

    calls = 100

    def time_it(self) -> None:
        work(0.1)
        _cached(next(_counter) % 100)


class Flush:
    """Head flushes on every 400th call of 0.1 ms, for 50% more in total."""

    calls = 1200

    def time_it(self) -> None:
        work(0.1)
        if next(_counter) % 400 == 0 and subject.HEAD:
            work(20)
