"""Setups, which here as in real suites take longer than the calls that they prepare."""

import json
from typing import Any


def records(count: int) -> list[dict[str, Any]]:
    made = [{"id": n, "name": f"item {n}", "tags": ["a", "b"]} for n in range(count)]
    return list(json.loads(json.dumps(made)))


def words() -> list[str]:
    return [f"word{each['id'] * 7919 % 61}" for each in records(1_000)[:100]]


def numbers() -> list[float]:
    return [each["id"] * 7919 % 1009 / 7 for each in records(10_000)[:300]]


def document() -> str:
    return json.dumps(records(30_000)[:30])
