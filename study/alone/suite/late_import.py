from functools import cache

import subject

from . import work


@cache
def _load() -> None:
    work(30)


if not subject.HEAD:
    _load()


class FirstCall:
    """Head moves 30 ms from the import to the first call of 150 ms."""

    calls = 1

    def time_it(self) -> None:
        _load()
        work(150)
