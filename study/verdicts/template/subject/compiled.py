import functools
import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

from subject import _native
from subject.units import UNITS

NUMBERS = [n * 7919 % 1009 / 7 for n in range(300)]
DOCUMENT = json.dumps([{"id": n, "name": f"item {n}", "tags": ["a", "b"]} for n in range(30)])
BLOCK = bytes(range(256)) * 200


def sorting() -> None:
    for _ in range(UNITS["sorting"]):
        sorted(NUMBERS)


def parsing() -> None:
    for _ in range(UNITS["parsing"]):
        json.loads(DOCUMENT)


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
