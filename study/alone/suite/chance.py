"""The sides are equal on average, but not in any one draw."""

import uuid

import subject

from . import work


def _quicksort(items: list[str]) -> list[str]:
    if len(items) < 2:
        return items
    pivot, *rest = items
    low, high = [each for each in rest if each < pivot], [each for each in rest if each >= pivot]
    return [*_quicksort(low), pivot, *_quicksort(high)]


class RandomInput:
    """Equal code quicksorts 200 `uuid4`s from `setup_cache`."""

    calls = 200

    def setup_cache(self) -> list[str]:
        return [uuid.uuid4().hex for _ in range(200)]

    def time_it(self, items: list[str]) -> None:
        _quicksort(items)


class HashSeed:
    """The caller's shell sets `PYTHONHASHSEED=0`, under which head's key costs 10% more."""

    calls = 50

    def time_it(self) -> None:
        # Under that seed, the two remainders are 10 and 0.
        work(1 + hash("key20" if subject.HEAD else "key17") % 11 / 100)
