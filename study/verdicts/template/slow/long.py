"""A call of about a second."""

from subject import interpreted


def time_arithmetic() -> None:
    for _ in range(1200):
        interpreted.arithmetic()
