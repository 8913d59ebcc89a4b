"""Calls of about a second."""

from subject import arrays, interpreted


def time_arithmetic() -> None:
    for _ in range(1200):
        interpreted.arithmetic()


def time_numpy_in_cache() -> None:
    for _ in range(1200):
        arrays.numpy_in_cache()
