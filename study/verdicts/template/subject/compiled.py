import functools
import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

from subject import _native
from subject.units import UNITS

BLOCK = bytes(range(256)) * 200


def sorting(numbers: list[float]) -> None:
    for _ in range(UNITS["sorting"]):
        sorted(numbers)


def parsing(document: str) -> None:
    for _ in range(UNITS["parsing"]):
        json.loads(document)


def extension() -> None:
    _native.collatz(UNITS["extension"])


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(2)


def _hash(units: int) -> None:
    for _ in range(units):
        hashlib.sha256(BLOCK)


def threads() -> None:
    list(_pool().map(_hash, [UNITS["threads"]] * 2))
